import { describe, expect, it, onTestFinished, vi } from "vitest";
import { connectTo } from "../races/connections.js";
import { answer, DAY, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";
import { hasRealPostgres } from "../support/world.js";

const ONE_OFF = { workflow_id: "job", run_at: "10s" };

async function stage(options = {}) {
  const stage = await scenario({ ticks: false, ...options });
  return {
    ...stage,
    post: (path: string, body?: object, name = "k", options = {}) =>
      stage.world.api("POST", path, body, { ...options, headers: { "idempotency-key": name, ...options.headers } }),
    count: async (table: string) => (await stage.world.sql(`select from tickless.${table}`)).length,
  };
}

describe("an Idempotency-Key", () => {
  it("answers a repeat with the first schedule as it now stands, for a day", async () => {
    const { job, post, until } = await stage();
    const body = { workflow_id: "job", run_at: isoAt(10 * SECOND) };
    expect(await post("/schedules", body)).toMatchObject({ status: 201, body: { id: 1, status: "pending" } });
    await until(DAY - SECOND);
    const reordered = { run_at: body.run_at, workflow_id: "job" };
    expect(await post("/schedules", reordered)).toMatchObject({ status: 201, body: { id: 1, status: "completed" } });
    expect((await post("/schedules", ONE_OFF)).body).toMatchObject({ status: 409, field: "Idempotency-Key" });
    expect((await post("/schedules/1/trigger")).status).toBe(409);
    await until(DAY);
    expect(await post("/schedules", ONE_OFF)).toMatchObject({ status: 201, body: { status: "pending" } });
    expect(job.requests).toHaveLength(1);
  });

  it("holds for one API key, for Idempotency-Secs, and not after a refusal", async () => {
    const { ok, post, count, until } = await stage();
    const { key } = await ok("POST", "/keys", { name: "app", permissions: ["schedules:write"] });
    expect((await post("/schedules", { run_at: "10s" })).status).toBe(400);
    const brief = { key, headers: { "idempotency-secs": "60" } };
    for (const options of [{}, {}, brief, brief])
      expect((await post("/schedules", ONE_OFF, "k", options)).status).toBe(201);
    expect(await count("schedules")).toBe(2);
    await until(MINUTE);
    await post("/schedules", ONE_OFF, "k", brief);
    expect(await count("schedules")).toBe(3);
  });

  it("does not undo a later edit, also if the first request changed nothing", async () => {
    const { ok, create, post } = await stage();
    const body = { ...ONE_OFF, key: "doc", timezone: "UTC", params: 1 };
    await create(body);
    await post("/schedules", body);
    await ok("PATCH", "/schedules/doc", { params: 2 });
    expect(await post("/schedules", body)).toMatchObject({ status: 200, body: { params: 2 } });
  });

  it("keeps a batch's order, and makes nothing again that has been deleted", async () => {
    const { ok, create, post, count } = await stage();
    await create({ run_at: "1h", key: "old" });
    const batch = { schedules: [{ ...ONE_OFF, key: "z" }, { ...ONE_OFF, key: "old" }, ONE_OFF] };
    const repeat = async () => (await post("/schedules/batch", batch)).body;
    expect((await repeat()).schedules.map(({ id }) => id)).toEqual([2, 1, 3]);
    expect((await repeat()).schedules.map(({ id }) => id)).toEqual([2, 1, 3]);
    await ok("DELETE", "/schedules/2/hard");
    expect((await repeat()).schedules).toMatchObject([{ id: 1, warnings: [{ code: "left_out" }] }, { id: 3 }]);
    for (const id of [1, 3]) await ok("DELETE", `/schedules/${id}/hard`);
    expect([(await repeat()).status, await count("schedules")]).toEqual([404, 0]);
  });

  it("covers whatever else starts or changes something", async () => {
    const { world, ok, job, create, post, history } = await stage({ handler: answer(410) });
    await create({ cron: "0 0 * * *" });
    const idsOf = ({ status, body }) => [
      status,
      body.id,
      body.count,
      body.secret,
      body.executions?.map(({ id }) => id),
    ];
    async function twice(path: string, body?: object) {
      const first = await post(path, body, path);
      await world.advance(5 * SECOND);
      const before = [job.requests.length, await ok("GET", "/schedules/1")];
      expect(first.status, path).toBeLessThan(300);
      expect(idsOf(await post(path, body, path)), path).toEqual(idsOf(first));
      await world.advance(5 * SECOND);
      expect([job.requests.length, await ok("GET", "/schedules/1")], path).toEqual(before);
    }
    await twice("/schedules/1/trigger");
    await twice("/schedules/1/backfill", { from: isoAt(-2 * DAY), to: isoAt(-DAY) });
    await twice(`/executions/${(await history(1))[0].id}/retry`);
    await twice("/executions/retry", { filter: { schedule_id: 1 } });
    await twice("/schedules/1/skip");
    await twice("/schedules/1/snooze", { until: "1h" });
    await twice("/schedules/bulk", { action: "pause", filter: { workflow_id: "job" } });
    await twice("/workflows/job/secret/rotate");
    expect(job.requests).toHaveLength(7);
  });

  it("makes one schedule, on time, if the first request dies right after its commit", async () => {
    const { world, job, post, until } = await stage();
    const restore = world.intercept("postgres", async (call, proceed) => {
      const response = await proceed();
      if (call.body.includes("write_schedules")) call.invocation.kill();
      return response;
    });
    await expect(post("/schedules", ONE_OFF)).rejects.toThrow("killed");
    restore();
    expect(await post("/schedules", ONE_OFF)).toMatchObject({ status: 201, body: { id: 1 } });
    await until(MINUTE);
    expect(job.arrivals()).toEqual([10]);
  });

  it.runIf(hasRealPostgres)("lets one of several racing requests through", async () => {
    const { world, post, count } = await stage();
    const [gate, watcher] = [await connectTo(world), await connectTo(world)];
    onTestFinished(() => Promise.all([gate.close(), watcher.close()]).then(() => {}));
    await gate.begin();
    await gate.query("lock table tickless.idempotency_keys");
    const racing = Promise.all([1, 2, 3, 4].map(() => post("/schedules", ONE_OFF)));
    const waiting = "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    await vi.waitFor(async () => expect((await watcher.query(waiting)).rowCount).toBe(4), 60_000);
    await gate.commit();
    const answers = (await racing).map(({ status, body }) => [status, body.id]);
    expect(answers).toEqual(Array(4).fill([201, answers[0][1]]));
    expect([await count("schedules"), await count("executions")]).toEqual([1, 1]);
  });
});
