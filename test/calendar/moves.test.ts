// Skips, moves and their undoing, as a caller sees them. The clock starts on Monday 1 March 2027, at midnight UTC.
import { describe, expect, it } from "vitest";
import { DAY, HOUR, isoAt, MINUTE, SECOND, START, scenario } from "../support/scenario.js";

/** An offset from the start: `at(2, 9)` is 3 March at 09:00. */
const at = (days, hours = 0) => days * DAY + hours * HOUR;
const date = (days) => isoAt(at(days)).slice(0, 10);
// Rare ticks keep days of virtual time cheap.
const RARE_TICKS = {
  TICKLESS_TICK_INTERVAL_SECS: "3600",
  TICKLESS_WARM_WINDOW_SECS: "7200",
  TICKLESS_IDLE_SWEEP_SECS: "86400",
};
const DAILY = { cron: "0 9 * * *" };
const PAYROLL = { cron: "0 9 5 * *", calendar_id: "office", on_day_off: "previous" };

async function scheduled(fields, holidays = []) {
  const made = await scenario({ env: RARE_TICKS });
  const { ok, world, job } = made;
  const setHolidays = (...days) => ok("PUT", "/calendars/office", { holidays: days.map(date) });
  if (fields.calendar_id) await setHolidays(...holidays);
  await made.create({ key: "k", ...fields });
  return {
    ...made,
    setHolidays,
    post: (verb, body = {}) => ok("POST", `/schedules/k/${verb}`, body),
    undo: (verb, time?) => ok("DELETE", `/schedules/k/${verb}${time ? `?at=${time}` : ""}`),
    edit: (body) => ok("PATCH", "/schedules/k", body),
    refusal: async (method, verb, body?) => (await world.api(method, `/schedules/k/${verb}`, body)).body,
    sent: () => job.requests.map((request) => request.at - START),
    async agenda(days) {
      const { occurrences } = await ok("GET", `/occurrences?to=${isoAt(at(days))}`);
      return occurrences.map(({ scheduled_for }) => Date.parse(scheduled_for) - START);
    },
  };
}

describe("a holiday that is withdrawn during a pause", () => {
  it("does not send the run again that went out early for it", async () => {
    const { post, setHolidays, until, sent } = await scheduled(PAYROLL, [4]);
    await until(at(3, 12));
    await post("pause");
    await post("pause", { reason: "Once more" });
    await setHolidays();
    expect(await post("resume")).toMatchObject({ next_run_at: isoAt(at(35, 9)) });
    await until(at(5));
    expect(sent()).toEqual([at(3, 9)]);
  });

  it("does not take an earlier timing's run for the coming one", async () => {
    const { post, edit, setHolidays, until, sent } = await scheduled({ ...PAYROLL, cron: "0 9 4 * *" }, [10]);
    await until(at(3, 12));
    await post("pause");
    await edit({ cron: "0 9 5 * *" });
    await setHolidays();
    await post("resume");
    await until(at(5));
    expect(sent()).toEqual([at(3, 9), at(4, 9)]);
  });
});

