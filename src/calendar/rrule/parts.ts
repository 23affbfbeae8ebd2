// Reads the parts of one RRULE, strictly: a part that is ignored would fire on days that nobody meant.
import { closest } from "fastest-levenshtein";
import { quote, TicklessError } from "../../contract/errors.js";
import type { Rrule } from "../types.js";

const MAX_COUNT = 10_000;
const MAX_INTERVAL = 1000;
const FREQUENCIES = ["DAILY", "WEEKLY", "MONTHLY", "YEARLY"] as const;
const WEEKDAY_CODES = ["SU", "MO", "TU", "WE", "TH", "FR", "SA"];

/** Each list's member of `Rrule`, and its range. Where that starts below zero, zero itself is left out. */
const NUMBER_LISTS = {
  BYSECOND: ["seconds", 0, 59],
  BYMINUTE: ["minutes", 0, 59],
  BYHOUR: ["hours", 0, 23],
  BYMONTHDAY: ["monthDays", -31, 31],
  BYYEARDAY: ["yearDays", -366, 366],
  BYWEEKNO: ["weekNumbers", -53, 53],
  BYMONTH: ["months", 1, 12],
  BYSETPOS: ["positions", -366, 366],
} as const;
const NAMES = ["FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY", ...Object.keys(NUMBER_LISTS)];

/** A rule as it was written. */
export interface RruleParts extends Partial<Omit<Rrule, "start">> {
  freq: Rrule["freq"];
  interval: number;
  weekStart: number;
  count?: number;
  until?: string;
}

export function refuseRrule(reason: string): never {
  throw new TicklessError("invalid_input", reason, "rrule");
}

/** `given` holds each part's name and value, in upper case. */
export function readParts(given: [string, string][]): RruleParts {
  const values = new Map<string, string>();
  for (const [name, value] of given) {
    if (!NAMES.includes(name)) {
      refuseRrule(`${quote(name)} is not a part of a rule. Did you mean ${closest(name.slice(0, 30), NAMES)}?`);
    }
    if (values.has(name)) refuseRrule(`${name} is given twice. Give it once, with commas between its values.`);
    values.set(name, value);
  }
  const parts: RruleParts = {
    freq: readFrequency(values.get("FREQ")),
    interval: readNumber("INTERVAL", values.get("INTERVAL") ?? "1", 1, MAX_INTERVAL),
    weekStart: readWeekday("WKST", values.get("WKST") ?? "MO"),
  };
  for (const [name, value] of values) {
    if (name === "COUNT") parts.count = readNumber(name, value, 1, MAX_COUNT);
    if (name === "UNTIL") parts.until = value;
    if (name === "BYDAY") parts.weekdays = [...new Set(value.split(","))].map(readCountedWeekday);
    if (!Object.hasOwn(NUMBER_LISTS, name)) continue;
    const [member, min, max] = NUMBER_LISTS[name as keyof typeof NUMBER_LISTS];
    parts[member] = [...new Set(value.split(",").map((item) => readNumber(name, item, min, max)))].sort(
      (a, b) => a - b,
    );
  }
  checkCombination(parts);
  return parts;
}

function readFrequency(text: string | undefined): Rrule["freq"] {
  if (text === undefined) refuseRrule("has no FREQ. Write it like FREQ=WEEKLY;INTERVAL=2;BYDAY=FR.");
  const remedy = /^(HOUR|MINUTE|SECOND)LY$/.test(text)
    ? "For less than a day, use the field every or cron."
    : `Use ${FREQUENCIES.join(", ")}.`;
  return FREQUENCIES.find((name) => name === text) ?? refuseRrule(`FREQ cannot be ${quote(text)}. ${remedy}`);
}

function readNumber(name: string, text: string, min: number, max: number): number {
  const value = /^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN;
  if (value >= min && value <= max && (value !== 0 || min === 0)) return value;
  const range = min < 0 ? `1 to ${max}, or -1 to ${min} to count from the end` : `${min} to ${max}`;
  return refuseRrule(`${name} cannot be ${quote(text)}. Use ${range}.`);
}

function readWeekday(name: string, text: string): number {
  const weekday = WEEKDAY_CODES.indexOf(text);
  return weekday >= 0 ? weekday : refuseRrule(`${name} cannot be ${quote(text)}. Use ${WEEKDAY_CODES.join(", ")}.`);
}

function readCountedWeekday(item: string): { weekday: number; nth: number } {
  const [, nth, code = ""] = /^([+-]?\d+)?(.*)$/.exec(item) ?? [];
  return { weekday: readWeekday("BYDAY", code), nth: nth ? readNumber("The count in BYDAY", nth, -53, 53) : 0 };
}

function checkCombination({ freq, count, until, weekdays, weekNumbers, yearDays }: RruleParts): void {
  if (count !== undefined && until !== undefined) refuseRrule("has both COUNT and UNTIL. Give only one of them.");
  if (freq !== "YEARLY" && (weekNumbers || yearDays)) {
    refuseRrule(`${weekNumbers ? "BYWEEKNO" : "BYYEARDAY"} needs FREQ=YEARLY.`);
  }
  if ((freq === "DAILY" || freq === "WEEKLY") && weekdays?.some(({ nth }) => nth !== 0)) {
    refuseRrule("A count in BYDAY, such as 1MO, needs FREQ=MONTHLY or YEARLY. For every other week, use INTERVAL=2.");
  }
}
