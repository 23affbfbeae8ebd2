import { describe, expect, it } from "vitest";
import { readSettings, UPSTASH_VARIABLES } from "../../src/settings.js";
import { commandLine } from "../cli/support.js";
import { answerAfter } from "../faults/support.js";
import { answer, HOUR, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

const onAlarm = (options = {}) => scenario({ wakeups: "alarm", ...options });
const queries = (world) => world.calls.filter(({ service }) => service === "postgres");
const resetAll = (world) => {
  for (const object of world.clockObjects.values()) object.reset();
};
/** Drops the alarms of the clock, or those of its runners. Returns what ends that. */
const loseAlarms = (world, whose: "clock" | "runner") =>
  world.intercept("wake", ({ json }, proceed) => (!json.job === (whose === "clock") ? new Response() : proceed()));

describe("a Worker with only Postgres", () => {
  it("fires on the second, near and far, and lets Postgres sleep in between", async () => {
    const { world, job, create, until } = await onAlarm();
    for (const run_at of ["1s", "7s", "90s", "50m", "3h"]) await create({ run_at });
    await until(5 * MINUTE);
    world.calls.length = 0;
    await until(49 * MINUTE);
    expect((await world.api("GET", "/health")).body).toMatchObject({ status: "ok", wakeups: "alarm" });
    expect(queries(world)).toEqual([]);
    await until(3 * HOUR + SECOND);
    expect(job.arrivals()).toEqual([1, 7, 90, 3000, 10_800]);
    expect(world.counts).toEqual({ redisCommands: 0, qstashMessages: 0 });
    expect(world.logs.filter(({ level }) => level !== "info")).toEqual([]);
  });

  it("does not wake Postgres for a far slot that has been cancelled", async () => {
    const { world, ok, create, until } = await onAlarm();
    const { id } = await create({ run_at: "30m" });
    await until(2 * MINUTE);
    await ok("DELETE", `/schedules/${id}`);
    await until(5 * MINUTE);
    world.calls.length = 0;
    await until(40 * MINUTE);
    expect(queries(world)).toEqual([]);
  });

  it("is never delayed by a slow consumer, even when it holds every standing runner", async () => {
    const { world, job, addWorkflow, create, until } = await onAlarm();
    await addWorkflow("slow", { timeout_secs: 120 }, answerAfter(world, 100 * SECOND));
    await create({ workflow_id: "slow", every: "1s", start_at: isoAt(5 * SECOND), max_runs: 40 });
    await create({ every: "1s", start_at: isoAt(5 * SECOND), max_runs: 45 });
    await until(3 * MINUTE);
    expect(job.arrivals()).toEqual(Array.from({ length: 45 }, (_, index) => 5 + index));
    // A runner that stored anything for good would be billed for good.
    const holding = [...world.clockObjects.values()].filter(({ rows }) => rows.size > 0);
    expect([world.clockObjects.size > 33, holding.length]).toEqual([true, 1]);
  });

  it("shares a backlog among helpers", async () => {
    const { world, job, createMany, until } = await onAlarm({ env: { TICKLESS_SENDER: undefined } });
    job.respond(answerAfter(world, 2 * SECOND));
    await createMany(100, { run_at: "5s" });
    await until(30 * SECOND);
    expect(job.requests).toHaveLength(100);
    // One drain alone would need 40 s.
    expect(Math.max(...job.arrivals())).toBeLessThan(13);
    expect(Math.max(...world.invocations.map(({ peakOpenRequests }) => peakOpenRequests))).toBeLessThanOrEqual(6);
  });
});

describe("faults", () => {
  it("a lost alarm is repaired by the cron trigger, and the next one rings on time", async () => {
    const { world, job, create, until } = await onAlarm();
    for (const run_at of ["610s", "620s", "700s"]) await create({ run_at });
    await until(605 * SECOND);
    const restore = loseAlarms(world, "clock");
    await until(615 * SECOND);
    restore();
    await until(12 * MINUTE);
    expect(job.arrivals()).toEqual([660, 660, 700]);
  });

  it("an alarm that vanishes before its time is set again by an idle tick", async () => {
    const { world, job, create, until } = await onAlarm();
    await create({ run_at: "610s" });
    await until(5.5 * MINUTE);
    for (const object of world.clockObjects.values()) object.cancelAlarm();
    await until(12 * MINUTE);
    expect(job.arrivals()).toEqual([610]);
  });

  it("any call of the clock makes up for a lost alarm", async () => {
    const { world, job, create, until } = await onAlarm();
    await create({ run_at: "10s" });
    loseAlarms(world, "clock");
    await until(15 * SECOND);
    await world.api("GET", "/health");
    await until(20 * SECOND);
    expect(job.arrivals()).toEqual([15]);
  });

  it("the next tick does the work of a runner whose alarm is lost, although the window was clean", async () => {
    const { world, job, create, until } = await onAlarm();
    await create({ run_at: "610s" });
    loseAlarms(world, "runner");
    await until(12 * MINUTE);
    expect(job.arrivals()).toEqual([660]);
  });

  it("a reset keeps a run in its second, between slots and while a runner waits for its second", async () => {
    const { world, job, create, until } = await onAlarm();
    for (const run_at of ["10s", "20s"]) await create({ run_at });
    for (const at of [5, 18.2]) {
      await until(at * SECOND);
      resetAll(world);
    }
    await until(30 * SECOND);
    expect(job.arrivals().map(Math.floor)).toEqual([10, 20]);
  });

  it("a runner that does not answer is passed over in time", async () => {
    const { world, job, create, until } = await onAlarm();
    world.intercept("clock", ({ url }, proceed) => (url.includes("runner") ? world.never() : proceed()));
    await create({ run_at: "10s" });
    await until(15 * SECOND);
    expect(job.arrivals()).toEqual([10]);
  });

  it("without the clock, writes succeed and each tick drains", async () => {
    const { world, job, create, until } = await onAlarm();
    world.down("clock");
    await create({ run_at: "10s" });
    await until(MINUTE + SECOND);
    expect(job.arrivals()).toEqual([60]);
    expect((await world.api("GET", "/health")).body.detail).toContain("The clock object did not answer");
  });

  it("a writer whose touch failed makes up for it after its commit", async () => {
    const { world, job, create, until } = await onAlarm();
    await until(5.5 * MINUTE);
    let calls = 0;
    world.intercept("clock", (_call, proceed) => (calls++ === 0 ? answer(500)() : proceed()));
    await create({ run_at: isoAt(20 * MINUTE) });
    await until(21 * MINUTE);
    expect(job.arrivals()).toEqual([1200]);
  });
});

describe("monitors", () => {
  const doctor = async (world) => {
    const { checks } = await commandLine(world).json("doctor");
    return Object.fromEntries(checks.map(({ name, status }) => [name, status]));
  };

  it("the doctor's probe passes both alarms", async () => {
    const { world } = await onAlarm();
    expect(await doctor(world)).toMatchObject({ clock: "ok", tick: "ok", senders: "ok", address: "ok", wake: "ok" });
    for (const whose of ["clock", "runner"] as const) {
      const restore = loseAlarms(world, whose);
      expect(await doctor(world), whose).toMatchObject({ clock: "ok", wake: "failed" });
      restore();
    }
    world.down("clock");
    expect(await doctor(world)).toMatchObject({ clock: "failed", tick: "skipped", wake: "failed" });
  });

  it("/metrics counts outcomes, and needs no query", async () => {
    const { world, create, until } = await onAlarm({ env: { TICKLESS_METRICS_TOKEN: "token" } });
    await create({ run_at: "10s" });
    await until(3 * MINUTE);
    world.calls.length = 0;
    const { body } = await world.api("GET", "/metrics", undefined, { key: "token" });
    expect(body).toContain("tickless_clock_up 1");
    expect(body).toMatch(/status="success"} 1\n/);
    expect(queries(world)).toEqual([]);
  });
});

