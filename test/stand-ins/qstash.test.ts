import { Client, QstashDailyRatelimitError, Receiver } from "@upstash/qstash";
import { expect, onTestFinished, test } from "vitest";
import { sleep } from "../../src/engine/clock.js";
import { VirtualClock } from "../../src/testing/virtual-clock.js";
import { createQstashStandIn } from "../../stack/stand-ins/qstash.js";
import { routeFetchTo } from "./route.js";

const url = "https://app.example.com/wake?slot=1";
const keys = { currentSigningKey: "sig_current", nextSigningKey: "sig_next" };

function connect({ start = 0, token = "token", respond = () => new Response("ok"), ...options } = {}) {
  const clock = new VirtualClock(start);
  const deliveries = [];
  const fetch = async (url, init) => {
    deliveries.push({ at: clock.now(), url, ...init });
    return respond(clock);
  };
  const standIn = createQstashStandIn({ token: "token", ...keys, clock, fetch, ...options });
  onTestFinished(standIn.close);
  routeFetchTo(standIn);
  const client = new Client({ baseUrl: "https://qstash.example.com", token, retry: false, devMode: false });
  const timesUntil = async (instant) => {
    await clock.advanceTo(instant);
    return deliveries.map(({ at }) => at);
  };
  return { client, clock, deliveries, timesUntil, standIn };
}

test("a delivery carries the body, forwarded headers and a signature that the Receiver accepts", async () => {
  const { client, clock, deliveries } = connect({ start: Date.now() });
  const { messageId } = await client.publishJSON({ url, body: { é: 1 }, headers: { "x-trace": "7" } });
  await clock.advanceTo(clock.now());
  const headers = { "x-trace": "7", "content-type": "application/json", "upstash-message-id": messageId };
  expect(deliveries).toMatchObject([{ url, method: "POST", body: '{"é":1}', headers }]);
  const signed = { url, body: deliveries[0].body, signature: deliveries[0].headers["upstash-signature"] };
  const receiver = new Receiver({ ...keys, devMode: false });
  expect(await receiver.verify(signed)).toBe(true);
  await expect(receiver.verify({ ...signed, body: "{}" })).rejects.toThrow();
});

test("messages wait for their second or their delay, however far off", async () => {
  const { client, timesUntil } = connect();
  await client.batchJSON([
    { url, body: 1, notBefore: 100 },
    { url, body: 2, delay: 30 },
    { url, body: 3, delay: "40d" },
  ]);
  expect(await timesUntil(4e9)).toEqual([30_000, 100_000, 40 * 86_400_000]);
});

test("an id is a duplicate for ten minutes", async () => {
  const { client, clock, timesUntil } = connect();
  const publish = () => client.publish({ url, deduplicationId: "slot-1" });
  const { messageId } = await publish();
  await clock.advanceTo(599_999);
  expect(await publish()).toMatchObject({ messageId, deduplicated: true });
  await clock.advanceTo(600_000);
  await publish();
  expect(await timesUntil(600_000)).toEqual([0, 600_000]);
});

test.each([
  ["a colon in the id", { deduplicationId: "a:b" }, 400],
  ["a fraction of a second", { headers: { "upstash-not-before": "1.5" } }, 400],
  ["a retry delay that is no formula", { retryDelay: "process.exit()" }, 400],
  ["a delay past a year", { delay: "366d" }, 412],
  ["a body past 1 MB", { body: "x".repeat(1024 * 1024 + 1) }, 412],
])("%s refuses the whole batch", async (_, fault, status) => {
  const { client, timesUntil } = connect();
  await expect(client.batch([{ url }, { url, ...fault }])).rejects.toMatchObject({ status });
  expect(await timesUntil(1e6)).toEqual([]);
});

test.each([
  ["the documented backoff", {}, { status: 500 }, [0, 12_000, 160_000, 1_968_000]],
  ["its own formula", { retries: 2, retryDelay: "1000 * pow(3, retried)" }, { status: 500 }, [0, 1000, 4000]],
  ["Retry-After", { retries: 1 }, { status: 503, headers: { "retry-after": "3" } }, [0, 3000]],
  ["no retry when asked", {}, { status: 489, headers: { "upstash-nonretryable-error": "true" } }, [0]],
])("a failing message follows %s", async (_, message, answer, times) => {
  const { client, timesUntil } = connect({ respond: () => new Response("", answer) });
  await client.publish({ url, ...message });
  expect(await timesUntil(1e9)).toEqual(times);
});

