import { quote, TicklessError } from "../../contract/errors.js";
import { DAY, HOUR, MINUTE, SECOND } from "../units.js";

const MAX_LENGTH = 100;
const MAX_DELAY = 36_525 * DAY;
const MAX_WORKING_DAYS = 1000;
const WORKING_DAYS = /(?:working|business|work)[ _-]?days?/;

const UNITS: [RegExp, number][] = [
  [/^(ms|msecs?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, SECOND],
  [/^(m|mins?|minutes?)$/, MINUTE],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(d|days?)$/, DAY],
  [/^(w|wks?|weeks?)$/, 7 * DAY],
];

export const CAPITAL_M_REASON =
  "has a capital M, which could mean months. Write m for minutes. For months, use days (30d), a date, or the frequency monthly.";

/** An M can only mean minutes beside hours or seconds, or in an ISO 8601 duration. */
export function hasCapitalM(text: string): boolean {
  return /\d\s*M(?![a-zA-Z])/.test(text) && !/\d\s*[hs]|pt?\d/i.test(text);
}

export function refuseCapitalM(text: string, field: string): void {
  if (hasCapitalM(text)) throw new TicklessError("invalid_time", `${quote(text)} ${CAPITAL_M_REASON}`, field);
}

/** Reads a length of time, such as `45s`, `1h 30m`, `in 2 days` or `PT90M`, as milliseconds. */
export function parseDelay(text: string, field: string): number {
  refuseCapitalM(text, field);
  return parseStoredDelay(text, field);
}

/** Like parseDelay, for text that may have been stored while `1M` was still taken for a minute. */
export function parseStoredDelay(text: string, field: string): number {
  const delay = readDelay(text, field);
  if (delay !== undefined) return delay;
  if (WORKING_DAYS.test(text.toLowerCase())) {
    const reason = `${quote(text)} counts working days, and this is a fixed length of time. Write it like 30m or 2d.`;
    throw new TicklessError("invalid_time", reason, field);
  }
  const cause = /^\s*\d+\s*$/.test(text) ? "has no unit" : "is not a length of time";
  throw new TicklessError("invalid_time", `${quote(text)} ${cause}. Write it like 45s, 30m, 1h30m or 2d.`, field);
}

/** Like parseStoredDelay, but undefined for text that is no attempt at a delay. */
export function readDelay(text: string, field: string): number | undefined {
  const refuse = (reason: string): never => {
    throw new TicklessError("invalid_time", `${quote(text)} ${reason}`, field);
  };
  const trimmed = text.trim();
  if (trimmed.length > MAX_LENGTH) return undefined;
  const words = plainWords(trimmed).replace(/^p(?=t?\d)([^t]*)t?/, (_, dateUnits: string) =>
    dateUnits.replace("m", "mo"),
  );
  if (/^- ?[\d.]+ ?[a-z]|^\d.* ago$/.test(words)) refuse("counts backward. A delay counts forward from now, like 30m.");

  let total = 0;
  let read = 0;
  const seen = new Set<number>();
  for (const [part, amount, unit = ""] of words.matchAll(/(\d+(?:\.\d+)?|\.\d+) ?([a-z]+),?(?: and)? ?/gy)) {
    if (/^(mos?|months?|y|yrs?|years?)$/.test(unit)) {
      read += part.length;
      // Some printers of ISO 8601 durations write every unit.
      if (Number(amount) === 0) continue;
      refuse("counts in months or years, whose length varies. Use days (30d), a date, or the frequency monthly.");
    }
    const size = UNITS.find(([pattern]) => pattern.test(unit))?.[1];
    if (size === undefined) return undefined;
    if (seen.has(size)) refuse("names one unit twice. Give each once, like 1h30m.");
    seen.add(size);
    total += Number(amount) * size;
    read += part.length;
  }
  if (read === 0 || read < words.length) return undefined;
  if (total > MAX_DELAY) refuse("is longer than 100 years. Check the number and its unit.");
  return Math.round(total);
}

/** The number in a delay such as "3 working days" or "in 1 business day". Undefined for text that names no such days. */
export function readWorkingDayCount(text: string, field: string): number | undefined {
  if (text.trim().length > MAX_LENGTH) return undefined;
  const words = plainWords(text);
  if (!WORKING_DAYS.test(words)) return undefined;
  const count = words
    .replace(WORKING_DAYS, "")
    .trim()
    .replace(/^(the )?next$/, "1");
  if (/^\d+$/.test(count) && Number(count) <= MAX_WORKING_DAYS) return Number(count);
  const reason = `must be a whole number of working days, up to ${MAX_WORKING_DAYS}, and nothing else, like "3 working days".`;
  throw new TicklessError("invalid_time", `${quote(text)} ${reason}`, field);
}

function plainWords(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/^(in |after |\+ ?)| (from now|later)$/g, "")
    .replace(/^an? /, "1 ");
}

/** Such as "1 hour 30 minutes". */
export function delayInWords(delay: number): string {
  const amounts = {
    day: Math.floor(delay / DAY),
    hour: Math.floor((delay % DAY) / HOUR),
    minute: Math.floor((delay % HOUR) / MINUTE),
    second: Math.floor((delay % MINUTE) / SECOND),
  };
  return Object.entries(amounts)
    .filter(([, amount]) => amount > 0)
    .map(([unit, amount]) => `${amount} ${unit}${amount === 1 ? "" : "s"}`)
    .join(" ");
}