it("a deployment changes from QStash to the alarm and back, and each run is sent once", async () => {
  const { world, ok, job, addWorkflow, create, until } = await scenario({ wakeups: "qstash" });
  const slow = await addWorkflow("slow", {}, answerAfter(world, 8 * SECOND));
  await create({ every: "20s", start_at: isoAt(20 * SECOND), max_runs: 21 });
  // These are in flight at the two changes.
  for (const at of [28, 268]) await create({ workflow_id: "slow", run_at: isoAt(at * SECOND) });

  await until(30 * SECOND);
  world.changeWakeups("alarm");
  await until(270 * SECOND);
  expect((await ok("GET", "/health")).wakeups).toBe("alarm");
  await create({ workflow_id: "slow", run_at: isoAt(7 * MINUTE) });
  world.changeWakeups("qstash");
  await until(8 * MINUTE);
  expect((await ok("GET", "/health")).wakeups).toBe("qstash");

  // QStash's wake for 40 s is refused, so that run waits for the tick. The clock still serves the slots that it has.
  const expected = Array.from({ length: 21 }, (_, index) => 20 * (index + 1)).map((at) => (at === 40 ? 60 : at));
  expect(job.arrivals().map(Math.round)).toEqual(expected);
  expect(slow.arrivals()).toEqual([28, 268, 420]);
  expect((await ok("GET", "/executions?status=success")).total).toBe(24);
});

describe("settings", () => {
  const BASE = {
    TICKLESS_URL: "https://cron.example.com",
    TICKLESS_API_KEY: "k".repeat(32),
    TICKLESS_SECRET: "s".repeat(32),
    DATABASE_URL: "postgres://u:p@ep-a-1.c-2.eu-central-1.aws.neon.tech/db",
    TICKLESS_CLOCK: { newUniqueId() {} },
  };
  const clockOf = (env) => readSettings({ ...BASE, ...env }, "cloudflare", "alarm").clockObjects;

  it("name the binding when it is missing or is no binding, but not to a Worker that has some of Upstash", () => {
    const read = (env) => () => readSettings({ ...BASE, TICKLESS_CLOCK: undefined, ...env }, "cloudflare");
    expect(read({})).toThrow(/TICKLESS_CLOCK is not bound.*TicklessClock/);
    expect(read({ [UPSTASH_VARIABLES[0]]: "https://example.com" })).not.toThrow("TICKLESS_CLOCK");
    expect(() => clockOf({ TICKLESS_CLOCK: "yes" })).toThrow("TICKLESS_CLOCK is not a Durable Object binding");
  });

  it("place the clock beside Neon, and give each address, database and location a clock of its own", () => {
    const others = [
      { TICKLESS_LOCATION: "ENAM" },
      { DATABASE_URL: "postgres://u:p@ep-b-2.ap-southeast-2.aws.neon.tech/db" },
      { DATABASE_URL: `${BASE.DATABASE_URL}2` },
      { TICKLESS_URL: "https://staging.example.com" },
    ];
    const clocks = [{}, ...others].map(clockOf);
    expect(clocks.map(({ location }) => location)).toEqual(["weur", "enam", "oc", "weur", "weur"]);
    expect(new Set(clocks.map(({ name }) => name)).size).toBe(5);
    expect(() => clockOf({ TICKLESS_LOCATION: "Frankfurt" })).toThrow("must be one of: wnam");
  });
});
