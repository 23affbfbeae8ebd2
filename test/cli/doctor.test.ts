import { describe, expect, it } from "vitest";
import worker from "../../src/hosts/cloudflare.js";
import { unreachable } from "../../src/testing/network.js";
import { MINUTE, scenario } from "../support/scenario.js";
import { SERVICE_ENV } from "../support/services.js";
import { createWorld } from "../support/world.js";
import { commandLine } from "./support.js";

const { QSTASH_CURRENT_SIGNING_KEY: CURRENT, QSTASH_NEXT_SIGNING_KEY: NEXT } = SERVICE_ENV;
const ADDRESS = "https://tickless.example.com";

/** What did not pass, as `name: detail fix`. */
async function complaints(world, options?, list = "checks") {
  await world.advance(0);
  const { code, out } = await commandLine(world, options)("doctor", "--json");
  const found = JSON.parse(out)[list].filter(({ status }) => status === "failed" || status === "warning");
  expect(code).toBe(JSON.parse(out).checks.some(({ status }) => status === "failed") ? 1 : 0);
  return found.map(({ name, detail, fix }) => `${name}: ${detail} ${fix}`);
}
const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

describe("doctor", () => {
  it("passes a healthy deployment, with one real wake and no secret shown", async () => {
    const world = await createWorld();
    await world.advance(MINUTE);
    const before = world.counts.qstashMessages;
    const { code, out } = await commandLine(world)("doctor");
    expect(code).toBe(0);
    const passed = Array.from(out.matchAll(/^ {2}ok +(\w+)/gm), ([, name]) => name);
    expect(passed).toEqual([
      "settings",
      "schema",
      "redis",
      "qstash",
      "signing_keys",
      "tick",
      "senders",
      "address",
      "wake",
    ]);
    expect(world.counts.qstashMessages - before).toBe(1);
    expect(world.invocations.filter(({ kind }) => kind === "wake")).toHaveLength(1);
    expect(out).not.toMatch(/password|-token|sig_|0123456789/);
  });

  it("names each variable that the deployment lacks, though this machine has them", async () => {
    const world = await createWorld();
    const deployed = { ...world.env, QSTASH_TOKEN: undefined, TICKLESS_SECRET: "short" };
    const fetch = (url, init) => worker.fetch(new Request(url, init), deployed, { waitUntil() {} });
    expect(await complaints(world, { fetch, env: world.env })).toEqual(
      like(/^settings: TICKLESS_SECRET is too short/, /^settings: QSTASH_TOKEN is not set.*deploy again/),
    );
  });

  it("names QStash's other region", async () => {
    const world = await createWorld({ env: { QSTASH_URL: "https://qstash.upstash.io" } });
    // The world has no sockets: both regions' names lead here, and only the US one leads on to the stand-in.
    world.intercept("webhook", (call, proceed) =>
      call.url.startsWith("https://qstash-us-east-1.upstash.io/")
        ? proceed({ url: SERVICE_ENV.QSTASH_URL + new URL(call.url).pathname })
        : Response.json({ error: "user not found in this region" }, { status: 404 }),
    );
    expect(await complaints(world)).toEqual(like(/other region, US.*Set QSTASH_URL to https:\/\/qstash-us-east-1/));
  });

  it("shows a token that another server refuses to no one else", async () => {
    const world = await createWorld({ env: { QSTASH_TOKEN: "wrong" } });
    expect(await complaints(world)).toEqual(like(/^qstash: .* refuses QSTASH_TOKEN/));
    expect(world.calls.filter(({ url }) => url.includes("upstash.io"))).toEqual([]);
  });

  it.each([
    ["swapped", [NEXT, CURRENT], [/^signing_keys: .* are swapped/]],
    ["rolled once", ["sig_old", CURRENT], [/^signing_keys: .*will stop when the keys are rolled/]],
    ["foreign", ["sig_a", "sig_b"], [/^signing_keys: .*another region or account/, /^wake: .*signing keys first/]],
  ])("names signing keys that are %s", async (_, [current, next], expected) => {
    const world = await createWorld({ env: { QSTASH_CURRENT_SIGNING_KEY: current, QSTASH_NEXT_SIGNING_KEY: next } });
    expect(await complaints(world)).toEqual(like(...expected));
  });

  it.each([
    [() => Promise.reject(unreachable("ENOTFOUND")), "nothing answers .*ENOTFOUND"],
    [async () => new Response("<html>", { status: 404 }), "something else answers a wake, with status 404"],
    [async () => Response.redirect("https://www.example.com/", 308), "a wake is redirected to https://www"],
  ])("names a wrong public address (%#)", async (respond, words) => {
    const world = await createWorld();
    world.redeploy({ TICKLESS_URL: "https://typo.example.com" });
    await world.tick();
    world.intercept("wake", respond);
    const fetch = (url, init) => (url.startsWith(ADDRESS) ? world.fetch(url, init) : respond());
    expect(await complaints(world, { fetch, env: { TICKLESS_URL: ADDRESS } })).toEqual(
      like(`public address is wrong.* is https://typo.example.com, where ${words}.* there to ${ADDRESS}`, /^wake: /),
    );
  });

  it("names a missing migration, and does not blame the cron trigger for it", async () => {
    const world = await createWorld({ migrate: false });
    expect(await complaints(world)).toEqual(like(/^schema: .*ep-world.* has had no migration.*tickless migrate/));
  });

  it("names a cron trigger that is missing, or has stopped", async () => {
    const world = await createWorld({ ticks: false });
    expect(await complaints(world)).toEqual(like(/^tick: .*cron trigger is missing.*every 60 s/));
    await world.tick();
    await world.advance(4 * MINUTE);
    expect(await complaints(world)).toEqual(like(/^tick: .*cron trigger has stopped/));
  });

  it.each([
    [{ env: { UPSTASH_REDIS_REST_TOKEN: "wrong" } }, /^redis: .*UPSTASH_REDIS_REST_TOKEN/],
    [{ env: { TICKLESS_ALERT_WORKFLOW: "pager" } }, /^alerts: .*"pager"/],
    [{ qstash: { dailyQuota: 0 } }, /^wake: QStash refused.*quota/],
  ])("names the fault of %j", async (options, expected) => {
    expect(await complaints(await createWorld(options))).toEqual(like(expected));
  });

  it("names a master secret that was replaced, and a wrong database password", async () => {
    const { world } = await scenario();
    world.redeploy({ TICKLESS_SECRET: "another-secret-0123456789abcdef0123456789" });
    expect(await complaints(world)).toEqual(like(/^secret: .*"job".*TICKLESS_SECRET_PREVIOUS/));
    world.redeploy({ DATABASE_URL: SERVICE_ENV.DATABASE_URL.replace("database-password", "wrong") });
    expect(await complaints(world)).toEqual(like(/^schema: .*password authentication failed/));
  });

  it("falls back on this machine's settings when the deployment cannot be reached", async () => {
    const world = await createWorld();
    const env = { ...world.env, TICKLESS_URL: "https://not-yet.example.com", QSTASH_TOKEN: "wrong" };
    expect(await complaints(world, { env })).toEqual(like(/^address: Could not reach https:\/\/not-yet/));
    expect(await complaints(world, { env }, "local_checks")).toEqual(like(/refuses QSTASH_TOKEN/, /^tick: /));
    expect(await complaints(world, { env: { ...env, DATABASE_URL: "" } }, "local_checks")).toEqual(
      like(/DATABASE_URL is not set/),
    );
  });

  it("asks for no Upstash variable on a machine whose settings have none", async () => {
    const world = await createWorld();
    const { DATABASE_URL, TICKLESS_API_KEY, TICKLESS_SECRET } = world.env;
    const none = Object.fromEntries(Object.keys(SERVICE_ENV).map((name) => [name, ""]));
    const env = {
      ...none,
      DATABASE_URL,
      TICKLESS_API_KEY,
      TICKLESS_SECRET,
      TICKLESS_URL: "https://not-yet.example.com",
    };
    const { out } = await commandLine(world, { env })("doctor", "--json");
    expect(JSON.parse(out).local_checks).toMatchObject([{ name: "schema", status: "ok" }]);
  });

  it("needs an admin key, and knows a protected deployment", async () => {
    const { world, ok } = await scenario();
    const { key } = await ok("POST", "/keys", { name: "reader", permissions: ["schedules:read"] });
    expect(await complaints(world, { env: { TICKLESS_API_KEY: key } })).toEqual(like(/^api_key: .*admin/));
    expect((await world.api("POST", "/doctor/probes", undefined, { key })).status).toBe(403);
    expect(await complaints(world, { env: { TICKLESS_API_KEY: "" } })).toEqual(like(/TICKLESS_API_KEY is not set/));
    const fetch = async () => new Response("<html>Log in", { status: 401 });
    expect(await complaints(world, { fetch })).toEqual(like(/^address: .*VERCEL_AUTOMATION_BYPASS_SECRET/));
  });
});
