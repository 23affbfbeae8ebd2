// Reads a recurrence as calendars and libraries write it: a bare rule, RFC 5545's lines, or a whole event.
import { quote } from "../../contract/errors.js";
import { BoundedCache } from "../cache.js";
import { type Moment, readMoment } from "../input/moment.js";
import { isFirstUse, spend } from "../steps.js";
import { DAY } from "../units.js";
import { looksLikeWindowsZone } from "../zones/name.js";
import { fromWall } from "../zones/time.js";
import { type CustomZone, customZoneOf, zoneOfTzid } from "../zones/tzid.js";
import { resolveZone } from "../zones/windows.js";
import { definedOffsets, type Line, lineOf, readSeries } from "./events.js";
import { type RruleParts, readParts, refuseRrule } from "./parts.js";

export interface Recurrence {
  parts: RruleParts;
  start?: Moment;
  /** The TZID of DTSTART, if it names a zone. */
  zone?: string;
  /** That TZID as it was written, if it is a Windows name. */
  windowsZone?: string;
  /** The TZID of DTSTART, if it is a name of the exporting program's own. */
  customZone?: CustomZone;
  until?: Moment;
  added: Moment[];
  excluded: Moment[];
  changes: Change[];
}

/** An occurrence that an exported event has moved, or has cancelled if `to` is null. */
export interface Change {
  at: Moment;
  to: Moment | null;
}

type ReadDate = (line: Line) => Moment;

const MAX_DATES = 1000;
/** A birthday or a holiday may have begun long ago, and Outlook starts some rules in 1601. */
const EARLIEST_YEAR = 1000;
const STEPS_PER_CHARACTER = 7;

/** One write reads its rule several times. */
const recurrences = new BoundedCache<string, Recurrence>(8);

export function readRecurrence(text: string): Recurrence {
  if (isFirstUse(text)) spend(STEPS_PER_CHARACTER * text.length);
  return recurrences.get(text, () => parseRecurrence(text));
}

function parseRecurrence(text: string): Recurrence {
  const { lines, changes } = readSeries(text);
  const named = (name: string): Line[] => lines.filter((line) => line.name === name);
  const [rule, secondRule] = new Set(named("RRULE").map(({ value }) => value));
  if (rule === undefined) refuseRrule("has no rule. Write it like FREQ=WEEKLY;INTERVAL=2;BYDAY=FR.");
  if (secondRule !== undefined || named("DTSTART").length > 1) {
    refuseRrule(`has more than one ${secondRule === undefined ? "DTSTART" : "RRULE"}. Make a schedule for each.`);
  }
  const pairs = readPairs(rule);
  // rrule.js also writes the start and its zone as parts of the rule.
  const part = (name: string): string | undefined => pairs.find((pair) => pair[0] === name)?.[1];
  const { value: startText = part("DTSTART"), tzid = part("TZID") } = lineOf(lines, "DTSTART") ?? {};
  const parts = readParts(
    pairs
      .filter(([name]) => name !== "DTSTART" && name !== "TZID" && !name.startsWith("X-"))
      .map(([name, value]) => [name, value.replace(/\s+/g, "").toUpperCase()]),
  );
  const start = startText === undefined ? undefined : readStamp("DTSTART", startText);
  const readDate = dateReader(tzid, start?.form === "date" && !parts.hours);
  return {
    parts,
    ...(start && { start }),
    ...(tzid !== undefined && readZone(tzid, text)),
    ...(parts.until !== undefined && { until: readStamp("UNTIL", parts.until) }),
    added: readDates(named("RDATE"), dateReader(tzid, false)),
    excluded: readDates(named("EXDATE"), readDate),
    changes: changes.map((change) => readChange(change, readDate)),
  };
}

function readZone(tzid: string, text: string): Pick<Recurrence, "zone" | "windowsZone" | "customZone"> {
  const customZone = zoneOfTzid(tzid) === undefined && customZoneOf(tzid, definedOffsets(text, tzid));
  if (customZone) return { customZone };
  return { zone: requireTzid(tzid), ...(looksLikeWindowsZone(tzid) && { windowsZone: tzid }) };
}

/** `resolveZone` is reached only to word the refusal. */
function requireTzid(tzid: string): string {
  return zoneOfTzid(tzid) ?? resolveZone(tzid, "rrule");
}

function readPairs(rule: string): [string, string][] {
  const items = rule.split(";").filter((item) => item.trim() !== "");
  return items.map((item) => {
    const at = item.indexOf("=");
    if (at < 0) refuseRrule(`${quote(item)} is not a part of a rule. Write it like FREQ=WEEKLY;INTERVAL=2;BYDAY=FR.`);
    return [item.slice(0, at).trim().toUpperCase(), item.slice(at + 1)];
  });
}

function readDates(lines: Line[], readDate: ReadDate): Moment[] {
  const items = lines.flatMap((line) => line.value.split(",").map((value) => ({ ...line, value })));
  if (items.length > MAX_DATES) refuseRrule(`has over ${MAX_DATES} dates in ${lines[0]?.name}. Use calendar_id.`);
  return items.map(readDate);
}

function readChange(event: Line[], readDate: ReadDate): Change {
  const id = lineOf(event, "RECURRENCE-ID") as Line;
  if (/;RANGE=/i.test(id.parameters)) {
    refuseRrule(
      `changes a whole range of occurrences at ${quote(id.value)}. Make a schedule for each part of the series.`,
    );
  }
  const isCancelled = lineOf(event, "STATUS")?.value.trim().toUpperCase() === "CANCELLED";
  return { at: readDate(id), to: isCancelled ? null : readDate(lineOf(event, "DTSTART") ?? id) };
}

function dateReader(startTzid: string | undefined, isAllDay: boolean): ReadDate {
  return ({ name, tzid, value }) => {
    // A period is its start, a slash, and its end or length.
    const moment = readStamp(name, value.replace(/\/.*/, ""));
    // Exchange names a day of an all-day event by its midnight, in whichever zone.
    if (isAllDay && moment.value % DAY === 0) return { form: "date", value: moment.value };
    // The schedule's own zone stands in for that of DTSTART.
    if (tzid === undefined || tzid === startTzid || moment.form !== "wall") return moment;
    return { form: "instant", value: fromWall(moment.value, requireTzid(tzid)) };
  };
}

function readStamp(name: string, text: string): Moment {
  const stamp = text.trim().replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  if (/^\d{4}(\d{4}T\d{4}|-\d\d-\d\d)/i.test(stamp)) return readMoment(stamp, "rrule", EARLIEST_YEAR);
  return refuseRrule(`${name} cannot be ${quote(text)}. Write it like 20310301, 20310301T080000 or 20310301T070000Z.`);
}
