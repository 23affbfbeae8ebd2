// Reads a recurrence as calendars and libraries write it: a bare rule, RFC 5545's lines, or a whole event.
import { quote } from "../../contract/errors.js";
import { BoundedCache } from "../cache.js";
import { type Moment, readMoment } from "../input/moment.js";
import { isFirstUse, spend } from "../steps.js";
import { fromWall } from "../zones/time.js";
import { resolveZone } from "../zones/windows.js";
import { type RruleParts, readParts, refuseRrule } from "./parts.js";

export interface Recurrence {
  parts: RruleParts;
  start?: Moment;
  /** The TZID of DTSTART. */
  zone?: string;
  until?: Moment;
  added: Moment[];
  excluded: Moment[];
}

interface Line {
  name: string;
  zone?: string;
  value: string;
}

const MAX_DATES = 1000;
const STEPS_PER_CHARACTER = 7;
const LINE_STARTS = /\s+(?=(?:RRULE:|DTSTART[:;]|EXDATE[:;]|RDATE[:;]|EXRULE:))/i;
/** How long an event lasts does not matter to a schedule. */
const IGNORED_LINES = ["DTEND", "DURATION"];

/** One write reads its rule several times. */
const recurrences = new BoundedCache<string, Recurrence>(8);

export function readRecurrence(text: string): Recurrence {
  if (isFirstUse(text)) spend(STEPS_PER_CHARACTER * text.length);
  return recurrences.get(text, () => parseRecurrence(text));
}

function parseRecurrence(text: string): Recurrence {
  const lines = readLines(text);
  const named = (name: string): Line[] => lines.filter((line) => line.name === name);
  const [rule, secondRule] = named("RRULE");
  if (!rule) refuseRrule("has no rule. Write it like FREQ=WEEKLY;INTERVAL=2;BYDAY=FR.");
  if (secondRule || named("DTSTART").length > 1) {
    refuseRrule(`has more than one ${secondRule ? "RRULE" : "DTSTART"}. Make a schedule for each.`);
  }
  const pairs = readPairs(rule.value);
  // rrule.js also writes the start and its zone as parts of the rule.
  const part = (name: string): string | undefined => pairs.find((pair) => pair[0] === name)?.[1];
  const { value: start = part("DTSTART"), zone = part("TZID") } = named("DTSTART")[0] ?? {};
  const parts = readParts(
    pairs
      .filter(([name]) => name !== "DTSTART" && name !== "TZID" && !name.startsWith("X-"))
      .map(([name, value]) => [name, value.replace(/\s+/g, "").toUpperCase()]),
  );
  const recurrence: Recurrence = { parts, added: readDates(named("RDATE")), excluded: readDates(named("EXDATE")) };
  if (start !== undefined) recurrence.start = readStamp("DTSTART", start);
  if (zone !== undefined) recurrence.zone = resolveZone(zone, "rrule");
  if (parts.until !== undefined) recurrence.until = readStamp("UNTIL", parts.until);
  return recurrence;
}

function readLines(text: string): Line[] {
  const isEvent = /BEGIN:VEVENT/i.test(text);
  const lines = text
    .trim()
    // A rule copied out of JSON or source code keeps its escapes.
    .replace(/\r\n?|(?:\\r)?\\n(?=[A-Z]{5,7}[:;])/g, "\n")
    .replace(/BEGIN:(VTIMEZONE|VALARM).*?END:\1/gis, "")
    .split(LINE_STARTS)
    .flatMap((chunk) => chunk.replace(/\n[ \t]/g, "").split("\n"))
    .filter((line) => line.trim() !== "")
    .map(readLine);
  for (const { name } of lines) {
    if (name === "EXRULE") refuseRrule("EXRULE is not supported. List the dates in EXDATE, or use calendar_id.");
    if (isEvent || ["RRULE", "DTSTART", "EXDATE", "RDATE", ...IGNORED_LINES].includes(name)) continue;
    refuseRrule(`${quote(name)} is not a line of a recurrence. Use RRULE, DTSTART, EXDATE and RDATE.`);
  }
  return lines;
}

function readLine(line: string): Line {
  const [, name, parameters = "", value = ""] = /^([\w-]+)(;(?:"[^"]*"|[^:"])*)?\s*:(.*)$/.exec(line.trim()) ?? [];
  if (name === undefined) return { name: "RRULE", value: line };
  const [, quoted, bare] = /;TZID=(?:"([^"]*)"|([^;]*))/i.exec(parameters) ?? [];
  return { name: name.toUpperCase(), zone: quoted ?? bare, value };
}

function readPairs(rule: string): [string, string][] {
  const items = rule.split(";").filter((item) => item.trim() !== "");
  return items.map((item) => {
    const at = item.indexOf("=");
    if (at < 0) refuseRrule(`${quote(item)} is not a part of a rule. Write it like FREQ=WEEKLY;INTERVAL=2;BYDAY=FR.`);
    return [item.slice(0, at).trim().toUpperCase(), item.slice(at + 1)];
  });
}

function readDates(lines: Line[]): Moment[] {
  const items = lines.flatMap((line) => line.value.split(",").map((value) => ({ ...line, value })));
  if (items.length > MAX_DATES) refuseRrule(`has over ${MAX_DATES} dates in ${lines[0]?.name}. Use calendar_id.`);
  return items.map(({ name, zone, value }) => {
    // A period is its start, a slash, and its end or length.
    const moment = readStamp(name, value.replace(/\/.*/, ""));
    if (zone === undefined || moment.form !== "wall") return moment;
    return { form: "instant", value: fromWall(moment.value, resolveZone(zone, "rrule")) };
  });
}

function readStamp(name: string, text: string): Moment {
  const stamp = text.trim().replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  if (/^\d{4}(\d{4}T\d{4}|-\d\d-\d\d)/i.test(stamp)) return readMoment(stamp, "rrule");
  return refuseRrule(`${name} cannot be ${quote(text)}. Write it like 20310301, 20310301T080000 or 20310301T070000Z.`);
}
