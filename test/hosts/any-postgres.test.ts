/** Both hosts in real time, on a real PostgreSQL behind PgBouncer. */
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import pg from "pg";
import { describe, expect, it, onTestFinished } from "vitest";
import { startPgbouncer } from "../../scripts/servers.js";
import { WORKER_BUNDLE } from "../../scripts/worker-bundle.js";
import { createTickless } from "../../src/index.js";
import { COMPATIBILITY } from "../../src/local/compatibility.js";
import { listenForConnections, listenForRequests } from "../../src/local/loopback.js";
import { commandLine } from "../cli/support.js";
import { call, createConsumer, until } from "../e2e/support.js";
import { addressOf, borrowDatabase, hasRealPostgres } from "../support/databases.js";
import { SECRETS, startServices } from "./services.js";

async function prepare() {
  const [database, services] = [await borrowDatabase(), await startServices({ migrate: false })];
  const pooler = await startPgbouncer(await addressOf(database));
  onTestFinished(() => pooler.stop().then(services.close).then(database.close));
  const migrated = await commandLine(undefined, { env: { DATABASE_URL: pooler.url } }).json("migrate");
  expect(migrated.applied).toContain(1);
  const { DATABASE_URL: _neon, ...env } = { ...services.env, ...SECRETS };
  return { pooler, env };
}

/** Fires a webhook under a key with a quota, and returns the doctor's checks. */
async function exercise(url) {
  const api = { url, apiKey: SECRETS.TICKLESS_API_KEY };
  const consumer = await createConsumer(api, "job");
  onTestFinished(consumer.close);
  const fields = { name: "k", permissions: ["schedules:write"], tenant_id: "acme", quota: { max_schedules: 5 } };
  const { key } = await call(api, "POST", "/keys", fields);
  await call({ url, apiKey: key }, "POST", "/schedules", { workflow_id: "job", run_at: "1s", params: { n: "ü" } });
  await until(async () => expect(consumer.arrivals).toHaveLength(1));
  const path = `/executions/${consumer.verified()[0].execution_id}`;
  await until(async () => expect(await call(api, "GET", path)).toMatchObject({ status: "success" }));
  expect(consumer.verified()).toMatchObject([{ params: { n: "ü" }, attempt: 1 }]);
  const { checks } = await call(api, "GET", "/doctor");
  return Object.fromEntries(checks.map(({ name, status }) => [name, status]));
}

describe.runIf(hasRealPostgres)("on any Postgres", () => {
  it("Node migrates and fires through pg", async () => {
    const [{ pooler, env }, listener] = [await prepare(), await listenForRequests()];
    onTestFinished(listener.close);
    const settings = { ...env, DATABASE_URL: pooler.url, TICKLESS_URL: listener.url };
    listener.serve(createTickless({ env: settings, log() {} }).fetch);
    expect(await exercise(listener.url)).toMatchObject({ schema: "ok" });
  });

  it("a Worker fires through HYPERDRIVE with no further flag, and leaves no connection open", async () => {
    const [{ pooler, env }, entrance] = [await prepare(), await listenForConnections(0)];
    const { outputFiles } = await build({ ...WORKER_BUNDLE, write: false });
    const miniflare = new Miniflare({
      ...COMPATIBILITY,
      modules: [{ type: "ESModule", path: "worker.js", contents: outputFiles[0].text }],
      bindings: { ...env, TICKLESS_URL: entrance.url },
      hyperdrives: { HYPERDRIVE: pooler.url },
      cf: false,
      telemetry: { enabled: false },
    });
    onTestFinished(() => entrance.close().then(() => miniflare.dispose()));
    entrance.serve(Number((await miniflare.ready).port));
    expect(await exercise(entrance.url)).toMatchObject({ schema: "ok", query_cache: "ok" });

    const pgbouncer = new pg.Client(new URL("/pgbouncer", pooler.url).href);
    await pgbouncer.connect();
    onTestFinished(() => pgbouncer.end());
    const clients = async () => (await pgbouncer.query("show clients")).rows.map(({ database }) => database);
    await until(async () => expect(await clients()).toEqual(["pgbouncer"]));
  });
});
