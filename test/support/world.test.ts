import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { withTimeout } from "../../src/engine/clock.js";
import { createWorld, hasRealPostgres } from "./world.js";

const MINUTE = 60_000;

async function schedule(world, url, cron = "*/20 * * * * *") {
  const created = await world.api("POST", "/schedules", { url, cron, timezone: "UTC" });
  expect(created.status, JSON.stringify(created.body)).toBe(201);
  return created.body;
}

test("a healthy world delivers with no lateness at all, and records who called what", async () => {
  const world = await createWorld();
  const start = world.now();
  const consumer = world.consumer();
  await schedule(world, consumer.url);
  await world.advance(3 * MINUTE);
  expect(consumer.requests.map(({ at }) => (at - start) / 1000)).toEqual([20, 40, 60, 80, 100, 120, 140, 160, 180]);
  const ticks = world.invocations.filter(({ kind }) => kind === "tick");
  expect(ticks.map(({ startedAt }) => (startedAt - start) / MINUTE)).toEqual([0, 1, 2, 3]);
  expect(world.calls.find(({ service }) => service === "webhook").invocation.kind).toBe("wake");
  expect(world.counts.qstashMessages).toBeGreaterThanOrEqual(9);
  expect(world.counts.redisCommands).toBeGreaterThan(0);
});

test.skipIf(hasRealPostgres)("the same seed replays the same calls", async () => {
  async function play() {
    const world = await createWorld();
    // The world cannot seed Postgres's random numbers.
    await world.sql(`create or replace function tickless.new_execution_id() returns text language sql
      return 'exe_' || nextval('tickless.execution_numbers')`);
    const failing = world.consumer(() => world.sleep(700).then(() => new Response("no", { status: 500 })));
    await Promise.all([1, 2, 3].map(() => schedule(world, failing.url)));
    await world.advance(2 * MINUTE);
    await world.close();
    return world.calls.map(({ service, at, invocation, body }) => ({ service, at, by: invocation.id, body }));
  }
  expect(await play()).toEqual(await play());
});

test("a near slot is armed with no time in the past, and no reader of QStash sees the bypass secret", async () => {
  const env = { VERCEL_AUTOMATION_BYPASS_SECRET: "bypass-secret" };
  const world = await createWorld({ env, ticks: false, qstash: { refusesPastTimes: true } });
  const { url, requests } = world.consumer();
  for (const run_at of ["30s", "1s"]) await world.api("POST", "/schedules", { url, run_at });
  await world.advance(1000);
  expect(requests).toHaveLength(1);
  const headers = { authorization: `Bearer ${world.env.QSTASH_TOKEN}` };
  const message = await (await fetch(`${world.env.QSTASH_URL}/v2/messages/msg_1`, { headers })).json();
  expect(message.header["x-vercel-protection-bypass"]).toEqual(["REDACTED"]);
});

test("only the world's own addresses answer", async () => {
  const world = await createWorld({ ticks: false, migrate: false });
  expect(await (await fetch(world.consumer().url)).text()).toBe("ok");
  await expect(fetch("https://elsewhere.example.com")).rejects.toThrow("fetch failed");
});

test("an abort ends a hanging answer and a dripping one", async () => {
  const world = await createWorld({ ticks: false, migrate: false });
  for (const handler of [world.never, () => new Response(new ReadableStream())]) {
    const { url } = world.consumer(handler);
    const controller = new AbortController();
    world.clock.after(1000, () => controller.abort(new Error("enough")));
    const text = fetch(url, { signal: controller.signal }).then((response) => response.text());
    await expect(world.run(withTimeout(world.clock, 2000, () => text))).rejects.toThrow("enough");
  }
});

test("interceptors delay, repeat and fail calls until they are removed", async () => {
  const world = await createWorld({ ticks: false, migrate: false });
  const start = world.now();
  const consumer = world.consumer();
  const remove = world.intercept("webhook", async (_, proceed) => {
    await proceed();
    await world.sleep(250);
    return proceed({ body: "changed" });
  });
  const post = () => world.fetch(consumer.url, { method: "POST", body: "sent" });
  await post();
  remove();
  const restore = world.down("webhook");
  await expect(post()).rejects.toThrow("fetch failed");
  restore();
  await post();
  expect(consumer.requests.map(({ at, text }) => `${text}@${at - start}`)).toEqual([
    "sent@0",
    "changed@250",
    "sent@250",
  ]);
});

test("two open worlds keep their data apart", async () => {
  const [first, second] = [await createWorld(), await createWorld()];
  await schedule(first, first.consumer().url);
  const count = "select count(*)::int as count from tickless.schedules";
  expect([await first.sql(count), await second.sql(count)]).toEqual([[{ count: 1 }], [{ count: 0 }]]);
});

test("verifiers that read Date see the world's time, until it closes", async () => {
  const world = await createWorld({ start: "2040-01-01T00:00:00Z", ticks: false, migrate: false });
  const webhook = new Webhook(btoa("a secret of twenty-four bytes"));
  const signature = webhook.sign("id", new Date(world.now()), "{}");
  const headers = { "webhook-id": "id", "webhook-timestamp": `${world.now() / 1000}`, "webhook-signature": signature };
  expect(webhook.verify("{}", headers)).toEqual({});
  expect(new Date().toISOString()).toBe("2040-01-01T00:00:00.000Z");
  await world.close();
  expect(() => webhook.verify("{}", headers)).toThrow("too new");
});
