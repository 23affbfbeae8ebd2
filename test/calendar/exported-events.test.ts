import { expect, test } from "vitest";
import {
  describeCalendar,
  nextUnskipped,
  refuseClashes,
  resolveCalendar,
  timingWarnings,
} from "../../src/calendar/index.js";
import { HOUR, isoAt, START, scenario } from "../support/scenario.js";
import { iso, NOW, thrownBy } from "./support.js";

const eventsOf = (...events) => events.map((lines) => `BEGIN:VEVENT\nUID:a\n${lines}\nEND:VEVENT`).join("\n");
const berlin = (name, stamp) => `${name};TZID=Europe/Berlin:2031${stamp}00`;
const WEEKLY = `${berlin("DTSTART", "0106T0900")}\nRRULE:FREQ=WEEKLY;COUNT=3`;
const change = (id, rest) => `${berlin("RECURRENCE-ID", id)}\n${rest}`;

function accept(timing, now = NOW) {
  const calendar = resolveCalendar(timing, { now });
  refuseClashes(timing, calendar, now);
  return calendar;
}

function runs(timing) {
  const row = { calendar: accept(timing), skips: null, snoozed_until: null };
  const found = [];
  for (let run = nextUnskipped(row, NOW); run !== null && found.length < 3; run = nextUnskipped(row, run)) {
    found.push(iso(run).slice(5, 16));
  }
  return found;
}

test.each([
  ["moved", [change("0113T0900", berlin("DTSTART", "0114T1100"))], ["01-06T08:00", "01-14T10:00", "01-20T08:00"]],
  [
    "moved past the end",
    [change("0106T0900", "DTSTART:20310201T120000Z")],
    ["01-13T08:00", "01-20T08:00", "02-01T12:00"],
  ],
  ["cancelled", [change("0113T0900", "STATUS:CANCELLED")], ["01-06T08:00", "01-20T08:00"]],
  [
    "only renamed",
    [change("0113T0900", berlin("DTSTART", "0113T0900"))],
    ["01-06T08:00", "01-13T08:00", "01-20T08:00"],
  ],
  [
    "changed twice",
    [change("0113T0900", "SEQUENCE:2\nSTATUS:CANCELLED"), change("0113T0900", `SEQUENCE:1\nDTSTART:20310114T110000Z`)],
    ["01-06T08:00", "01-20T08:00"],
  ],
])("an exported occurrence that is %s", (_, changes, expected) => {
  expect(runs({ rrule: eventsOf(WEEKLY, ...changes) })).toEqual(expected);
  expect(runs({ rrule: eventsOf(...changes, WEEKLY) })).toEqual(expected);
});

test("Exchange names a moved day of an all-day event by its midnight", () => {
  const rrule = eventsOf(
    "DTSTART;VALUE=DATE:20310106\nRRULE:FREQ=WEEKLY;COUNT=2",
    "RECURRENCE-ID;TZID=UTC+01:00:20310113T000000\nDTSTART;VALUE=DATE:20310115",
  );
  expect(runs({ rrule, timezone: "UTC" })).toEqual(["01-06T00:00", "01-15T00:00"]);
});

test("a description counts only the changes that name a run", () => {
  const rrule = eventsOf(
    `${WEEKLY}\nEXDATE:20310301T080000Z\nEXDATE:20310108`,
    change("0106T0900", "STATUS:CANCELLED"),
    change("0113T0900", "DTSTART:20310114T110000Z"),
    change("0303T0900", "DTSTART:20310304T110000Z"),
  );
  expect(describeCalendar(accept({ rrule }))).toContain("at 09:00, except on 1 date, moved on 1 date, from");
});

const daily = (tzid) =>
  `DTSTART;TZID=${tzid}:20310106T090000\nRRULE:FREQ=DAILY;COUNT=2\nEXDATE;TZID=${tzid}:20310107T090000`;
const defining = (tzid) =>
  `BEGIN:VTIMEZONE\nTZID:${tzid}\nTZOFFSETTO:+0100\nTZOFFSETTO:+0200\nEND:VTIMEZONE\n${eventsOf(daily(tzid))}`;

