// `tickless start` as users run it: built, in processes of its own, on real PostgreSQL, with no stand-in.
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startPgbouncer, startPostgres, type TestServer } from "../../scripts/servers.js";
import { createHeldConsumer, runTickless, serverEnv, startProcess } from "./start-support.js";
import { createConsumer, secondsAhead, until } from "./support.js";

let postgres: TestServer;
let databases = 0;
beforeAll(async () => {
  postgres = await startPostgres({ fsync: "off" });
});
afterAll(() => postgres.stop());

async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

async function emptyDatabase() {
  const name = `start_${++databases}`;
  await query(postgres.url, `create database ${name}`);
  return new URL(name, postgres.url).href;
}

async function consumerOf(api) {
  const consumer = await createConsumer(api, "job");
  onTestFinished(consumer.close);
  return consumer;
}

const doctorOf = async ({ env }) => {
  const doctor = runTickless(["doctor"], { TICKLESS_URL: env.TICKLESS_URL, TICKLESS_API_KEY: env.TICKLESS_API_KEY });
  expect(await doctor.exitCode, doctor.output).toBe(0);
  return doctor.output;
};

describe("tickless start", () => {
  test("shares an empty database with a second process, sends each run once, and outlives the other", async () => {
    const url = await emptyDatabase();
    const env = { TICKLESS_METRICS_TOKEN: "metrics-token", TICKLESS_TICK_INTERVAL_SECS: "1" };
    const [first, second] = await Promise.all([startProcess(url, env), startProcess(url, env)]);
    const consumer = await consumerOf(first);
    const schedules = Array.from({ length: 300 }, (_, at) => ({
      workflow_id: "job",
      run_at: secondsAhead(2 + (at % 3)),
    }));
    await second.call("POST", "/schedules/batch", { schedules });
    await until(async () => expect((await first.call("GET", "/executions?status=success")).total).toBe(300));
    expect(new Set(consumer.verified().map(({ webhookId }) => webhookId)).size).toBe(300);
    expect(consumer.arrivals).toHaveLength(300);
    expect(Math.min(...consumer.verified().map(({ lateMs }) => lateMs))).toBeGreaterThanOrEqual(0);

    expect(await second.call("GET", "/health")).toMatchObject({ status: "ok", wakeups: "timer" });
    for (const { url: address } of [first, second]) {
      const scrape = async () =>
        (await fetch(`${address}/metrics`, { headers: { authorization: "Bearer metrics-token" } })).text();
      await until(async () => expect(await scrape()).toContain('tickless_schedules{status="completed"} 300'));
    }
    expect(await doctorOf(first)).toContain("hears of other processes' writes at once");

    await first.call("POST", "/schedules", { workflow_id: "job", run_at: secondsAhead(2) });
    first.child.kill("SIGKILL");
    await until(() => expect(consumer.arrivals).toHaveLength(301));
  });

  test("hears at once of an app's commit, without waiting for a sweep", async () => {
    const url = await emptyDatabase();
    expect(await runTickless(["migrate", "--transactional"], { DATABASE_URL: url }).exitCode).toBe(0);
    const server = await startProcess(url);
    await consumerOf(server);
    await until(async () => expect(await doctorOf(server)).toContain("at once"));
    await query(url, `select tickless.schedule('{"workflow_id": "job", "run_at": "13d"}')`);
    // A drain that a sweep has started has the cause "tick".
    await until(() => expect(server.output).toContain('"event":"drain","cause":"helper"'));
    await until(async () => expect((await server.call("GET", "/schedules")).total).toBe(1));
  });

  test("fires what fell due while Postgres was away, and listens again", async () => {
    const server = await startProcess(await emptyDatabase());
    const consumer = await consumerOf(server);
    await server.call("POST", "/schedules", { workflow_id: "job", run_at: secondsAhead(2) });
    await postgres.kill();
    await until(() => expect(server.output).toMatch(/"level":"error","event":"drain"/));
    expect(consumer.arrivals).toEqual([]);
    await postgres.restart();
    await until(() => expect(consumer.verified()).toHaveLength(1));
    const notifications = async () =>
      (await server.call("GET", "/doctor")).checks.find(({ name }) => name === "notifications");
    await until(async () => expect((await notifications()).detail).toContain("at once"));
  });

  test("on SIGTERM claims no more, waits for an answer, and records a consumer that it had to cut off", async () => {
    const url = await emptyDatabase();
    const server = await startProcess(url, { TICKLESS_STOP_TIMEOUT_SECS: "4" });
    const held = await createHeldConsumer(server, "job");
    const create = (fields) => server.call("POST", "/schedules", { workflow_id: "job", run_at: "now", ...fields });
    const [answered, silent] = [await create({}), await create({})];
    await until(() => expect(held).toHaveLength(2));

    server.child.kill("SIGTERM");
    await until(async () => expect((await fetch(`${server.url}/health`)).status).toBe(503));
    const late = await create({});
    held.find(({ schedule_id }) => schedule_id === answered.id).answer();
    expect(await server.exitCode, server.output).toBe(0);
    expect(server.output).toContain('"clean":true');
    const rows = await query(
      url,
      "select schedule_id::int, status, attempt, error from tickless.executions order by 1",
    );
    expect(rows).toEqual([
      { schedule_id: answered.id, status: "success", attempt: 1, error: null },
      { schedule_id: silent.id, status: "pending", attempt: 1, error: expect.stringContaining("Tickless was stopped") },
      { schedule_id: late.id, status: "pending", attempt: 0, error: null },
    ]);
  });

  test("needs only its sweep behind a transaction pooler", async () => {
    const pooler = await startPgbouncer(await emptyDatabase());
    onTestFinished(pooler.stop);
    const [first, second] = [await startProcess(pooler.url), await startProcess(pooler.url)];
    const consumer = await consumerOf(first);
    await first.call("POST", "/schedules", { workflow_id: "job", run_at: secondsAhead(2) });
    first.child.kill("SIGKILL");
    await until(() => expect(consumer.verified()).toHaveLength(1));
    expect(await doctorOf(second)).toContain("as behind a transaction pooler");
  });

  test.each([
    [{ TICKLESS_SECRET: "", PORT: "http" }, 2, /TICKLESS_SECRET is not set.*\nPORT must be/],
    [{ QSTASH_TOKEN: "token" }, 2, /QSTASH_URL is not set/],
    [{ DATABASE_URL: "no database" }, 3, /Cannot start: .*does not exist.*\nCheck DATABASE_URL/],
    [{ PORT: "taken" }, 2, /EADDRINUSE.*\nCheck HOST and PORT/],
  ])("refuses to start with %j, and says why", async (given, exitCode, words) => {
    const real = { "no database": new URL("absent", postgres.url).href, taken: new URL(postgres.url).port };
    const overrides = Object.fromEntries(Object.entries(given).map(([name, value]) => [name, real[value] ?? value]));
    const run = runTickless(["start"], await serverEnv(await emptyDatabase(), overrides));
    expect(await run.exitCode, run.output).toBe(exitCode);
    expect(run.output).toMatch(words);
  });
});
