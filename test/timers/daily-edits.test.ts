// An edit of a rule that fires at most daily neither doubles a date nor drops one without a record.
import { describe, expect, it } from "vitest";
import { setUp } from "../apps/support.js";
import { DAY, HOUR, isoAt, MINUTE, scenario } from "../support/scenario.js";

// The day is a Monday in March, when London's time is UTC.
const at = (hours: number) => isoAt(hours * HOUR);
const LONDON = { key: "daily", timezone: "Europe/London" };
const RULES = {
  cron: (hour) => ({ cron: `0 ${hour} * * *` }),
  frequency: (hour) => ({ frequency: "daily", run_at: `0${hour}:00` }),
  rrule: (hour) => ({ rrule: `FREQ=DAILY;BYHOUR=${hour};BYMINUTE=0;BYSECOND=0` }),
};
const INTERVAL = (hour) => ({ every: "1d", start_at: at(hour) });

/** Just before 08:00, a schedule is made with these fields. The clock then moves to just after. */
async function afterItsRun(fields) {
  const made = await scenario({ start: isoAt(8 * HOUR - MINUTE), ticks: false });
  await made.create({ ...LONDON, ...fields });
  await made.until(8.5 * HOUR);
  expect(made.job.requests).toHaveLength(1);
  return { ...made, patch: (body) => made.ok("PATCH", "/schedules/daily", body) };
}

describe("08:00 is changed to 09:00 at 08:30", () => {
  it.each(Object.entries({ ...RULES, INTERVAL }))("and next fires tomorrow, as a %s", async (_, rule) => {
    const { create, patch, ok } = await afterItsRun(rule(8));
    expect((await create({ ...LONDON, ...rule(9) })).next_run_at).toBe(at(33));
    expect((await create({ ...LONDON, ...rule(9) })).next_run_at).toBe(at(33));
    expect((await patch({ max_runs: 9 })).next_run_at).toBe(at(33));
    await patch({ paused: true });
    expect((await patch({ paused: false })).next_run_at).toBe(at(33));
    expect((await ok("GET", "/occurrences?limit=1")).occurrences[0].scheduled_for).toBe(at(33));
    expect((await ok("GET", "/export/schedules")).schedules[0].skips).toEqual([at(9)]);
  });

  it("also while it is paused, and through further edits and zones", async () => {
    const { patch } = await afterItsRun(RULES.cron(8));
    await patch({ paused: true, ...RULES.cron(9) });
    expect((await patch({ paused: false, cron: "0 10 * * MON,TUE" })).next_run_at).toBe(at(34));
    await patch({ timezone: "Pacific/Kiritimati" });
    expect((await patch({ timezone: "America/New_York", cron: "0 11 * * *" })).next_run_at).toBe(at(24 + 16));
  });

  it("but a rule that fires more often goes on today", async () => {
    const { patch } = await afterItsRun(RULES.cron(8));
    await patch(RULES.cron(9));
    expect((await patch({ cron: "0 9,17 * * *" })).next_run_at).toBe(at(9));
  });

  it("and earlier dates can still be backfilled", async () => {
    const { ok, patch } = await afterItsRun(RULES.cron(8));
    await patch(RULES.cron(9));
    expect((await ok("POST", "/schedules/daily/backfill", { from: isoAt(-2 * DAY), to: at(0) })).count).toBe(2);
  });
});

it("a sync and Mastra's route keep to one run a date, and a sync tells of a missed run", async () => {
  const { ok, create, declare, read, until } = await setUp({ start: isoAt(8 * HOUR - MINUTE), ticks: false });
  const entries = (sent, ahead) => [sent, ahead].map((hour, id) => ({ id: `e${id}`, ...RULES.cron(hour) }));
  await declare(entries(8, 10));
  await create({ ...LONDON, ...RULES.cron(8) });
  await until(8.5 * HOUR);
  expect((await declare(entries(9, 7))).warnings).toMatchObject([{ code: "occurrence_missed" }]);
  expect((await read("wf_report__e0")).next_run_at).toBe(at(33));
  expect((await declare(entries(9, 7))).updated).toEqual([]);
  expect((await ok("PATCH", "/api/schedules/daily", RULES.cron(9))).nextFireAt).toBe(Date.parse(at(33)));
});

it("an edit that races with the day's run does not add another", async () => {
  const { world, ok, create, job } = await scenario({ start: isoAt(8 * HOUR - 1000), ticks: false });
  await create({ ...LONDON, ...RULES.cron(8) });
  const restore = world.intercept("postgres", async ({ body }, proceed) => {
    if (!body.includes("write_schedules")) return proceed();
    restore();
    await world.sleep(2000);
    return proceed();
  });
  const edited = await world.run(ok("PATCH", "/schedules/daily", RULES.cron(9)));
  expect([job.requests.length, edited.next_run_at]).toEqual([1, at(33)]);
});

describe("an edit at 07:30 moves today's run into the past", () => {
  async function beforeItsRun(fields) {
    const made = await scenario({ start: at(6), ticks: false });
    await made.create({ ...LONDON, ...fields });
    await made.until(7.5 * HOUR);
    return { ...made, patch: (body) => made.ok("PATCH", "/schedules/daily", body) };
  }
  const MISSED = { next_run_at: at(31), warnings: [{ code: "occurrence_missed" }] };

  it.each(Object.entries(RULES))("by the zone or the time of a %s, and it is missed", async (_, rule) => {
    const { create, history, patch } = await beforeItsRun(rule(8));
    expect(await patch({ timezone: "Europe/Berlin" })).toMatchObject(MISSED);
    expect(await history("daily")).toMatchObject([{ status: "missed", scheduled_for: at(7) }]);
    // A missed run has not served its date.
    expect((await patch({ timezone: "Europe/London" })).next_run_at).toBe(at(8));
    expect(await create({ ...LONDON, ...rule(7) })).toMatchObject(MISSED);
    expect((await create({ ...LONDON, ...rule(7) })).warnings).toBeUndefined();
    expect(await history("daily")).toHaveLength(1);
  });

  it.each([
    ["skipped", "skip"],
    ["paused", "pause"],
  ])("but nothing is missed if it was %s", async (_, action) => {
    const { ok, history, patch } = await beforeItsRun(RULES.cron(8));
    await ok("POST", `/schedules/daily/${action}`);
    expect((await patch({ timezone: "Europe/Berlin" })).warnings).toBeUndefined();
    expect(await history("daily")).toEqual([]);
  });

  it.each([
    ["0 8,20 * * *", [{ scheduled_for: at(7), missed_count: 1 }]],
    ["*/10 8-17 * * *", [{ scheduled_for: at(7), missed_count: 4, missed_until: at(7.5) }]],
    ["0 9,20 * * *", []],
    ["0 * * * *", []],
  ])("by the zone of %s, which fires more often", async (cron, missed) => {
    const { history, patch } = await beforeItsRun({ cron });
    const { warnings = [] } = await patch({ timezone: "Europe/Berlin" });
    expect(warnings).toMatchObject(missed.map(() => ({ code: "occurrence_missed" })));
    expect((await history("daily")).filter(({ error }) => error?.includes("An edit"))).toMatchObject(missed);
  });

  it("but nothing is missed if today had no run", async () => {
    const { history, patch } = await beforeItsRun({ cron: "0 8 * * FRI" });
    expect((await patch({ cron: "0 7 * * MON" })).warnings).toBeUndefined();
    expect(await history("daily")).toEqual([]);
  });
});