test("a delivery that times out is aborted and retried", async () => {
  const { client, timesUntil, deliveries } = connect({ respond: () => new Promise(() => {}) });
  await client.publish({ url, timeout: 5, retries: 1 });
  expect(await timesUntil(1e6)).toEqual([0, 17_000]);
  expect(deliveries[0].signal.aborted).toBe(true);
});

test("past the parallel limit messages wait", async () => {
  const respond = (clock) => sleep(clock, 1000).then(() => new Response("ok"));
  const { client, timesUntil } = connect({ parallelism: 2, respond });
  await client.batch(Array.from({ length: 5 }, () => ({ url })));
  expect(await timesUntil(5000)).toEqual([0, 0, 1000, 1000, 2000]);
});

test("the account's parallel limit can be read, with the deliveries under way", async () => {
  const { client, timesUntil } = connect({ parallelism: 10, respond: () => new Promise(() => {}) });
  await client.publish({ url });
  await timesUntil(0);
  expect(await client.flowControl.getGlobalParallelism()).toEqual({ parallelismMax: 10, parallelismCount: 1 });
});

test("a reader of the account sees forwarded headers unless they are redacted, and the receiver always does", async () => {
  const { client, timesUntil, deliveries } = connect();
  const headers = { "x-secret": "hush", "x-trace": "7" };
  const read = async (redact) => client.messages.get((await client.publish({ url, headers, redact })).messageId);
  expect((await read(undefined)).header).toMatchObject({ "x-secret": ["hush"] });
  expect((await read({ header: ["X-Secret"] })).header).toMatchObject({ "x-secret": ["REDACTED"], "x-trace": ["7"] });
  expect((await read({ header: true })).header).toMatchObject({ "x-secret": ["REDACTED"], "x-trace": ["REDACTED"] });
  await timesUntil(0);
  expect(deliveries.map(({ headers }) => headers["x-secret"])).toEqual(["hush", "hush", "hush"]);
});

test("a time in the past can be refused", async () => {
  const { client } = connect({ start: 10_000, refusesPastTimes: true });
  await client.publish({ url, notBefore: 10 });
  await expect(client.publish({ url, notBefore: 9 })).rejects.toMatchObject({ status: 400 });
});

test("the daily quota counts duplicates and returns at midnight", async () => {
  const { client, clock } = connect({ dailyQuota: 2 });
  const publish = () => client.publish({ url, deduplicationId: "same" });
  await Promise.all([publish(), publish()]);
  await expect(publish()).rejects.toBeInstanceOf(QstashDailyRatelimitError);
  await clock.advanceTo(86_400_000);
  expect(await publish()).toHaveProperty("messageId");
});

test("a cancelled message is gone", async () => {
  const { client, timesUntil } = connect();
  const [first, second] = await client.batch([1, 2, 3].map((delay) => ({ url, delay })));
  expect(await client.messages.get(first.messageId)).toMatchObject({ url, notBefore: 1000 });
  await client.messages.cancel(first.messageId);
  expect(await client.messages.cancel([second.messageId])).toEqual({ cancelled: 1 });
  await expect(client.messages.get(first.messageId)).rejects.toMatchObject({ status: 404 });
  expect(await timesUntil(5000)).toEqual([3000]);
});

test("a schedule fires on its cron until it is deleted, and its id overwrites", async () => {
  const { client, timesUntil, deliveries } = connect();
  await client.schedules.create({ destination: url, cron: "* * * * *", scheduleId: "tick" });
  await client.schedules.create({ destination: url, cron: "*/2 * * * *", scheduleId: "tick" });
  await expect(client.schedules.create({ destination: url, cron: "61 * * * *" })).rejects.toMatchObject({
    status: 400,
  });
  expect(await client.schedules.list()).toMatchObject([{ scheduleId: "tick", cron: "*/2 * * * *", destination: url }]);
  expect(await timesUntil(300_000)).toEqual([120_000, 240_000]);
  expect(deliveries[0].headers["upstash-schedule-id"]).toBe("tick");
  await client.schedules.delete("tick");
  expect(await timesUntil(900_000)).toHaveLength(2);
});

test("the keys need the token", async () => {
  connect();
  const getKeys = (token) =>
    fetch("https://qstash.example.com/v2/keys", { headers: { authorization: `Bearer ${token}` } });
  expect(await (await getKeys("token")).json()).toEqual({ current: "sig_current", next: "sig_next" });
  expect((await getKeys("guess")).status).toBe(401);
});

test("nothing is delivered after close", async () => {
  const { client, standIn, timesUntil } = connect();
  await client.publish({ url, delay: 1 });
  await client.schedules.create({ destination: url, cron: "* * * * *" });
  standIn.close();
  expect(await timesUntil(120_000)).toEqual([]);
});
