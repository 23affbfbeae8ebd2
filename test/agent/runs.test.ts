// The tool's actions on one run, and on several tasks. It is Monday 1 March, 01:00 in Berlin.
import { describe, expect, test } from "vitest";
import { DOORS, errorOf, toolScenario } from "./support.js";

describe.each(DOORS)("through %s", (door) => {
  async function withTasks(...tasks) {
    const setting = await toolScenario(door);
    for (const task of tasks) await setting.create({ cron: "0 9 * * *", timezone: "Europe/Berlin", ...task });
    const call = await setting.tool();
    const agenda = async (end_at) => (await call({ action: "agenda", end_at })).runs.map(({ at }) => at.slice(0, 20));
    return { ...setting, call, agenda };
  }

  test("move_run moves one run, and the agenda ends on a weekday", async () => {
    const { call, agenda } = await withTasks({});
    const move = (fields) => call({ action: "move_run", task_id: 1, ...fields });
    await move({ run_at: "2h" });
    await move({ which_run: "tomorrow", run_at: "14:30" });
    const { task } = await move({ which_run: "Wednesday", run_at: "-1h" });
    expect(await agenda("thursday")).toEqual([
      "Mon 2027-03-01 11:00",
      "Tue 2027-03-02 14:30",
      "Wed 2027-03-03 08:00",
      "Thu 2027-03-04 09:00",
    ]);
    expect(task.moves[0]).toMatch(/^Mon 2027-03-01 09:00.* to Mon 2027-03-01 11:00/);
    expect(await agenda("Mon")).toHaveLength(1);
    expect(await agenda("next Monday")).toHaveLength(8);
    expect(await errorOf(move({ run_at: "00:30" }))).toMatch(/^run_at: .*in the past/);
    expect(await errorOf(move({ which_run: "2027-03-04 10:00", run_at: "1h" }))).toMatch(
      /^which_run: .*not an occurrence/,
    );
  });

  test("move_run reads times on the tool's clock, whatever the task's", async () => {
    const { call } = await withTasks({ cron: "0 20 * * 1", timezone: "America/New_York" });
    const { task } = await call({ action: "move_run", task_id: 1, which_run: "Tuesday", run_at: "Friday" });
    expect(task.next_run).toMatch(/^Fri 2027-03-05 02:00:00 \(Europe\/Berlin\)/);
  });

  test("skip_next and undo_skip take the run that which_run names, and no other", async () => {
    const { call, agenda } = await withTasks({});
    const on = (action, which_run) => call({ action, task_id: 1, which_run });
    await on("skip_next", "tuesday");
    await on("skip_next", "wednesday");
    await on("undo_skip", "tuesday");
    expect(await agenda("wednesday")).toEqual(["Mon 2027-03-01 09:00", "Tue 2027-03-02 09:00"]);
    expect(await errorOf(on("skip_next", "soon"))).toMatch(/^which_run: /);
  });

  test("undo_skip brings a run back, and says when there is none to bring back", async () => {
    const { call } = await withTasks({});
    await call({ action: "skip_next", task_id: 1 });
    await call({ action: "skip_next", task_id: 1, run_at: "tomorrow" });
    const undo = (run_at) => call({ action: "undo_skip", task_id: 1, run_at });
    expect(await errorOf(undo("Friday"))).toContain("not skipped");
    expect((await undo("tomorrow")).task.skips).toEqual(["2027-03-01"]);
    expect((await undo(null)).task.next_run).toMatch(/^Mon 2027-03-01 09:00/);
  });

  test("several tasks are paused or cancelled in one call, and a wrong id changes none", async () => {
    const { call, ok, addWorkflow, create } = await withTasks({}, {}, {});
    await addWorkflow("other");
    await create({ workflow_id: "other", cron: "@daily" });
    const statuses = async () => (await ok("GET", "/schedules")).schedules.map(({ status }) => status).reverse();
    expect(await errorOf(call({ action: "cancel_task", task_ids: [1, 4] }))).toContain("there is no task 4");
    expect((await call({ action: "cancel_task", task_ids: "1" })).tasks).toHaveLength(1);
    const { message } = await call({ action: "pause_task", task_ids: "1, 2", task_id: 3 });
    expect(message).toMatch(/^Paused 2 of 3 tasks: 2, 3\. Task 1 failed: The task is cancelled/);
    expect(await statuses()).toEqual(["cancelled", "paused", "paused", "pending"]);
  });
});
