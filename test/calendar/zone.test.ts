import { IANAZone } from "luxon";
import { expect, test } from "vitest";
import { formatInZone, resolveZone } from "../../src/calendar/index.js";
import { toWall } from "../../src/calendar/zones/time.js";
import { thrownBy } from "./support.js";

const NAMES = `UTC GMT Etc/UTC Etc/GMT+8 Etc/GMT-14 Asia/Kolkata Asia/Calcutta Europe/Kyiv Asia/Ho_Chi_Minh US/Eastern
  US/East-Indiana America/Argentina/Buenos_Aires America/Port-au-Prince Africa/Dar_es_Salaam Antarctica/McMurdo
  Australia/NSW America/Knox_IN Mexico/BajaNorte GB-Eire NZ-CHAT W-SU PRC Japan EST5EDT`.split(/\s+/);

test.each(NAMES)("%s keeps its name and regains its case", (name) => {
  expect(resolveZone(` ${name.toLowerCase()} `, "timezone")).toBe(name);
  expect(resolveZone(name.toUpperCase(), "timezone")).toBe(name);
});

test("spaces inside a name are understood", () => {
  expect(resolveZone("America / New York", "timezone")).toBe("America/New_York");
});

test.each([
  ["EST", "America/New_York"],
  ["bst", "Europe/London"],
  ["CET", "Europe/Berlin"],
  ["IST", "Asia/Kolkata"],
  ["+08:00", "Etc/GMT-8"],
  ["UTC+8", "Etc/GMT-8"],
  ["GMT-5", "Etc/GMT+5"],
  ["+0530", "is an offset"],
  ["ART", "IANA name"],
  ["SystemV/EST5", "IANA name"],
  ["system", "IANA name"],
  ["default", "IANA name"],
  ["", "IANA name"],
])("%j is refused, pointing to %s", (text, remedy) => {
  const error = thrownBy(() => resolveZone(text, "zone"));
  expect(error).toMatchObject({ code: "invalid_timezone", field: "zone" });
  expect(error.message).toContain(remedy);
});

test("an instant is shown as the zone's clock shows it", () => {
  expect(formatInZone(Date.parse("2027-02-28T18:15:00.900Z"), "Asia/Kathmandu")).toBe("Mon 2027-03-01 00:00:00");
});

test("every zone's offset agrees with luxon's, from 1970 to 9999", () => {
  const instants = [1970, 1971, 1985, 2011, 2031, 9999].flatMap((year) => [Date.UTC(year, 0), Date.UTC(year, 6)]);
  for (const zone of Intl.supportedValuesOf("timeZone")) {
    const expected = instants.map((at) => at + Math.round(IANAZone.create(zone).offset(at) * 60_000));
    expect([zone, ...instants.map((at) => toWall(at, zone))]).toEqual([zone, ...expected]);
  }
  expect(formatInZone(0, "Africa/Monrovia")).toBe("Wed 1969-12-31 23:15:30");
});
