// The engine replaces the transport of each vendor's SDK. A service may refuse what its own SDK would not have sent.
import { neon } from "@neondatabase/serverless";
import { Client } from "@upstash/qstash";
import { afterEach, expect, test, vi } from "vitest";
import { HotWheel } from "../../src/engine/wakeups/qstash/hot-wheel.js";
import { WarmWindow } from "../../src/engine/wakeups/qstash/warm-window.js";
import { readSettings } from "../../src/settings.js";
import { connect } from "../../src/store/drivers/driver.js";
import { neonDriver } from "../../src/store/drivers/neon.js";
import { sql } from "../../src/store/sql.js";
import { createQstashStandIn } from "../../stack/stand-ins/qstash.js";
import { WORLD_ENV } from "../support/services.js";

const read = readSettings(WORLD_ENV, "cloudflare");
const settings = { ...read, ...read.upstash };
const call = (work) => work(new AbortController().signal);
afterEach(() => vi.unstubAllGlobals());

/** What the first request of `use` looks like on the wire, whether it takes the given fetch or the global one. */
async function requestOf(use) {
  const requests = [];
  async function record(url, { method, headers, body }) {
    requests.push(new Request(url, { method, headers, body }));
    return new Response("{}", { status: 400 });
  }
  vi.stubGlobal("fetch", record);
  vi.spyOn(console, "error").mockImplementation(() => {});
  await Promise.resolve(use(record)).catch(() => {});
  const [{ url, method, headers }] = requests;
  return { url, method, headers: Object.fromEntries(headers) };
}

const { url: baseUrl, token } = settings.qstash;
const qstash = () => new Client({ baseUrl, token, retry: false, devMode: false, enableTelemetry: false });
const hotWheel = (send) => new HotWheel(settings, async () => "mark", call, send);
const warmWindow = (send?) => new WarmWindow(settings, () => call, send);
const database = (send) => connect(neonDriver(settings.databaseUrl, send), call);
const driver = () => neon(settings.databaseUrl);

test.each([
  [
    "a batch of wakes",
    (send) => hotWheel(send).publish([{ v: 1, slot: 9 }], 0),
    () => qstash().batchJSON([{ url: settings.url, body: {} }]),
  ],
  ["QStash's parallelism", (send) => hotWheel(send).parallelism(), () => qstash().flowControl.getGlobalParallelism()],
  ["a Redis command", (send) => warmWindow(send).read(), () => warmWindow().read()],
  ["a Redis pipeline", (send) => warmWindow(send).stepDown(0, null), () => warmWindow().stepDown(0, null)],
  ["a query", (send) => database(send).query(sql`select 1`), () => driver().query("select 1")],
  [
    "a transaction",
    (send) => database(send).batch([sql`select 1`]),
    () => driver().transaction((tx) => [tx`select 1`]),
  ],
])("%s has the address, method and headers that the unmodified SDK sends", async (_name, ours, theirs) => {
  expect(await requestOf(ours)).toEqual(await requestOf(theirs));
});

test("the stand-in for QStash takes a batch only as JSON", async () => {
  const standIn = createQstashStandIn(settings.qstash);
  const post = (type) => {
    const headers = { authorization: `Bearer ${token}`, "content-type": type };
    return standIn.fetch(new Request(`${baseUrl}/v2/batch`, { method: "POST", headers, body: "[]" }));
  };
  expect([(await post("text/plain")).status, (await post("application/json")).status]).toEqual([400, 200]);
  standIn.close();
});
