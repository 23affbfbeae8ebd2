import { quote, TicklessError } from "../../contract/errors.js";
import { readRate } from "../cron/eventbridge.js";
import { type Frequency, readFrequency } from "../cron/frequency.js";
import { ruleOf } from "../cron/rule.js";
import { looksLikeCron, readCron } from "../cron/syntax.js";
import { type Recurrence, readRecurrence } from "../rrule/lines.js";
import { countsDays } from "../rrule/wall.js";
import type { Restrictions, Timing } from "../types.js";
import { SECOND } from "../units.js";
import { readRestrictions } from "../working-time/restrictions.js";
import { canStandIn } from "../zones/tzid.js";
import { isSameZone, isWindowsNameOf, resolveZone } from "../zones/windows.js";
import { parseStoredDelay, readDelay } from "./delay.js";
import { type Moment, readMoment } from "./moment.js";

type Pattern =
  | { kind: "once"; runAt: Moment }
  | { kind: "every"; intervalMs: number }
  | { kind: "cron"; cron: string; field: string }
  | { kind: "rrule"; recurrence: Recurrence }
  | { kind: "frequency"; frequency: Frequency; runAt: Moment | null };

/** What a timing asks for, with its spelling gone and the present not yet applied. */
export interface Choice {
  pattern: Pattern;
  timezone: string | null;
  startAt: Moment | null;
  endAt: Moment | null;
  restrictions: Restrictions;
}

/** An export describes its zone as it is now, however long ago the event began. */
const RECENT_ZONE_RULES = Date.UTC(2025, 0);
const RULE_FIELDS = ["cron", "custom_cron", "every", "rrule", "run_at"] as const;

export function readChoice(timing: Timing): Choice {
  // Forms and models fill the fields they do not use with blanks.
  const given: Timing = Object.fromEntries(
    Object.entries(timing).filter(([, text]) => typeof text === "string" && text.trim() !== ""),
  );
  const frequency = given.frequency === undefined ? undefined : readFrequency(given.frequency);
  const [first, second] = RULE_FIELDS.filter((field) => given[field] !== undefined);
  if (first && second) {
    const hint = given.run_at ? " To delay the first run of a recurring schedule, use start_at." : "";
    refuse(second, `cannot be combined with ${first}. Give only one of them.${hint}`);
  }
  // With nothing else to go on, a blank field is the likely mistake, and its own reader names it.
  const field = first ?? (frequency ? undefined : RULE_FIELDS.find((name) => typeof timing[name] === "string"));
  const text = (field && timing[field]) ?? "";
  let timezone = given.timezone === undefined ? null : resolveZone(given.timezone, "timezone");

  let pattern: Pattern;
  const rate = readRate(text);
  if (field === "rrule") {
    if (frequency && frequency !== "custom")
      refuse("rrule", "cannot be combined with frequency. Give only one of them.");
    const recurrence = readRecurrence(text);
    timezone = zoneOfRecurrence(recurrence, timezone);
    pattern = { kind: "rrule", recurrence };
  } else if (field && rate !== undefined) {
    if (frequency && frequency !== "custom") refuse(field, "cannot be combined with frequency. Give only one of them.");
    pattern = { kind: "every", intervalMs: readInterval(rate, field) };
  } else if (field === "cron" || field === "custom_cron" || (field === "run_at" && holdsCron(text))) {
    if (frequency && frequency !== "custom") {
      refuse("frequency", `${frequency} contradicts the cron expression in ${field}. Leave it out, or use custom.`);
    }
    const { expression, zone } = readCron(text, field);
    if (zone !== undefined) timezone = agreeOnZone(resolveZone(zone, field), timezone, `the prefix of ${field}`);
    pattern = { kind: "cron", cron: expression, field };
  } else if (field === "every") {
    if (frequency) refuse("every", "cannot be combined with frequency. Give only one of them.");
    pattern = { kind: "every", intervalMs: readInterval(text, field) };
  } else if (frequency === "custom") {
    refuse("custom_cron", 'is required with the frequency custom. Give a cron expression, such as "0 9 * * MON".');
  } else if (frequency && frequency !== "once") {
    pattern = { kind: "frequency", frequency, runAt: field ? readMoment(text, field) : null };
  } else if (field) {
    const bound = (["start_at", "end_at"] as const).find((name) => given[name] !== undefined);
    if (bound) refuse(bound, "bounds a recurring schedule, and this one fires once. Leave it out, or add a frequency.");
    pattern = { kind: "once", runAt: readMoment(text, field) };
  } else if (frequency) {
    refuse("run_at", "is required with the frequency once. Give a time or a delay, such as 30m.");
  } else {
    refuse(undefined, "No timing was given. Give one of cron, run_at, frequency, every or rrule.");
  }

  return {
    pattern,
    timezone,
    startAt: given.start_at === undefined ? null : readMoment(given.start_at, "start_at"),
    endAt: given.end_at === undefined ? null : readMoment(given.end_at, "end_at"),
    restrictions: readRestrictions(given),
  };
}

/** Whether `followsWorkingDays` makes any difference to a timing. */
export function canFollowWorkingDays({ pattern, restrictions }: Choice): boolean {
  const { calendarId, onDayOff, hours } = restrictions;
  if (calendarId === undefined) return false;
  if (hours && hours.to < hours.from) return true;
  if (onDayOff !== "skip") return false;
  if (pattern.kind === "cron") return Boolean(ruleOf(pattern).days?.nearest.length);
  return pattern.kind === "rrule" && countsDays(pattern.recurrence.parts);
}

function holdsCron(runAt: string): boolean {
  return looksLikeCron(runAt) && readDelay(runAt, "run_at") === undefined;
}

function zoneOfRecurrence(
  { zone, windowsZone, customZone, start }: Recurrence,
  timezone: string | null,
): string | null {
  if (timezone && windowsZone && isWindowsNameOf(windowsZone, timezone)) return timezone;
  if (zone) return agreeOnZone(zone, timezone, "the TZID of rrule");
  if (!customZone) return timezone ?? (start?.form === "instant" ? "UTC" : null);
  if (timezone && canStandIn(timezone, customZone, Math.max(start?.value ?? 0, RECENT_ZONE_RULES))) return timezone;
  const cause = timezone ? `${timezone} has other offsets than` : "is required, because no zone is known by";
  const reason = `${cause} the TZID of rrule, ${quote(customZone.name)}. Give the IANA name of the event's zone, such as Europe/Berlin.`;
  throw new TicklessError("invalid_timezone", reason, "timezone");
}

function agreeOnZone(named: string, timezone: string | null, source: string): string {
  if (timezone === null || isSameZone(timezone, named)) return timezone ?? named;
  const reason = `${timezone} contradicts ${source}, which says ${named}. Give the zone once.`;
  throw new TicklessError("invalid_timezone", reason, "timezone");
}

function readInterval(text: string, field: string): number {
  const length = text
    .trim()
    .replace(/^every\s+/i, "")
    .replace(/^(second|minute|hour|day|week)$/i, "1 $1");
  const interval = parseStoredDelay(length, field);
  if (interval >= SECOND && interval % SECOND === 0) return interval;
  throw new TicklessError("invalid_time", `${quote(text)} must be a whole number of seconds, 1s or more.`, field);
}

function refuse(field: string | undefined, reason: string): never {
  throw new TicklessError("invalid_input", reason, field);
}