describe("a skip", () => {
  it("can be taken back", async () => {
    const { post, undo, until, sent, ok } = await scheduled(DAILY);
    await post("skip");
    await post("skip", { at: date(1) });
    expect(await undo("skip", isoAt(at(1, 9)))).toMatchObject({ skips: [date(0)], next_run_at: isoAt(at(1, 9)) });
    expect(await undo("skip")).toMatchObject({ skips: [], next_run_at: isoAt(at(0, 9)) });
    await until(at(0, 10));
    expect(sent()).toEqual([at(0, 9)]);
    expect((await ok("GET", "/events?schedule_id=1")).events[0].action).toBe("unskip");
  });

  it("cannot be taken back once its run is over, or for one run of a skipped day", async () => {
    const { post, refusal, until, undo } = await scheduled({ cron: "0 * * * *" });
    await post("skip");
    await post("skip", { at: date(1) });
    await until(at(0, 1.5));
    expect((await refusal("DELETE", `skip?at=${isoAt(at(0, 1))}`)).detail).toContain("not an occurrence ahead");
    expect((await refusal("DELETE", `skip?at=${isoAt(at(1, 5))}`)).detail).toContain("skipped as a whole");
    expect((await refusal("DELETE", "skip?at=")).status).toBe(400);
    expect((await undo("skip", date(1))).skips).toEqual([]);
  });

  it.each(["this release", "release 2"])("stored by %s stays when its day becomes a holiday", async (release) => {
    const { post, world, setHolidays, read, until, sent, history } = await scheduled(PAYROLL);
    if (release === "release 2") await world.sql(`update tickless.schedules set skips = '["${date(4)}"]'`);
    else await post("skip", { at: date(4) });
    await setHolidays(4);
    expect(await read("k")).toMatchObject({ skips: [date(3)], next_run_at: "2027-04-05T09:00:00.000Z" });
    await until(at(5));
    expect(sent()).toEqual([]);
    expect(await history("k")).toMatchObject([{ status: "skipped", scheduled_for: isoAt(at(3, 9)) }]);
  });

  it("made on a shifted occurrence follows it back when the holiday is withdrawn", async () => {
    const { post, setHolidays, read } = await scheduled(PAYROLL, [4]);
    expect((await post("skip")).skips).toEqual([date(3)]);
    await setHolidays();
    expect((await read("k")).skips).toEqual([date(4)]);
  });

  it("of the last working day follows it to the day before, and is listed for release 2", async () => {
    const { post, setHolidays, read, world } = await scheduled({ cron: "0 17 LW * *", calendar_id: "office" });
    await post("skip");
    expect(await world.sql("select skips from tickless.schedules")).toEqual([{ skips: [date(30)] }]);
    await setHolidays(30);
    expect(await read("k")).toMatchObject({ skips: [date(29)], next_run_at: "2027-04-30T17:00:00.000Z" });
  });

  it("does not take the run that a holiday rolls onto its day", async () => {
    const { post, setHolidays, agenda } = await scheduled({ ...PAYROLL, cron: "0 9 * * 2,3" });
    await post("skip");
    await setHolidays(2);
    expect(await agenda(5)).toEqual([at(1, 9)]);
  });

  it.each([
    ["the weekday", { cron: "0 9 * * 2" }, { cron: "0 9 * * 6" }, date(5)],
    ["the day of the month", { cron: "0 9 2 * *" }, { cron: "0 9 25 * *" }, date(24)],
    ["the minute", { cron: "0 9,17 * * *" }, { cron: "30 9,17 * * *" }, isoAt(at(0, 9.5))],
    ["the zone", { cron: "0 9,17 * * *" }, { timezone: "America/New_York" }, isoAt(at(0, 14))],
    ["a weekly rule into a monthly one", { cron: "0 9 * * 2" }, { cron: "0 9 4 * *" }, undefined],
    ["a one-off's time", { run_at: "1h" }, { run_at: "2h" }, undefined],
  ])("after an edit of %s is where its occurrence went", async (_, fields, change, skip) => {
    const { post, edit } = await scheduled(fields);
    await post("skip");
    expect((await edit(change)).skips).toEqual(skip ? [skip] : []);
  });
});

describe("a payroll that a holiday brought forward, and that has been sent", () => {
  // Both rules name Friday 5 March, which is a holiday, so the run goes out on Thursday.
  const LAST_OF_WEEK = { rrule: "FREQ=WEEKLY;BYSETPOS=-1;BYHOUR=9", calendar_id: "office" };
  const NEAREST = { cron: "0 9 5W * *", calendar_id: "office" };

  it.each([
    [PAYROLL, true, [{ cron: "0 10 5 * *" }, { cron: "0 11 5 * *" }]],
    [PAYROLL, true, [{ calendar_id: null, on_day_off: null }]],
    [PAYROLL, false, [{ on_day_off: "next" }]],
    [PAYROLL, false, [{ calendar_id: null, on_day_off: null }, { cron: "0 10 5 * *" }]],
    [NEAREST, true, [{ timezone: "America/New_York" }]],
    [NEAREST, false, [{ calendar_id: "other" }]],
    [NEAREST, false, [{ calendar_id: null }]],
    [LAST_OF_WEEK, true, [{ rrule: "FREQ=WEEKLY;BYSETPOS=-1;BYHOUR=10" }]],
    [LAST_OF_WEEK, false, [{ calendar_id: "other" }]],
  ])("is not sent again: %j, holiday withdrawn %s, edits %j", async (fields, isWithdrawn, edits) => {
    const { ok, edit, setHolidays, until, sent, read } = await scheduled(fields, [4]);
    await ok("PUT", "/calendars/other", {});
    await until(at(3, 12));
    if (isWithdrawn) await setHolidays();
    for (const body of edits) await edit(body);
    await until(at(8));
    expect(sent()).toEqual([at(3, 9)]);
    expect((await read("k")).next_run_at.slice(0, 10)).toBe("rrule" in fields ? "2027-03-12" : "2027-04-05");
  });

  it("takes no run from a daily schedule that is given another calendar", async () => {
    const { ok, edit, until, agenda } = await scheduled({ ...DAILY, calendar_id: "office" }, [1]);
    await ok("PUT", "/calendars/other", {});
    await until(at(0, 12));
    await edit({ calendar_id: "other", cron: "0 13 * * *" });
    expect(await agenda(3)).toEqual([at(1, 13), at(2, 13)]);
  });
});

