import { describe, expect, it } from "vitest";
import { answerAfter } from "../faults/support.js";
import { answer, DAY, HOUR, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

const running = answer(202, { "tickless-status": "running" });
const tenants = (job) => job.requests.map(({ json }) => json.data.tenant_id).join("");
const queries = (world) => world.calls.filter(({ service }) => service === "postgres").length;
const limited = (limits, more = {}) => scenario({ workflow: { limits }, ...more });

describe("a rate", () => {
  it("spreads starts evenly, and what waits says so and spends no attempt", async () => {
    const { ok, job, createMany, until } = await limited([{ rate: 4, per: "1s" }]);
    await createMany(10, { run_at: "5s" });
    await until(5.5 * SECOND);
    const { executions } = await ok("GET", "/executions?status=pending");
    expect(executions).toHaveLength(6);
    for (const waiting of executions) expect(waiting).toMatchObject({ waiting_for: "rate_limit", attempts: [] });
    await until(20 * SECOND);
    expect(job.arrivals()).toEqual([5, 5.25, 5.5, 5.75, 6, 6.25, 6.5, 6.75, 7, 7.25]);
    expect(job.requests.map(({ json }) => json.data.attempt)).toEqual(Array(10).fill(1));
  });

  it("counts retries", async () => {
    const { job, createMany, until } = await limited([{ rate: 1, per: "10s" }], { handler: answer(500) });
    await createMany(2, { run_at: "5s", max_retries: 1, retry_delay_secs: 0 });
    await until(MINUTE);
    expect(job.arrivals()).toEqual([5, 15, 25, 35]);
  });

  it("holds for each value of its `by`, null being one, beside a rate for all", async () => {
    const { job, createMany, until } = await limited([
      { rate: 1, per: "10s", by: "user_id" },
      { rate: 1, per: "2s" },
    ]);
    await createMany(6, (index) => ({ run_at: "5s", user_id: [null, "a", "b"][index % 3] }));
    await until(MINUTE);
    expect(job.arrivals()).toEqual([5, 7, 9, 15, 17, 19]);
    expect(new Set(job.requests.slice(0, 3).map(({ json }) => json.data.user_id)).size).toBe(3);
  });

  it("leaves what waits unwritten, and Postgres asleep", async () => {
    const { world, job, createMany, until } = await limited([{ rate: 1, per: "1d" }]);
    await createMany(30, { run_at: "5s" });
    await until(3 * MINUTE);
    const versions = () => world.sql("select id, xmin::text from tickless.executions where parked = 'rate' order by 1");
    const [parked, before] = [await versions(), queries(world)];
    await until(0.9 * HOUR);
    expect(queries(world)).toBe(before);
    await until(DAY + MINUTE);
    expect(job.arrivals()).toEqual([5, 86_405]);
    expect(parked).toEqual(expect.arrayContaining(await versions()));
    expect(await versions()).toHaveLength(28);
  });

  it.each([
    ["raised", [{ rate: 1, per: "5s" }], [5, 21, 26]],
    ["removed", [], [5, 21, 21]],
    ["replaced by a concurrency", [{ concurrency: 1, by: "user_id" }], [5, 21, 21]],
  ])("lets its queue follow when it is %s", async (_edit, limits, arrivals) => {
    const { world, ok, job, createMany, until } = await limited([{ rate: 1, per: "1h" }]);
    await createMany(3, { run_at: "5s" });
    await until(20 * SECOND);
    await ok("PATCH", "/workflows/job", { limits });
    await until(MINUTE);
    expect(job.arrivals()).toEqual(arrivals);
    expect(await world.sql("select from tickless.gates where due_at is not null")).toEqual([]);
  });

  it("waits out a pause of the workflow, but for a manual run", async () => {
    const { ok, job, create, createMany, until } = await limited([{ rate: 1, per: "10s" }]);
    await createMany(2, { run_at: "5s" });
    const { id } = await create({ cron: "@yearly" });
    await until(6 * SECOND);
    await ok("POST", "/workflows/job/pause");
    await ok("POST", `/schedules/${id}/trigger`);
    await until(40 * SECOND);
    await ok("POST", "/workflows/job/resume");
    await until(MINUTE);
    expect(job.arrivals()).toEqual([5, 15, 41]);
    expect(job.requests[1].json.data.trigger).toBe("manual");
  });

  it("loses no start to an execution that expires in its queue", async () => {
    const { job, create, until } = await limited([{ rate: 1, per: "30s" }]);
    for (const fields of [{ priority: 2 }, { priority: 1, expires_after_secs: 5 }, {}]) {
      await create({ run_at: "5s", ...fields });
    }
    await until(MINUTE);
    expect(job.arrivals()).toEqual([5, 36]);
  });

  it("loses no start to an execution that is skipped", async () => {
    const { ok, job, create, until } = await limited([{ rate: 1, per: "1h" }]);
    const { id } = await create({ run_at: "5s", priority: 1 });
    await ok("POST", `/schedules/${id}/skip`);
    await create({ run_at: "5s" });
    await until(MINUTE);
    expect(job.arrivals()).toEqual([5]);
  });

  it("keeps its last start when another rate is added", async () => {
    const { ok, job, createMany, until } = await limited([{ rate: 1, per: "40s" }]);
    await createMany(2, { run_at: "5s" });
    await until(10 * SECOND);
    await ok("PATCH", "/workflows/job", {
      limits: [
        { rate: 10, per: "1s" },
        { rate: 1, per: "40s" },
      ],
    });
    await until(MINUTE);
    expect(job.arrivals()).toEqual([5, 45]);
  });

  it("lets no newcomer pass its queue just before it opens", async () => {
    const { world, job, create, until } = await limited([{ rate: 1, per: "10s" }]);
    world.intercept("postgres", (_call, proceed) => world.sleep(20).then(() => proceed()));
    for (const label of ["first", "second"]) await create({ run_at: isoAt(5 * SECOND), priority: 1, label });
    await create({ cron: "* * * * * *", label: "newcomer", start_at: isoAt(6 * SECOND) });
    await until(16 * SECOND);
    expect(job.requests.map(({ json }) => json.data.label).sort()).toEqual(["first", "second"]);
  });

  it("shares a queue with max_concurrency, which rests while a run is long and moves when runs are short", async () => {
    const workflow = { limits: [{ rate: 10, per: "1s" }], max_concurrency: 1 };
    const { world, job, createMany, until, callBack } = await scenario({ workflow, handler: running });
    await createMany(8, { run_at: "5s" });
    await until(3 * MINUTE);
    const before = queries(world);
    await until(6 * MINUTE);
    expect(queries(world)).toBe(before);
    job.respond(answer(200));
    await callBack(job.requests[0], { status: "success" });
    await until(7 * MINUTE);
    expect(job.arrivals().map(Math.floor)).toEqual([5, ...Array(7).fill(361)]);
  });

  it("holds, and drains, from the tick alone", async () => {
    const { world, job, createMany, until } = await limited([{ rate: 2, per: "1s" }]);
    for (const service of ["redis", "qstash"] as const) world.down(service);
    await createMany(6, { run_at: "5s" });
    await until(70 * SECOND);
    expect(job.arrivals()).toEqual([60, 60.5, 61, 61.5, 62, 62.5]);
  });

  it("hands back what a slow claim has made too late, rather than send it in a bunch", async () => {
    const { world, job, createMany, until } = await limited([{ rate: 10, per: "1s" }]);
    await createMany(20, { run_at: "5s" });
    const remove = world.intercept("postgres", async (call, proceed) => {
      const response = await proceed();
      if (call.body.includes("claim_due_executions")) await world.sleep(700).then(remove);
      return response;
    });
    await until(20 * SECOND);
    const times = job.requests.map(({ at }) => at);
    expect(times).toHaveLength(20);
    expect(
      Math.max(...times.map((at) => times.filter((other) => other >= at && other < at + 1000).length)),
    ).toBeLessThan(12);
  });
});

describe("a concurrency with a `by`", () => {
  const perTenant = [{ concurrency: 1, by: "tenant_id" }];

  it("holds for each value, beside max_concurrency", async () => {
    const { world, job, createMany, until } = await scenario({ workflow: { limits: perTenant, max_concurrency: 2 } });
    job.respond(answerAfter(world, 10 * SECOND));
    await createMany(6, (index) => ({ run_at: "5s", tenant_id: "aaaabc"[index] }));
    await until(2 * MINUTE);
    const starts = job.requests.map(({ at, json }) => ({ at, tenant: json.data.tenant_id }));
    expect(starts).toHaveLength(6);
    for (const { at } of starts) {
      const open = starts.filter((other) => other.at <= at && at < other.at + 10 * SECOND).map(({ tenant }) => tenant);
      expect(open.length).toBeLessThanOrEqual(2);
      expect(new Set(open).size).toBe(open.length);
    }
    expect(job.arrivals().at(-1)).toBeLessThan(50);
  });

  it.each([
    ["a callback", ({ callBack }, request) => callBack(request, { status: "success" })],
    ["a cancel", ({ ok }, { json }) => ok("POST", `/executions/${json.data.execution_id}/cancel`)],
    ["a hard delete", ({ ok }, { json }) => ok("DELETE", `/schedules/${json.data.schedule_id}/hard`)],
    [
      "a move to another tenant",
      ({ ok }, { json }) => ok("PATCH", `/schedules/${json.data.schedule_id}`, { tenant_id: "b" }),
    ],
    ["a higher limit", ({ ok }) => ok("PATCH", "/workflows/job", { limits: [{ concurrency: 2, by: "tenant_id" }] })],
  ])("has a place after %s", async (_name, free) => {
    const stage = await limited(perTenant, { handler: running });
    await stage.createMany(2, { run_at: "1s", tenant_id: "a" });
    await stage.until(10 * SECOND);
    await free(stage, stage.job.requests[0]);
    await stage.until(20 * SECOND);
    expect(stage.job.arrivals()).toEqual([1, 11]);
  });
});

it("frees a tenant's place when a run fails after its schedule has moved to another workflow", async () => {
  const stage = await limited([{ concurrency: 1, by: "tenant_id" }], { handler: running });
  await stage.addWorkflow("other");
  await stage.createMany(2, { run_at: "1s" });
  await stage.until(10 * SECOND);
  await stage.ok("PATCH", `/schedules/${stage.job.requests[0].json.data.schedule_id}`, { workflow_id: "other" });
  await stage.until(15 * SECOND);
  await stage.callBack(stage.job.requests[0], { status: "failed" });
  await stage.until(20 * SECOND);
  expect(stage.job.arrivals()).toEqual([1, 16]);
});

it("leaves a cap's queue where it is while its workflow is paused", async () => {
  const { world, ok, job, createMany, until, callBack } = await scenario({
    workflow: { max_concurrency: 1 },
    handler: running,
  });
  await createMany(5, { run_at: "1s" });
  await until(10 * SECOND);
  await ok("POST", "/workflows/job/pause");
  await callBack(job.requests[0], { status: "success" });
  await until(20 * SECOND);
  expect(await world.sql("select from tickless.executions where parked = 'capacity'")).toHaveLength(4);
  await ok("POST", "/workflows/job/resume");
  await until(30 * SECOND);
  expect(job.arrivals()).toEqual([1, 21]);
});

describe("tenants take turns", () => {
  it.each([
    ["a rate", { limits: [{ rate: 1, per: "1s" }] }],
    ["max_concurrency", { max_concurrency: 1 }],
    ["a concurrency", { limits: [{ concurrency: 1 }] }],
  ])("behind %s", async (_limit, workflow) => {
    const { world, job, createMany, until } = await scenario({ workflow });
    job.respond(answerAfter(world, 900));
    await createMany(12, { run_at: "5s", tenant_id: "a" });
    await createMany(6, (index) => ({ run_at: "6s", tenant_id: "bc"[index % 2] }));
    await until(MINUTE);
    // The six of the small tenants have gone by the twelfth, and the large one has had its turns between them.
    expect(tenants(job)).toMatch(/^[abc]{12}a{6}$/);
    expect(tenants(job)).not.toMatch(/[bc]{4}/);
  });

  it("in one claim, whoever came first, and only within a priority", async () => {
    const { job, createMany, until, outage } = await scenario({ host: "vercel" });
    await createMany(100, { run_at: "5s", tenant_id: "a" });
    await createMany(3, { run_at: "6s", tenant_id: "b" });
    await createMany(2, { run_at: "7s", tenant_id: "c", priority: 1 });
    await createMany(1, { run_at: "4s", tenant_id: "d", priority: -1 });
    const restore = outage();
    await until(10 * SECOND);
    restore();
    await until(61 * SECOND);
    expect(tenants(job)).toMatch(/^cc(ababab|bababa)a{97}d$/);
  });
});

describe("the ceiling on requests in flight", () => {
  it.each([
    ["holds a workflow with no limit", {}, [5, 5, 5, 15, 15]],
    ["yields to its own concurrency", { max_concurrency: 4 }, [5, 5, 5, 5, 15]],
  ])("%s", async (_name, workflow, arrivals) => {
    const { world, job, createMany, until } = await scenario({ workflow, env: { TICKLESS_MAX_IN_FLIGHT: "3" } });
    job.respond(answerAfter(world, 10 * SECOND));
    await createMany(5, { run_at: "5s" });
    await until(30 * SECOND);
    expect(job.arrivals().map(Math.floor)).toEqual(arrivals);
  });

  it("is twice as high for an origin, so one workflow leaves room for the others of its app", async () => {
    const { world, job, create, createMany, until } = await scenario({ env: { TICKLESS_MAX_IN_FLIGHT: "3" } });
    job.respond(world.never);
    await createMany(9, { run_at: "5s" });
    for (let index = 0; index < 5; index++)
      await create({ workflow_id: undefined, url: `${job.url}?${index}`, run_at: "6s" });
    await until(20 * SECOND);
    expect(job.arrivals()).toEqual([5, 5, 5, 6, 6, 6]);
  });
});

describe("a consumer's snooze", () => {
  const snooze = (retryAfter?) =>
    answer(200, { "tickless-status": "snoozed", ...(retryAfter && { "retry-after": retryAfter }) });

  it("puts the run off, spends no retry and records no error", async () => {
    const { job, create, until, history } = await scenario();
    job.respond(() => [snooze("20"), snooze("20"), answer(500), snooze("5"), answer(200)][job.requests.length - 1]());
    const { id } = await create({ run_at: "5s", max_retries: 1, retry_delay_secs: 0 });
    await until(10 * SECOND);
    expect(await history(id)).toMatchObject([{ status: "pending", error: null, attempts: [{ error: null }] }]);
    await until(MINUTE);
    expect(job.arrivals()).toEqual([5, 25, 45, 45, 50]);
    expect(await history(id)).toMatchObject([{ status: "success" }]);
  });

  it.each([undefined, "soon", "2592001"])("is an ordinary failure with the Retry-After %s", async (retryAfter) => {
    const { create, until, history } = await scenario({ handler: snooze(retryAfter) });
    const { id } = await create({ run_at: "5s", max_retries: 0 });
    await until(10 * SECOND);
    expect(await history(id)).toMatchObject([{ status: "failed", error: expect.stringContaining("Retry-After") }]);
  });

  it("can come by callback", async () => {
    const { job, create, until, callBack } = await scenario({ handler: running });
    await create({ run_at: "5s", max_retries: 0 });
    await until(10 * SECOND);
    expect((await callBack(job.requests[0], { status: "snoozed" })).body).toMatchObject({ field: "retry_after_secs" });
    for (const _ of ["once", "again"]) {
      expect((await callBack(job.requests[0], { status: "snoozed", retry_after_secs: 30 })).status).toBe(200);
    }
    await until(MINUTE);
    expect(job.arrivals()).toEqual([5, 40]);
  });

  it("keeps the last twenty on record", async () => {
    const { create, until, history } = await scenario({ handler: snooze("1") });
    const { id } = await create({ run_at: "1s" });
    await until(25 * SECOND);
    expect((await history(id))[0].attempts.map(({ attempt }) => attempt)).toEqual(
      Array.from({ length: 20 }, (_, index) => index + 6),
    );
  });
});
