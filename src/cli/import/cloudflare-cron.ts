import { weekdaysCountedFromSunday } from "../../calendar/index.js";
import { quote, TicklessError } from "../../contract/errors.js";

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
  return [...fields, weekdaysCountedFromSunday(weekdays, refuseItem)].join(" ");
}
