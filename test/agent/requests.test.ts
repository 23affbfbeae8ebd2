import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../support/scenario.js";
import { DOORS, errorOf, toolScenario } from "./support.js";

// It is Monday 1 March, 01:00 in Berlin.
describe.each(DOORS)("what users ask for is one call of %s", (door) => {
  async function chat(options = { ticks: false }) {
    const setting = await toolScenario(door, options);
    const call = await setting.tool();
    const act = (action, fields = {}) => call({ action, task_id: 1, ...fields });
    const create = (fields) => call({ action: "create_task", task_text: "Stretch", ...fields });
    return { ...setting, call, act, create };
  }
  const runsOf = ({ task }) =>
    [task.next_run, ...(task.later_runs ?? [])].map((time) => time.slice(0, 20).replace("2027-", ""));

  test.each([
    ["tomorrow 9am", "Tue 03-02 09:00"],
    ["Tomorrow at 17:30", "Tue 03-02 17:30"],
    ["today, 5 p.m.", "Mon 03-01 17:00"],
    ["on Friday at 08:15", "Fri 03-05 08:15"],
    ["next Mon. 9:00", "Mon 03-08 09:00"],
  ])("remind me %s", async (run_at, expected) => {
    const { create } = await chat();
    expect(runsOf(await create({ run_at }))).toEqual([expected]);
  });

  test("snooze that ten minutes, of a daily task and of a one-off that has fired", async () => {
    const { create, act, until, job } = await chat({ ticks: true });
    await create({ frequency: "daily", run_at: "01:01" });
    await create({ run_at: "30s" });
    await until(2 * MINUTE);
    expect(await errorOf(act("update_task", { run_at: "10m" }))).toContain("use snooze_task");
    expect(runsOf(await act("snooze_task", { run_at: "10m" }))).toEqual([
      "Mon 03-01 01:12",
      "Tue 03-02 01:01",
      "Wed 03-03 01:01",
    ]);
    expect(runsOf(await act("snooze_task", { task_id: 2, run_at: "01:05" }))).toEqual(["Mon 03-01 01:05"]);
    await until(13 * MINUTE);
    expect(job.arrivals()).toEqual([30, 60, 300, 720]);
  });

  test("every other Friday at 5, the first Monday, daily for a week, weekdays except holidays", async () => {
    const { create, ok, call } = await chat();
    const fortnightly = await create({
      rrule: "FREQ=WEEKLY;INTERVAL=2;BYDAY=FR",
      run_at: "17:00",
      frequency: "weekly",
    });
    expect(runsOf(fortnightly)).toEqual(["Fri 03-05 17:00", "Fri 03-19 17:00", "Fri 04-02 17:00"]);
    await expect(create({ custom_cron: "0 17 * * FRI/2" })).rejects.toThrow(/rrule such as FREQ=WEEKLY;INTERVAL=2/);
    expect(runsOf(await create({ custom_cron: "0 9 * * MON#1" }))).toEqual([
      "Mon 03-01 09:00",
      "Mon 04-05 09:00",
      "Mon 05-03 09:00",
    ]);
    for (const end of [{ max_runs: 7 }, { end_at: "7d" }, { end_at: "2027-03-07" }]) {
      const { task } = await create({ frequency: "daily", run_at: "08:00", ...end });
      expect((await call({ action: "agenda", task_id: task.task_id, end_at: "30d" })).runs).toHaveLength(7);
    }
    await ok("PUT", "/calendars/berlin", { holidays: ["2027-03-02"] });
    const weekdays = { custom_cron: "0 8 * * MON-FRI" };
    expect(await errorOf(create({ ...weekdays, calendar_id: "holidays" }))).toMatch(
      /^calendar_id: .*Use one of "berlin"/,
    );
    const exceptHolidays = await create({ ...weekdays, calendar_id: "berlin" });
    expect(runsOf(exceptHolidays)).toEqual(["Mon 03-01 08:00", "Wed 03-03 08:00", "Thu 03-04 08:00"]);
    const everyWeekday = await call({
      action: "update_task",
      task_id: exceptHolidays.task.task_id,
      calendar_id: "none",
    });
    expect(runsOf(everyWeekday)).toContain("Tue 03-02 08:00");
  });

  test("move that to 9 keeps the days", async () => {
    const { create, act, until } = await chat();
    const fortnightly = ["Fri 03-12 09:00", "Fri 03-26 09:00", "Fri 04-09 09:00"];
    const rrule = "FREQ=WEEKLY;INTERVAL=2;BYDAY=FR";
    const cases = [
      [{ run_at: "2027-03-15 08:00" }, ["Mon 03-15 09:00"]],
      [{ custom_cron: "30 8 * * THU,FRI" }, ["Thu 03-04 09:00", "Fri 03-05 09:00", "Thu 03-11 09:00"]],
      [{ rrule: `${rrule};BYHOUR=17` }, ["Fri 03-05 09:00", "Fri 03-19 09:00", "Fri 04-02 09:00"]],
      [{ rrule, run_at: "2027-03-12 17:00" }, fortnightly],
      [{ rrule: `DTSTART;TZID=W. Europe Standard Time:20270312T170000\nRRULE:${rrule}` }, fortnightly],
      [{ every: "3d", run_at: "2027-03-05 17:00" }, ["Fri 03-05 09:00", "Mon 03-08 09:00", "Thu 03-11 09:00"]],
    ];
    for (const [fields] of cases) await create(fields);
    await until(MINUTE);
    for (const [index, [, runs]] of cases.entries()) {
      expect(runsOf(await act("update_task", { task_id: index + 1, run_at: "9am" }))).toEqual(runs);
    }
    expect(runsOf(await act("update_task", { task_id: 4, frequency: "once", run_at: "10:00" }))).toEqual([
      "Mon 03-01 10:00",
    ]);
  });

  test("skip tomorrow's, and what do I have this week", async () => {
    const { create, act, call, tool } = await chat();
    await create({ custom_cron: "0 8 * * MON-THU" });
    await create({ run_at: "2027-03-04 07:00", task_text: "Dentist" });
    await create({ run_at: "8d", task_text: "Later" });
    expect((await act("skip_next", { run_at: "tomorrow" })).task.skips).toEqual(["2027-03-02"]);
    expect(runsOf(await act("skip_next"))).toEqual(["Wed 03-03 08:00", "Thu 03-04 08:00", "Mon 03-08 08:00"]);
    expect(await errorOf(act("skip_next", { run_at: "2027-03-06" }))).toMatch(/^run_at: 2027-03-06 has no occurrence/);
    expect((await call({ action: "agenda" })).runs).toEqual([
      { at: "Wed 2027-03-03 08:00:00 (Europe/Berlin)", task_id: 1, label: "Stretch" },
      { at: "Thu 2027-03-04 07:00:00 (Europe/Berlin)", task_id: 2, label: "Dentist" },
      { at: "Thu 2027-03-04 08:00:00 (Europe/Berlin)", task_id: 1, label: "Stretch" },
    ]);

    const stranger = await tool({ workflow_id: "job", user_id: "eve" });
    expect((await stranger({ action: "agenda" })).runs).toEqual([]);
    for (const action of ["skip_next", "snooze_task"]) {
      expect(await errorOf(stranger({ action, task_id: 1, run_at: "1d" }))).toMatch(/^task_id: there is no task 1/);
    }
  });

  test("a create that is sent twice makes one task, unless a minute has passed or the first is gone", async () => {
    const { create, act, until } = await chat();
    const idOfCreate = async () => (await create({ run_at: "1h" })).task.task_id;
    const first = await idOfCreate();
    await until(30 * SECOND);
    expect(await idOfCreate()).toBe(first);
    await act("cancel_task");
    const second = await idOfCreate();
    await act("delete_task", { task_id: second });
    const third = await idOfCreate();
    expect(await idOfCreate()).toBe(third);
    await until(2 * MINUTE);
    expect(new Set([first, second, third, await idOfCreate()]).size).toBe(4);
  });

  test("content that is only in the label draws a warning, and the text null is no content", async () => {
    const { create, act } = await chat();
    const { warnings, message } = await create({ run_at: "1h", task_text: "null", label: "Call Ann about the lease" });
    expect(warnings).toMatchObject([{ code: "content_in_label" }]);
    expect(message).toContain("update it with task_text");
    await act("update_task", { task_text: "Call Ann" });
    expect((await act("update_task", { task_text: "null", run_at: "2h" })).task.task_text).toBe("Call Ann");
  });
});
