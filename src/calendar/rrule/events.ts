// Splits a recurrence into its lines, and an exported event into the series and its changed occurrences. ical.js is not
// used here, because most rules arrive as fragments that it refuses, and every create would pay for loading it.
import { quote } from "../../contract/errors.js";
import { refuseRrule } from "./parts.js";

export interface Line {
  name: string;
  /** What stands between the name and the colon, such as ;VALUE=DATE. */
  parameters: string;
  tzid?: string;
  value: string;
}

export interface Series {
  lines: Line[];
  /** The lines of each event that has a RECURRENCE-ID. */
  changes: Line[][];
}

const LINE_STARTS = /\s+(?=(?:RRULE:|DTSTART[:;]|EXDATE[:;]|RDATE[:;]|EXRULE:))/i;
/** How long an event lasts does not matter to a schedule, so DTEND and DURATION are ignored. */
const KNOWN_LINES = ["RRULE", "DTSTART", "EXDATE", "RDATE", "DTEND", "DURATION"];

export function readSeries(text: string): Series {
  const lines = readLines(text.replace(/BEGIN:(VTIMEZONE|VALARM).*?END:\1/gis, ""));
  const { events, outside } = groupEvents(lines);
  for (const { name } of lines) {
    if (name === "EXRULE") refuseRrule("EXRULE is not supported. List the dates in EXDATE, or use calendar_id.");
    if (events.length > 0 || KNOWN_LINES.includes(name)) continue;
    refuseRrule(`${quote(name)} is not a line of a recurrence. Use RRULE, DTSTART, EXDATE and RDATE.`);
  }
  if (events.length <= 1) return { lines, changes: [] };

  const latest = latestVersions(events);
  const [series = [], second] = latest.filter((event) => !lineOf(event, "RECURRENCE-ID"));
  if (second || new Set(latest.map((event) => lineOf(event, "UID")?.value)).size > 1) {
    refuseRrule("has more than one event. Export only the one that repeats, and make a schedule for each.");
  }
  const appended = outside.filter(({ name }) => name === "EXDATE" || name === "RDATE");
  return { lines: [...series, ...appended], changes: latest.filter((event) => event !== series) };
}

export function lineOf(lines: Line[], name: string): Line | undefined {
  return lines.find((line) => line.name === name);
}

/** The offsets that the text's own VTIMEZONE gives a zone, such as "+0100". */
export function definedOffsets(text: string, tzid: string): string[] {
  const definitions = (text.match(/BEGIN:VTIMEZONE.*?END:VTIMEZONE/gis) ?? []).map(readLines);
  const lines = definitions.find((each) => lineOf(each, "TZID")?.value.replace(/["\\]/g, "").trim() === tzid.trim());
  return (lines ?? []).filter(({ name }) => name === "TZOFFSETTO").map(({ value }) => value);
}

function readLines(text: string): Line[] {
  return (
    text
      .trim()
      // A rule copied out of JSON or source code keeps its escapes.
      .replace(/\r\n?|(?:\\r)?\\n(?=[A-Z]{5,7}[:;])/g, "\n")
      .split(LINE_STARTS)
      .flatMap((chunk) => chunk.replace(/\n[ \t]/g, "").split("\n"))
      .filter((line) => line.trim() !== "")
      .map(readLine)
  );
}

function readLine(line: string): Line {
  const [, name, parameters = "", value = ""] = /^([\w-]+)(;(?:"[^"]*"|[^:"])*)?\s*:(.*)$/.exec(line.trim()) ?? [];
  if (name === undefined) return { name: "RRULE", parameters, value: line };
  const [, quoted, bare] = /;TZID=(?:"([^"]*)"|([^;]*))/i.exec(parameters) ?? [];
  // Outlook leaves out the quotes around a zone such as UTC+01:00, so its minutes have been read as part of the value.
  const [, rest, stamp] = (bare !== undefined && /^(\d\d\b.*):(\d{8}.*)$/.exec(value)) || [];
  const tzid = rest === undefined ? (quoted ?? bare) : `${bare}:${rest}`;
  return { name: name.toUpperCase(), parameters, tzid, value: stamp ?? value };
}

function groupEvents(lines: Line[]): { events: Line[][]; outside: Line[] } {
  const [events, outside]: [Line[][], Line[]] = [[], []];
  let group = outside;
  for (const line of lines) {
    if (line.value.trim().toUpperCase() !== "VEVENT") group.push(line);
    else if (line.name === "END") group = outside;
    else if (line.name === "BEGIN") {
      group = [];
      events.push(group);
    }
  }
  return { events, outside };
}

/** Some programs export an event's earlier versions too. The one with the highest SEQUENCE holds. */
function latestVersions(events: Line[][]): Line[][] {
  const versions = events.map((event) => ({
    event,
    identity: `${lineOf(event, "UID")?.value} ${lineOf(event, "RECURRENCE-ID")?.value}`,
    sequence: Number(lineOf(event, "SEQUENCE")?.value) || 0,
  }));
  const highest = new Map<string, number>();
  for (const { identity, sequence } of versions) highest.set(identity, Math.max(highest.get(identity) ?? 0, sequence));
  return versions.filter(({ identity, sequence }) => sequence === highest.get(identity)).map(({ event }) => event);
}
