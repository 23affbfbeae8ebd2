import { join } from "node:path";
import { expect, it } from "vitest";
import { scenario } from "../support/scenario.js";
import { commandLine } from "./support.js";

const event = (date, summary) => `BEGIN:VEVENT\r\nDTSTART;VALUE=DATE:${date}\r\nSUMMARY:${summary}\r\nEND:VEVENT\r\n`;
// The two bytes of "ê" lie on either side of a fold.
const FEED = Buffer.from(
  `BEGIN:VCALENDAR\r\n${event("20310714", "F\xc3\r\n \xaate nationale")}${event("20310901", "School trip")}END:VCALENDAR\r\n`,
  "latin1",
);

it("reads a feed that is folded inside a character, and carries names through an export", async () => {
  const { world } = await scenario();
  const cli = commandLine(world, { files: { "fr.ics": FEED } });
  const flags = ["--ics", "fr.ics", "--exclude", "school trip", "--holidays", "2031-12-24 2031-12-25 Noël, enfin"];
  const holiday_names = { "2031-07-14": "Fête nationale", "2031-12-25": "Noël, enfin" };
  const saved = await cli.json("calendars", "put", "fr", ...flags);
  expect(saved).toMatchObject({ holidays: ["2031-07-14", "2031-12-24", "2031-12-25"], holiday_names });
  expect((await cli("calendars", "get", "fr")).out).toMatch(/2031-07-14 +Fête nationale/);

  await cli("export", "all.json");
  const other = await scenario();
  await commandLine(other.world)("import", join(cli.cwd, "all.json"));
  expect((await other.ok("GET", "/calendars/fr")).holiday_names).toEqual(holiday_names);
});

it("refuses an empty file and any blank field, and the holidays stay", async () => {
  const { world, ok } = await scenario();
  await ok("PUT", "/calendars/bank", { holidays: "2031-12-25 Christmas, 2031-12-26" });
  const saved = await ok("GET", "/calendars/bank");
  expect(saved.holiday_names).toEqual({ "2031-12-25": "Christmas" });
  const cli = commandLine(world, { files: { "feed.ics": "" } });
  expect(await cli("calendars", "put", "bank", "--ics", "feed.ics")).toMatchObject({
    code: 2,
    err: expect.stringContaining("is empty"),
  });
  const blanks = ["ics", "holidays", "working_days", "extra_working_days", "include"].map((name) => ({ [name]: " " }));
  for (const body of [...blanks, { holidays: "," }, { exclude: ["x"] }, { holiday_names: saved.holiday_names }]) {
    expect((await world.api("PUT", "/calendars/bank", body)).body).toMatchObject({ field: Object.keys(body)[0] });
  }
  expect(await ok("GET", "/calendars/bank")).toEqual(saved);
  expect((await ok("PUT", "/calendars/bank", { ...saved, holiday_names: {} })).holiday_names).toEqual({});
});

it("reads a rule that starts in UTC as the server does, whatever the default zone", async () => {
  const env = { TICKLESS_DEFAULT_TIMEZONE: "America/Los_Angeles" };
  const { world, ok } = await scenario({ env });
  const cli = commandLine(world, { env });
  const rrule = "DTSTART:20310107T010000Z\nRRULE:FREQ=WEEKLY;BYDAY=TU;COUNT=2";
  const answer = await ok("POST", "/schedules/preview", { rrule });
  expect(answer.next).toEqual(["2031-01-07T01:00:00.000Z", "2031-01-14T01:00:00.000Z"]);
  expect(await cli.json("next", rrule)).toEqual(answer);
  const { body } = await world.api("POST", "/schedules/preview", { rrule, timezone: "America/Los_Angeles" });
  expect(body.detail).toMatch(/Tue 2031-01-07 01:00:00 in UTC and Mon 2031-01-06 17:00:00 in America/);
  expect((await cli("next", rrule, "--timezone", "America/Los_Angeles")).err).toContain(body.detail);
});
