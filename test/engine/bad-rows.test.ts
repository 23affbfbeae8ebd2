import { describe, expect, it } from "vitest";
import { isoAt, MINUTE, moveToUnknownZone, SECOND, scenario } from "../support/scenario.js";

describe("a bad row harms only itself", () => {
  async function beside(spoil: string) {
    const stage = await scenario();
    const other = await stage.addWorkflow("other");
    await stage.create({ workflow_id: "other", cron: "* * * * * *", end_at: isoAt(6 * SECOND) });
    const { id } = await stage.create({ cron: "*/3 * * * * *", max_retries: 0, end_at: isoAt(MINUTE) });
    await stage.world.sql(spoil.replaceAll("$id", id));
    await stage.until(10 * SECOND);
    expect(other.arrivals()).toEqual([1, 2, 3, 4, 5, 6]);
    expect(await stage.world.sql("select id from tickless.executions where claim_token is not null")).toEqual([]);
    const [{ state }] = await stage.world.sql("select state from tickless.schedules where id = $1", [id]);
    const rows = await stage.world.sql(
      "select status, error from tickless.executions where schedule_id = $1 order by scheduled_for",
      [id],
    );
    return { ...stage, id, state, rows };
  }

  it.each(['{"kind": "later"}', "null", '{"kind": "cron"}'])("with the calendar %s, and pauses", async (calendar) => {
    const { job, state, rows } = await beside(`update tickless.schedules set calendar = '${calendar}' where id = $id`);
    expect(job.requests).toEqual([]);
    expect(state).toBe("paused");
    expect(rows).toEqual([{ status: "failed", error: expect.stringMatching(/paused.*timing cannot be read/) }]);
  });

  it("with a zone that this runtime does not know, and pauses", async () => {
    const { state, rows } = await beside(moveToUnknownZone("$id"));
    expect(state).toBe("paused");
    expect(rows).toEqual([{ status: "failed", error: expect.stringMatching(/paused.*Mars\/Olympus/) }]);
  });

  it("with content that is not JSON, and goes on", async () => {
    const { state, rows } = await beside(`with w as (update tickless.workflows set body = 'params' where id = 'job')
      update tickless.schedules set content = '{' where id = $id`);
    expect(state).toBe("active");
    expect(rows.slice(0, 3)).toEqual(Array(3).fill({ status: "failed", error: expect.stringMatching(/^Not sent/) }));
  });

  const takeSixthSecond = (ids: string) => `insert into tickless.executions
      (schedule_id, workflow_id, trigger, priority, scheduled_for, ready_at, status, finished_at)
    select id, 'job', 'schedule', 0, '${isoAt(6 * SECOND)}', '${isoAt(0)}', 'success', '${isoAt(0)}'
    from tickless.schedules where id in (${ids})`;

  it("with a next occurrence that Postgres refuses, and pauses", async () => {
    const { id, read, rows } = await beside(takeSixthSecond("$id"));
    const pause_reason = expect.stringMatching(/next occurrence could not be written/);
    expect(await read(id)).toMatchObject({ status: "paused", pause_reason });
    expect(rows[0]).toEqual({ status: "success", error: null });
  });

  it("with an outcome that Postgres refuses, and goes on", async () => {
    const { world, create, history, until } = await scenario();
    const { id } = await create({ cron: "3,6 0 * * * *" });
    const restore = world.intercept("postgres", ({ body }, proceed) =>
      proceed({ body: body.replaceAll('"published', '"no such status') }),
    );
    await until(5 * SECOND);
    restore();
    await until(10 * SECOND);
    const rows = await history(id);
    expect(rows.map(({ status }) => status).sort()).toEqual(["failed", "success"]);
    expect(rows.find(({ status }) => status === "failed").error).toMatch(/outcome \(success\) could not be recorded/);
    expect(world.logs.filter(({ event }) => event === "outcome_refused")).toHaveLength(1);
  });

  it("in a batch on the free plan, which has few subrequests for finding it", async () => {
    const { world, job, createMany, until } = await scenario({ env: { TICKLESS_PLAN: "free" } });
    const schedules = await createMany(20, { cron: "3,6 0 * * * *" });
    await world.sql(takeSixthSecond([2, 9, 17].map((index) => schedules[index].id).join()));
    await until(2 * MINUTE);
    expect(job.arrivals()).toEqual([...Array(20).fill(3), ...Array(17).fill(6)]);
  });
});