describe("a last run that a holiday has dropped", () => {
  it.each([{ run_at: isoAt(at(2, 9)) }, { cron: "0 9 3 * *", end_at: date(9) }])(
    "is not shown as coming until the holiday is withdrawn: %j",
    async (fields) => {
      const { setHolidays, read, agenda, ok } = await scheduled({ ...fields, calendar_id: "office" });
      expect((await setHolidays(2)).dropped_runs).toBe(1);
      expect([(await read("k")).next_run_at, await agenda(9)]).toEqual([null, []]);
      expect((await ok("GET", "/occurrences?with_skipped=true")).occurrences).toEqual([]);
      expect((await setHolidays(2, 3)).dropped_runs).toBe(0);
      await setHolidays();
      expect([(await read("k")).next_run_at, await agenda(9)]).toEqual([isoAt(at(2, 9)), [at(2, 9)]]);
    },
  );
});

describe("a move", () => {
  it("stays in its month when a monthly rule gets a day that shares a week with the old one", async () => {
    const { post, edit } = await scheduled({ cron: "0 9 2 * *" });
    await post("move", { at: "2027-04-02", by: "2h" });
    expect((await edit({ cron: "0 9 L * *" })).moves).toMatchObject([{ to: "2027-04-30T11:00:00.000Z" }]);
  });

  it("is named to whoever asks for the run at its usual time", async () => {
    const { post, refusal } = await scheduled(DAILY);
    await post("move", { by: "2h" });
    expect((await refusal("POST", "skip", { at: isoAt(at(0, 9)) })).detail).toContain("moved to 2027-03-01T11:00");
  });

  it("fires a daily 09:00 once, at 11:00", async () => {
    const { post, until, sent, statuses, read } = await scheduled(DAILY);
    await until(at(0, 6) + 25 * MINUTE);
    expect(await post("move", { by: "2h" })).toMatchObject({
      next_run_at: isoAt(at(0, 11)),
      moves: [{ from: isoAt(at(0, 9)), to: isoAt(at(0, 11)) }],
    });
    await until(at(1, 12));
    expect([sent(), await statuses("k")]).toEqual([
      [at(0, 11), at(1, 9)],
      ["success", "success"],
    ]);
    expect((await read("k")).moves).toEqual([]);
  });

  it("of Sunday's run changes no other", async () => {
    const { post, agenda, ok } = await scheduled(DAILY);
    await post("move", { at: date(6), by: "2h" });
    expect(await agenda(8)).toEqual([0, 1, 2, 3, 4, 5, 6, 7].map((day) => at(day, day === 6 ? 11 : 9)));
    const { occurrences } = await ok("GET", `/occurrences?from=${date(6)}&limit=1`);
    expect(occurrences[0].moved_from).toBe(isoAt(at(6, 9)));
  });

  it.each([
    [{ by: "-90m" }, at(2, 7.5)],
    [{ to: "14:00" }, at(2, 14)],
    [{ to: date(5) }, at(5, 9)],
    [{ to: "3h" }, at(0, 3)],
    [{ by: "3 working days" }, at(7, 9)],
  ])("reads %o", async (body, time) => {
    const { post } = await scheduled({ cron: "0 9 * * 3" });
    expect((await post("move", body)).next_run_at).toBe(isoAt(time));
  });

  it("by days keeps the time on the clock when the clocks change", async () => {
    const { post } = await scheduled({ cron: "0 9 27 * *", timezone: "Europe/Berlin" });
    expect((await post("move", { by: "2d" })).next_run_at).toBe("2027-03-29T07:00:00.000Z");
  });

  it("brings a run forward past others, and neither its usual time nor a backfill sends it again", async () => {
    const { post, until, sent } = await scheduled({ every: "10m" });
    await post("move", { at: isoAt(30 * MINUTE), to: isoAt(5 * MINUTE) });
    await until(41 * MINUTE);
    await post("skip");
    expect((await post("backfill", { from: isoAt(0), to: isoAt(41 * MINUTE) })).count).toBe(0);
    expect(sent()).toEqual([5, 10, 20, 40].map((minute) => minute * MINUTE));
  });

  it("onto another run sends both", async () => {
    const { post, until, sent } = await scheduled({ every: "10m" });
    expect((await post("move", { by: "10m" })).warnings[0].code).toBe("beside_another_run");
    await until(21 * MINUTE);
    expect(sent()).toEqual([20 * MINUTE, 20 * MINUTE + SECOND]);
  });

  it.each([
    ["a one-off", { run_at: isoAt(at(0, 9)) }],
    ["the last occurrence", { ...DAILY, end_at: isoAt(at(0, 10)) }],
    ["a run to outside its hours", { ...DAILY, allowed_hours: "08:00-10:00", max_runs: 1 }],
  ])("of %s can be undone, and made again", async (_, fields) => {
    const { post, undo, until, sent, read, refusal } = await scheduled(fields);
    await post("move", { by: "1h" });
    expect(await undo("move")).toMatchObject({ moves: [], next_run_at: isoAt(at(0, 9)) });
    await post("move", { by: "1h" });
    await post("move", { by: "1h" });
    await until(at(0, 10));
    expect((await refusal("DELETE", "move")).detail).toContain("has passed");
    await until(at(0, 12));
    expect([sent(), (await read("k")).status]).toEqual([[at(0, 11)], "completed"]);
  });

  it("can be skipped and brought back, and the history has the skip", async () => {
    const { post, undo, until, sent, history } = await scheduled(DAILY);
    await post("move", { by: "2h" });
    await until(at(0, 10));
    expect((await post("skip")).next_run_at).toBe(isoAt(at(1, 9)));
    expect((await undo("skip")).next_run_at).toBe(isoAt(at(0, 11)));
    await post("skip", { at: date(0) });
    await until(at(0, 12));
    expect(sent()).toEqual([]);
    expect(await history("k")).toMatchObject([{ status: "skipped", scheduled_for: isoAt(at(0, 11)) }]);
  });

  it("within its day follows a holiday, and is not sent again when that is withdrawn", async () => {
    const { post, setHolidays, until, sent } = await scheduled(PAYROLL);
    await post("move", { by: "2h" });
    await setHolidays(4);
    await until(at(3, 12));
    await setHolidays();
    await until(at(5));
    expect(sent()).toEqual([at(3, 11)]);
  });

  it.each([
    ["a rule", PAYROLL],
    ["a one-off", { run_at: isoAt(at(4, 9)), calendar_id: "office" }],
  ])("of %s to a chosen date stays there, even on a day off", async (_, fields) => {
    const { post, setHolidays, until, sent, statuses } = await scheduled(fields);
    await post("move", { to: date(5) });
    await until(at(3, 12));
    await setHolidays(4);
    await until(at(6));
    expect([sent(), await statuses("k")]).toEqual([[at(5, 9)], ["success"]]);
  });

  it("outlasts edits and a pause, and an edit that drops it says so", async () => {
    const { post, edit, agenda, create } = await scheduled({ cron: "0 9 * * 2,4" });
    await post("move", { by: "2h" });
    await edit({ label: "Report" });
    await create({ key: "k", cron: "0 10 * * 2,4" });
    await post("pause");
    await post("resume");
    expect(await agenda(7)).toEqual([at(1, 11), at(3, 10)]);
    await edit({ cron: "0 10 * * 3,4" });
    expect(await agenda(7)).toEqual([at(2, 11), at(3, 10)]);
    expect(await edit({ cron: "0 10 * * 4" })).toMatchObject({ moves: [], warnings: [{ code: "move_dropped" }] });
  });

  it("that has fired keeps an edit from giving its date a second run", async () => {
    const { post, edit, until } = await scheduled(DAILY);
    await post("move", { by: "-2h" });
    await until(at(0, 9.5));
    expect((await edit({ cron: "0 10 * * *" })).next_run_at).toBe(isoAt(at(1, 10)));
  });

  it.each([
    [{}, {}, "Give one of"],
    [{}, { by: "1h", to: "2h" }, "Give one of"],
    [{}, { by: "-10h" }, "in the past"],
    [{}, { by: "soon" }, "not a length of time"],
    [{}, { by: "1h", at: isoAt(at(0, 8)) }, "not an occurrence ahead"],
    [{ cron: "0 9,17 * * *" }, { by: "1h", at: date(0) }, "several runs"],
    [{ cron: "* * * * * *" }, { by: "1h", at: isoAt(HOUR) }, "every second"],
    [{ max_runs: 1 }, { by: "25h" }, "max_runs"],
  ])("of %o by %o is refused", async (fields, body, words) => {
    const { refusal, read } = await scheduled({ ...DAILY, ...fields });
    expect(await refusal("POST", "move", body)).toMatchObject({ status: 400, detail: expect.stringContaining(words) });
    expect((await read("k")).moves).toEqual([]);
  });

  it("cannot bring runs closer together than a key's quota allows", async () => {
    const { ok, world } = await scheduled({ ...DAILY, tenant_id: "a" });
    const { key } = await ok("POST", "/keys", {
      name: "a",
      tenant_id: "a",
      permissions: ["schedules:write"],
      quota: { min_interval_secs: 3600 },
    });
    const move = async (by) => (await world.api("POST", "/schedules/k/move", { by }, { key })).body.code;
    expect([await move("23h30m"), await move("23h")]).toEqual(["quota_exceeded", undefined]);
  });
});