test.each([
  [{ rrule: daily("India Standard Time"), timezone: "Asia/Kolkata" }, "01-06T03:30"],
  [{ rrule: daily("W. Europe Standard Time"), timezone: "Europe/Amsterdam" }, "01-06T08:00"],
  [{ rrule: daily("Etc/UTC"), timezone: "UTC" }, "01-06T09:00"],
  [{ rrule: daily("/freeassociation.sourceforge.net/Europe/Berlin") }, "01-06T08:00"],
  [{ rrule: daily("/mozilla.org/20070129_1/America/Argentina/Salta") }, "01-06T12:00"],
  [{ rrule: daily("Customized Time Zone"), timezone: "Asia/Tokyo" }, "01-06T00:00"],
  [{ rrule: daily("(UTC-05:00) Eastern Time (US & Canada)"), timezone: "America/New_York" }, "01-06T14:00"],
  [{ rrule: defining("Office"), timezone: "Europe/Berlin" }, "01-06T08:00"],
  [{ cron: "CRON_TZ=Asia/Calcutta 0 0 9 6 1 * 2031", timezone: "Asia/Kolkata" }, "01-06T03:30"],
])("the zone of %j is understood", (timing, run) => {
  expect(runs(timing)).toEqual([run]);
});

test("a rule may have begun before 1970", () => {
  const calendar = accept({ rrule: "DTSTART;TZID=Europe/Berlin:19650412T090000\nRRULE:FREQ=YEARLY" });
  expect(iso(nextUnskipped({ calendar, skips: null, snoozed_until: null }, NOW))).toBe("2027-04-12T07:00:00Z");
});

test("a start in UTC may have a rule that was plainly written for the local days", () => {
  const rrule = "DTSTART:20310107T010000Z\nRRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=2";
  expect(runs({ rrule, timezone: "America/Los_Angeles" })).toEqual(["01-07T01:00", "01-14T01:00"]);
});

const twiceDaily = { every: "12h", timezone: "Europe/Berlin", allowed_hours: "08:00-18:00" };

test.each([
  [{ rrule: daily("Customized Time Zone") }, /timezone: is required/],
  [{ rrule: defining("Customized Time Zone"), timezone: "Europe/London" }, /has other offsets/],
  [{ rrule: daily("India Standard Time"), timezone: "Asia/Dubai" }, /contradicts/],
  [{ rrule: `${WEEKLY}\nEXDATE:20310113T000000Z` }, /EXDATE .* matches no run, and the one at Mon 2031-01-13 09:00/],
  [{ rrule: eventsOf(WEEKLY, "RECURRENCE-ID:20310113T090000Z\nSTATUS:CANCELLED") }, /RECURRENCE-ID .* matches no run/],
  [{ rrule: eventsOf(WEEKLY, "RECURRENCE-ID;RANGE=THISANDFUTURE:20310113T080000Z") }, /whole range/],
  [{ rrule: `${eventsOf(WEEKLY)}\n${eventsOf(WEEKLY).replace("UID:a", "UID:b")}` }, /more than one event/],
  [{ rrule: "DTSTART:20310107T090000Z\nRRULE:FREQ=DAILY;BYHOUR=9", timezone: "Asia/Tokyo" }, /meant in either/],
  [{ ...twiceDaily, start_at: "2027-01-20 07:00" }, /allowed_hours: .*\(07:00, 19:00\).*until the clocks change/],
])("%j is refused with its cause", (timing, cause) => {
  expect(thrownBy(() => accept(timing)).message).toMatch(cause);
});

test("an interval that would fall silent when the clocks change is warned of", () => {
  const warningsOf = (timing) => timingWarnings(timing, accept(timing), NOW).map(({ code }) => code);
  expect(warningsOf({ ...twiceDaily, start_at: "2027-01-20 17:30" })).toEqual(["hours_missed"]);
  expect(warningsOf({ ...twiceDaily, start_at: "2027-01-20 12:00" })).toEqual([]);
  expect(warningsOf({ ...twiceDaily, every: "7h", start_at: "2027-01-20 07:00" })).toEqual([]);
});

test("an export's changes are sent as it says, and a stored clash survives an edit", async () => {
  const { create, until, job, statuses, ok, world } = await scenario();
  const rrule = eventsOf(
    "DTSTART:20270301T001000Z\nRRULE:FREQ=DAILY;BYMINUTE=10,20,30;COUNT=3",
    "RECURRENCE-ID:20270301T001000Z\nSTATUS:CANCELLED",
    "RECURRENCE-ID:20270301T002000Z\nDTSTART:20270301T004000Z",
  );
  await create({ rrule });
  await until(HOUR);
  expect(job.requests.map(({ at }) => (at - START) / 60_000)).toEqual([30, 40]);
  expect(await statuses(1)).toEqual(["skipped", "success", "success"]);

  const clash = { rrule: "DTSTART:20270302T090000Z\nRRULE:FREQ=DAILY\nEXDATE:20270302T000000Z" };
  expect((await world.api("POST", "/schedules", { workflow_id: "job", ...clash })).status).toBe(400);
  await create({ ...clash, restored: true });
  expect((await ok("PATCH", "/schedules/2", { end_at: "2028-01-01" })).next_run_at).toBe(isoAt(33 * HOUR));
});
