import { describe, expect, test } from "vitest";
import type { Cluster } from "../support/cluster.js";
import { DAY, isoAt, MINUTE, SECOND, START, scenario } from "../support/scenario.js";

async function twoProcesses(options = {}) {
  const stage = await scenario({ wakeups: "two-timers", ...options });
  const cluster = stage.world.scheduler as Cluster;
  const [first, second] = cluster.members;
  /** Makes a call through the first process. */
  async function throughFirst(call) {
    cluster.members = [first];
    const result = await call();
    cluster.members = [first, second];
    return result;
  }
  return { ...stage, cluster, first, second, throughFirst };
}

describe("processes on one database", () => {
  test("send each run once and on its second, also behind a consumer that takes longer than the gap", async () => {
    const { world, job, create, until } = await twoProcesses();
    job.respond(() => world.sleep(20 * SECOND).then(() => new Response("ok")));
    await create({ every: "1s", start_at: isoAt(SECOND), max_runs: 24 });
    await until(25 * SECOND);
    expect(job.arrivals()).toEqual(Array.from({ length: 24 }, (_, index) => index + 1));
  });

  test.each([
    ["at once by a notification", false, 1],
    ["by the next sweep if that is lost", true, 2.5],
  ])("learn of the write of one that then dies, %s", async (_, isLost, arrival) => {
    const { cluster, first, job, create, until, throughFirst } = await twoProcesses();
    cluster.losesNotification = () => isLost;
    await until(600);
    await throughFirst(() => create({ run_at: isoAt(SECOND) }));
    first.kill();
    await until(5 * SECOND);
    expect(job.arrivals()).toEqual([arrival]);
  });

  test("serve a write that commits just after its second's first claim", async () => {
    const { world, cluster, job, create, until } = await twoProcesses();
    cluster.members[1].kill();
    // With Postgres this far away, the wake claims ahead of its second.
    world.intercept("postgres", async ({ invocation }, proceed) => {
      const response = await proceed();
      if (invocation.kind === "wake") await world.sleep(60);
      return response;
    });
    await create({ run_at: isoAt(SECOND) });
    await until(970);
    await create({ run_at: isoAt(SECOND) });
    await until(1400);
    expect(job.arrivals()).toEqual([1, 1.06]);
  });

  test("repeat the request of a killed one within a sweep of its lease's end", async () => {
    const { world, cluster, first, second, job, create, until } = await twoProcesses({ workflow: { timeout_secs: 5 } });
    second.kill();
    job.respond(() => (job.requests.length === 1 ? world.never() : new Response("ok")));
    await create({ run_at: "1s", retry_delay_secs: 0 });
    await until(2 * SECOND);
    first.kill();
    cluster.add();
    await until(24 * SECOND);
    expect(job.requests.map(({ headers }) => headers["webhook-id"])).toEqual(
      Array(2).fill(job.requests[0].headers["webhook-id"]),
    );
  });

  test("fire within a sweep of Postgres's return, and log the outage once", async () => {
    const { world, job, create, until } = await twoProcesses();
    await create({ run_at: "3s" });
    const restore = world.down("postgres");
    await until(11 * SECOND);
    restore();
    await until(14 * SECOND);
    expect(job.arrivals()).toEqual([12.5]);
    const events = world.logs.map(({ event }) => event).filter((event) => /^tick_/.test(event));
    expect(events).toEqual(["tick_failed", "tick_failed", "tick_recovered", "tick_recovered"]);
  });

  test("take turns at the chores, and report the same metrics", async () => {
    const { world, create, until } = await twoProcesses({ env: { TICKLESS_METRICS_TOKEN: "token" } });
    await create({ run_at: "1s" });
    await until(MINUTE + SECOND);
    const snapshots = world.calls.filter(({ body }) => body.includes("timer_state (metrics)"));
    expect(snapshots.map(({ at }) => at - START)).toEqual([0, MINUTE + 500]);
    const scrape = async () => (await world.api("GET", "/metrics", undefined, { key: "token" })).body;
    for (const text of [await scrape(), await scrape()]) {
      expect(text).toContain('tickless_executions_total{status="success"} 1\n');
      expect(text).toContain("tickless_postgres_up 1\n");
    }
  });

  test("pass on at once what a stopping one has not started, with no attempt spent", async () => {
    const { world, ok, cluster, first, second, job, createMany, until } = await twoProcesses({
      workflow: { limits: [{ rate: 10, per: "1s" }] },
    });
    second.kill();
    job.respond(() => world.sleep(3 * SECOND).then(() => new Response("ok")));
    await createMany(8, { run_at: "1s" });
    await until(1250);
    cluster.add();
    await until(1260);
    const started = job.requests.length;
    await world.run(first.stop());
    const own = new Set(first.invocations);
    const sentByFirst = world.calls.filter(({ service, invocation }) => service === "webhook" && own.has(invocation));
    expect([started, sentByFirst.length]).toEqual([3, 3]);
    await until(10 * SECOND);
    expect(job.arrivals()).toHaveLength(8);
    expect(job.arrivals().at(-1)).toBeLessThan(3);
    const { executions } = await ok("GET", "/executions");
    expect(executions.map(({ status, attempts }) => [status, attempts.map(({ attempt }) => attempt)])).toEqual(
      Array(8).fill(["success", [1]]),
    );
  });
});

describe("a timer that is alone", () => {
  test("sweeps once a day for a daily schedule, and stays healthy in between", async () => {
    const { world, job, create, until } = await scenario({
      wakeups: "timer",
      env: { TICKLESS_IDLE_SWEEP_SECS: "86400" },
    });
    await create({ cron: "0 9 * * *" });
    await until(10 * DAY);
    expect(job.arrivals()).toEqual(Array.from({ length: 10 }, (_, day) => (day * 24 + 9) * 3600));
    expect(world.invocations.filter(({ kind }) => kind === "tick").length).toBeLessThan(14);
    expect((await world.api("GET", "/health")).status).toBe(200);
  });
});
