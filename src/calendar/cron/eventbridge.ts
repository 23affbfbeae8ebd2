// Amazon EventBridge's expressions: minute first, year last, and weekdays counted from 1 = Sunday.
import { type CronField, readTerm } from "./terms.js";

const NAMES = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
const WEEKDAY: CronField = { key: "dayOfWeek", label: "weekday", min: 1, max: 7, names: NAMES };

type Refuse = (reason: string) => never;

/** The length of time inside `rate(…)`. */
export function readRate(text: string): string | undefined {
  return /^rate\s*\((.*)\)$/i.exec(text.trim())?.[1];
}

/** Our spelling of the fields inside `cron(…)`, which are in upper case and one space apart. */
export function fromEventBridge(expression: string, refuse: Refuse): string {
  const fields = expression.split(" ");
  if (fields.length !== 6) refuse("does not have EventBridge's six fields: minute, hour, day, month, weekday, year.");
  const [minute, hour, day, month, weekdays = "", year] = fields.map((field) => (field === "?" ? "*" : field));
  const named = weekdaysCountedFromSunday(weekdays, (reason) => refuse(`has a bad weekday (1 is Sunday): ${reason}`));
  const five = [minute, hour, day, month, named].join(" ");
  return year === "*" ? five : `0 ${five} ${year}`;
}

/** Set if six fields have `?` where ours have the hour or the month, and EventBridge's a day. */
export function eventBridgeHint(expression: string): string | undefined {
  const fields = expression.split(" ");
  if (fields.length !== 6 || (fields[2] !== "?" && fields[4] !== "?")) return undefined;
  const dialect =
    " It looks like EventBridge's form, minute first and year last, where six fields here put seconds first.";
  try {
    const ours = fromEventBridge(expression, (reason) => {
      throw new Error(reason);
    });
    return `${dialect} Write "${ours}", or "cron(${expression})".`;
  } catch {
    return `${dialect} Wrap it in cron(…) to have it read that way.`;
  }
}

/** A weekday field of a dialect that counts from 1 = Sunday, in names, which mean the same to all. */
export function weekdaysCountedFromSunday(list: string, refuse: Refuse): string {
  if (list === "*") return list;
  return list
    .split(",")
    .map((item) => inNames(item, refuse))
    .join(",");
}

function inNames(item: string, refuse: Refuse): string {
  // Alone, L is the last day of the week.
  const term = readTerm(item === "L" ? "7" : item, WEEKDAY, refuse);
  const nameOf = (weekday: number): string => NAMES[(weekday + 6) % 7] as string;
  if (term.kind === "weekdayOfMonth") return nameOf(term.weekday) + (term.nth === "last" ? "L" : `#${term.nth}`);
  const { from, to, step } = term as Extract<typeof term, { kind: "range" }>;
  if (step === 1 && from < to) return `${nameOf(from)}-${nameOf(to)}`;
  // Steps are spelled out: an open one would run on to the second Sunday that Tickless has, at 7.
  const count = Math.floor(((to - from + 7) % 7) / step) + 1;
  return Array.from({ length: count }, (_, index) => nameOf(from + index * step)).join(",");
}
