import { describe, expect, it } from "vitest";
import { answer, DAY, HOUR, isoAt, MINUTE, SECOND, START, scenario } from "../support/scenario.js";

const awaitCallback = answer(202, { "tickless-status": "running" });
const lateness = ({ at, json }) => at - Date.parse(json.data.scheduled_for);

describe("a limit's `by` counts a value within its wider scope", () => {
  it.each([
    ["user_id", { tenant_id: "acme" }, { tenant_id: "globex" }],
    ["user_id", { workspace_id: "acme" }, { workspace_id: "globex" }],
    ["user_id", { workspace_id: "acme" }, { tenant_id: "acme" }],
    ["workspace_id", { tenant_id: "acme" }, {}],
  ])("by %s, in %o and in %o", async (by, one, other) => {
    const { addWorkflow, createMany, until } = await scenario();
    const rate = await addWorkflow("rate", { limits: [{ rate: 1, per: "1d", by }] });
    const concurrency = await addWorkflow("concurrency", { limits: [{ concurrency: 1, by }] }, awaitCallback);
    for (const workflow_id of ["rate", "concurrency"]) {
      await createMany(4, (index) => ({ workflow_id, run_at: "5s", [by]: "1", ...(index % 2 ? one : other) }));
    }
    await until(20 * SECOND);
    expect([rate.arrivals(), concurrency.arrivals()]).toEqual([
      [5, 5],
      [5, 5],
    ]);
  });

  it("and a narrower field does not split it", async () => {
    const workflow = { limits: [{ concurrency: 2, by: "tenant_id" }] };
    const { job, createMany, until } = await scenario({ workflow, handler: awaitCallback });
    await createMany(4, (index) => ({ run_at: `${5 + index}s`, tenant_id: "acme", user_id: `u${index}` }));
    await until(20 * SECOND);
    expect(job.arrivals()).toEqual([5, 6]);
  });
});

it("a newcomer does not take the place that a gate has just given to the head of its queue", async () => {
  const { job, create, until } = await scenario({ workflow: { limits: [{ rate: 1, per: "30s" }] } });
  for (const tenant_id of ["a", "b", "c"]) {
    await create({ tenant_id, cron: "0,30 * * * * *", catch_up: "all", start_at: isoAt(30 * SECOND) });
  }
  await until(6 * MINUTE);
  const tenants = job.requests.map(({ json }) => json.data.tenant_id);
  expect(tenants).toHaveLength(12);
  expect(tenants.slice(4)).toEqual(tenants.slice(1, -3));
  expect(job.requests.slice(1).map(lateness)).not.toContain(0);
});

describe("a schedule that is faster than its limit", () => {
  const workflow = { limits: [{ rate: 12, per: "1h" }] };

  it("gives up overdue occurrences, and its neighbour still gets every other turn", async () => {
    const { job, create, history, until } = await scenario({ workflow });
    const schedules = [await create({ cron: "* * * * *" }), await create({ cron: "30 * * * * *" })];
    await until(HOUR);

    expect(job.requests).toHaveLength(12);
    expect(Math.max(...job.requests.map(lateness))).toBeLessThanOrEqual(2 * MINUTE + SECOND);
    for (const { id } of schedules) {
      const rows = await history(id);
      const count = (status) => rows.filter((row) => row.status === status).length;
      expect(count("success")).toBeGreaterThanOrEqual(5);
      expect(count("pending")).toBeLessThanOrEqual(15);
      expect(count("success") + count("pending") + count("missed")).toBe(60);
      expect(rows.find(({ status }) => status === "missed").error).toContain('catch_up is "latest"');
    }
  });

  it("counts the wait of a snoozed run from the snooze's end, even where a newer run has waited longer", async () => {
    const handler = answer(200, { "tickless-status": "snoozed", "retry-after": "240" });
    const { ok, create, until } = await scenario({ workflow, handler });
    const metrics = () => ok("GET", "/schedules/metrics");
    await create({ run_at: "10s" });
    const newer = await create({ run_at: "1m" });
    await until(5 * MINUTE);
    expect(await metrics()).toMatchObject({ waiting: 2, longest_wait_secs: 240 });
    await ok("DELETE", `/schedules/${newer.id}`);
    expect(await metrics()).toMatchObject({ waiting: 1, longest_wait_secs: 50 });
  });

  it('sends every one under catch_up "all", and the metrics show how long the oldest has waited', async () => {
    const env = { TICKLESS_METRICS_TOKEN: "metrics-token-of-32-characters-x" };
    const { ok, job, create, statuses, until } = await scenario({ workflow, env });
    const { id } = await create({ cron: "* * * * *", catch_up: "all", max_runs: 4 });
    await until(10 * MINUTE);
    expect(await ok("GET", "/schedules/metrics")).toMatchObject({ waiting: 2, longest_wait_secs: 7 * 60 });
    const scraped = await ok("GET", "/metrics", undefined, { key: env.TICKLESS_METRICS_TOKEN });
    expect(scraped).toContain(`tickless_waiting_since_timestamp_seconds ${(START + 3 * MINUTE) / 1000}\n`);
    await until(20 * MINUTE);
    expect(await ok("GET", "/schedules/metrics")).toMatchObject({ waiting: 0, longest_wait_secs: null });
    expect(job.requests.map(lateness)).toEqual([0, 4 * MINUTE, 8 * MINUTE, 12 * MINUTE]);
    expect(await statuses(id)).toEqual(Array(4).fill("success"));
  });

  it("still makes max_runs runs, and its last however late", async () => {
    const { job, create, read, until } = await scenario({ workflow: { limits: [{ rate: 4, per: "1h" }] } });
    const { id } = await create({ cron: "* * * * *", max_runs: 3 });
    await until(40 * MINUTE);
    expect(job.requests).toHaveLength(3);
    expect((await read(id)).status).toBe("completed");
  });
});

describe("gates", () => {
  const workflow = { limits: [{ concurrency: 1, by: "user_id" }], execution_timeout_secs: DAY / SECOND };

  it("are deleted once the runs that waited at them are cancelled", async () => {
    const { world, ok, createMany, until } = await scenario({ workflow, handler: awaitCallback });
    const schedules = await createMany(6, (index) => ({ run_at: index < 3 ? "5s" : "8s", user_id: `u${index % 3}` }));
    await until(2 * MINUTE);
    expect(await world.sql("select from tickless.gates")).toHaveLength(3);
    for (const { id } of schedules.slice(3)) await ok("DELETE", `/schedules/${id}`);
    await until(4 * MINUTE);
    expect(await world.sql("select from tickless.gates")).toEqual([]);
  });

  it("that another release named differently let their queues go, and the limit still holds", async () => {
    const { world, job, createMany, callBack, until } = await scenario({ workflow, handler: awaitCallback });
    await createMany(3, { run_at: "5s", tenant_id: "acme", user_id: "1" });
    await until(10 * SECOND);
    const name = "'concurrency:user_id/' || md5('1')";
    await world.sql(`update tickless.executions set gate = ${name} where parked is not null`);
    await world.sql(`update tickless.gates set name = ${name}`);
    await callBack(job.requests[0], { status: "success" });
    await until(3 * MINUTE);
    expect(job.requests).toHaveLength(2);
  });
});
