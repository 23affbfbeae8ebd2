import { CronExpressionParser } from "cron-parser";
import { BoundedCache } from "../cache.js";
import { charge, isFirstUse } from "../steps.js";
import type { CronCalendar, TimesOfDay } from "../types.js";
import { readCron } from "./syntax.js";
import { CRON_FIELDS, type CronField, type Term } from "./terms.js";

/** The values that an expression matches, each list sorted. Null means that the field is unrestricted. */
export interface CronRule extends TimesOfDay {
  /** `nearest` holds the days that have a W. From 0 down, they count back from the last. */
  days: { numbers: number[]; beforeLast: number[]; nearest: number[]; clamp: boolean } | null;
  months: number[];
  /** `nth` holds `weekday#count` and `weekday#last`. */
  weekdays: { numbers: number[]; nth: string[] } | null;
  years: number[] | null;
}

const rules = new BoundedCache<string, CronRule>(2000);
const spans = new BoundedCache<string, number[]>(500);
/** cron-parser is called for each range. The few that ordinary expressions have are free, so that those stay quick. */
const STEPS_PER_RANGE = 1500;
const FREE_RANGES = 4;

export function ruleOf({ cron, clampDay }: Pick<CronCalendar, "cron" | "clampDay">): CronRule {
  if (isFirstUse(cron)) {
    const ranges = cron.match(/[-/][^, ]*/g)?.length ?? 0;
    charge(10 * cron.length + STEPS_PER_RANGE * Math.max(ranges - FREE_RANGES, 0));
  }
  return rules.get(clampDay ? `${cron} clamped` : cron, () => compile(cron, clampDay ?? false));
}

function compile(cron: string, clamp: boolean): CronRule {
  const { terms } = readCron(cron, "cron");
  const values = (key: CronField["key"]): number[] => {
    const field = CRON_FIELDS.find((candidate) => candidate.key === key) as CronField;
    const all = terms[key]?.flatMap((term) => expand(term, field)) ?? span(field, field.min, field.max, 1);
    return [...new Set(key === "dayOfWeek" ? all.map((weekday) => weekday % 7) : all)].sort((a, b) => a - b);
  };
  const beforeLast = terms.dayOfMonth?.flatMap((term) => (term.kind === "lastDay" ? term.before : [])) ?? [];
  const nearest = terms.dayOfMonth?.flatMap((term) => (term.kind === "nearestWeekday" ? term.day : [])) ?? [];
  const nth = terms.dayOfWeek?.flatMap((term) => (term.kind === "weekdayOfMonth" ? `${term.weekday}#${term.nth}` : []));
  return {
    seconds: values("second"),
    minutes: values("minute"),
    hours: values("hour"),
    days: terms.dayOfMonth && { numbers: values("dayOfMonth"), beforeLast, nearest, clamp },
    months: values("month"),
    weekdays: terms.dayOfWeek && { numbers: values("dayOfWeek"), nth: [...new Set(nth)].sort() },
    years: terms.year && values("year"),
  };
}

function expand(term: Term, field: CronField): number[] {
  if (term.kind !== "range") return [];
  const { from, to, step } = term;
  if (from <= to) return span(field, from, to, step);
  // Sunday is both 7 and 0, and must be passed only once on the way round.
  const top = field.key === "dayOfWeek" ? 6 : field.max;
  const round = [...(from <= top ? span(field, from, top, 1) : []), ...span(field, field.min, to, 1)];
  return round.filter((_, index) => index % step === 0);
}

/** cron-parser refuses lists that overlap and ranges that wrap, so it is given one forward range at a time. */
function span({ key }: CronField, from: number, to: number, step: number): number[] {
  if (from === to) return [from];
  // cron-parser has no year field.
  if (key === "year") return Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, i) => from + i * step);
  const range = `${from}-${to}/${step}`;
  return spans.get(`${key} ${range}`, () => {
    const expression = CRON_FIELDS.slice(0, 6).map((field) => (field.key === key ? range : field.min));
    const { fields } = CronExpressionParser.parse(expression.join(" "), { tz: "UTC", currentDate: new Date(0) });
    return fields[key].values.map(Number);
  });
}