describe("a snooze", () => {
  it.each([
    ["2h", ["snooze_replaces_none"]],
    ["10h", []],
    ["6d", ["snooze_replaces_several"]],
  ])("for %s says beforehand what it replaces", async (until, codes) => {
    const { post } = await scheduled(DAILY);
    const tried = await post("snooze", { until, dry_run: true });
    expect([tried.snoozed_until, (tried.warnings ?? []).map(({ code }) => code)]).toEqual([null, codes]);
    expect((await post("snooze", { until })).warnings).toEqual(tried.warnings);
  });

  it("that is undone sends what is ahead, and none of what it has already replaced", async () => {
    const { post, undo, until, sent, history } = await scheduled({ every: "1m", catch_up: "all" });
    await post("snooze", { until: "1h" });
    await until(3.5 * MINUTE);
    expect(await undo("snooze")).toMatchObject({ snoozed_until: null, next_run_at: isoAt(4 * MINUTE) });
    await until(4.5 * MINUTE);
    expect(sent()).toEqual([4 * MINUTE]);
    expect((await history("k"))[0]).toMatchObject({ status: "skipped", missed_count: 3 });
  });

  it("of a one-off that is undone after its time says that nothing is left", async () => {
    const { post, undo, until } = await scheduled({ run_at: "1m" });
    await post("snooze", { until: "1h" });
    await until(2 * MINUTE);
    expect(await undo("snooze")).toMatchObject({ status: "completed", warnings: [{ code: "no_run_left" }] });
  });

  it("whose run is skipped can get it back", async () => {
    const { post, undo } = await scheduled(DAILY);
    await post("snooze", { until: "10h" });
    expect(await post("skip")).toMatchObject({ skips: [isoAt(at(0, 10))], next_run_at: isoAt(at(1, 9)) });
    expect(await undo("skip")).toMatchObject({ skips: [], next_run_at: isoAt(at(0, 10)) });
  });
});

it("an exported event's changed occurrence can be skipped and moved again, but only its rule takes it back", async () => {
  const event = (...lines) => ["BEGIN:VEVENT", "UID:a", ...lines, "END:VEVENT"];
  const rrule = [
    ...event("DTSTART:20270301T090000Z", "RRULE:FREQ=DAILY;COUNT=3"),
    ...event("RECURRENCE-ID:20270302T090000Z", "DTSTART:20270302T140000Z"),
  ];
  const { post, undo, refusal, agenda } = await scheduled({ rrule });
  await post("skip", { at: date(1) });
  expect(await agenda(5)).toEqual([at(0, 9), at(2, 9)]);
  await undo("skip");
  expect((await refusal("DELETE", `move?at=${date(1)}`)).detail).toContain("Edit the rrule");
  await post("move", { at: date(1), by: "1h" });
  expect(await agenda(5)).toEqual([at(0, 9), at(1, 15), at(2, 9)]);
  await undo("move");
  expect(await agenda(5)).toEqual([at(0, 9), at(1, 14), at(2, 9)]);
});
