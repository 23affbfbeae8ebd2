import { quote, TicklessError } from "../../contract/errors.js";
import { type CronField, readTerm } from "../../core/calendar/cron-terms.js";

const NAMES = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
const WEEKDAY: CronField = { key: "dayOfWeek", label: "weekday", min: 1, max: 7, names: NAMES };

/** Cloudflare counts weekdays from 1 = Sunday, and Tickless from 0. Names mean the same to both. */
export function fromCloudflareCron(expression: string): string {
  const refuse = (reason: string): never => {
    throw new TicklessError("invalid_cron", `${quote(expression)} ${reason}`, "cron");
  };
  const fields = expression
    .trim()
    .toUpperCase()
    .replace(/\s*,\s*/g, ",")
    .split(/\s+/);
  if (fields.length !== 5) refuse("does not have Cloudflare's five fields.");
  const weekdays = fields.pop() as string;
  const refuseItem = (reason: string): never => refuse(`has a bad weekday (to Cloudflare, 1 is Sunday): ${reason}`);
  const items = weekdays === "*" ? ["*"] : weekdays.split(",").map((item) => inNames(item, refuseItem));
  return [...fields, items.join(",")].join(" ");
}

function inNames(item: string, refuse: (reason: string) => never): string {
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
