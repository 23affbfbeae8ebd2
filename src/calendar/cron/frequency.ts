import { quote, TicklessError } from "../../contract/errors.js";
import type { CronCalendar } from "../types.js";

const NAMES = ["once", "every_minute", "hourly", "daily", "weekly", "monthly", "custom"] as const;

/** The frequencies that recur by themselves. */
export type Frequency = Exclude<(typeof NAMES)[number], "once" | "custom">;

export function readFrequency(text: string): (typeof NAMES)[number] {
  const wanted = text
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, "_");
  const name = NAMES.find((candidate) => candidate === wanted);
  if (name) return name;
  const reason = `${quote(text)} is not a frequency. Use ${NAMES.join(", ")}; or use the field every or cron.`;
  throw new TicklessError("invalid_input", reason, "frequency");
}

/** The rule that repeats a wall time at a frequency. */
export function frequencyRule(frequency: Frequency, wall: number): Pick<CronCalendar, "cron" | "clampDay"> {
  const date = new Date(wall);
  const day = date.getUTCDate();
  const time = `${date.getUTCMinutes()} ${date.getUTCHours()}`;
  const fields = {
    every_minute: "* * * * *",
    hourly: `${date.getUTCMinutes()} * * * *`,
    daily: `${time} * * *`,
    weekly: `${time} * * ${date.getUTCDay()}`,
    monthly: `${time} ${day === 31 ? "L" : day} * *`,
  }[frequency];
  const cron = date.getUTCSeconds() === 0 ? fields : `${date.getUTCSeconds()} ${fields}`;
  return frequency === "monthly" && (day === 29 || day === 30) ? { cron, clampDay: true } : { cron };
}
