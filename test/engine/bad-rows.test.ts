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

  it("with a next occurrence that Postgres refuses, and pauses", async () => {
    const { state, rows } = await beside(`insert into tickless.executions
        (schedule_id, workflow_id, trigger, priority, scheduled_for, ready_at, status, finished_at)
      values ($id, 'job', 'schedule', 0, '${isoAt(6 * SECOND)}', '${isoAt(0)}', 'success', '${isoAt(0)}')`);
    expect(state).toBe("paused");
    expect(rows[0]).toEqual({ status: "failed", error: expect.stringMatching(/paused.*could not be written/) });
  });
});
