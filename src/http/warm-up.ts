import "./rest.js";
import { describeCalendar, resolveCalendar, timingFrom, timingWarnings } from "../calendar/index.js";
import { parseInput } from "../contract/parse.js";
import { CreateSchedule } from "../contract/schedules.js";
import { tidy } from "../contract/tidy.js";

/** A Worker has no time of day while it starts. */
const NOW = Date.UTC(2030, 0, 1);
const SAMPLES = [{ run_at: "1h" }, { cron: "0 9 * * MON-FRI", timezone: "Europe/Berlin" }];

/**
 * Does what is slow only the first time: building the API's schemas, loading the zone rules and compiling the calendar
 * code. Cloudflare gives start-up a second of CPU, and a request on its free plan 10 ms. Nothing here may do I/O, set a
 * timer or draw a random number, which a starting Worker is refused.
 */
export function warmUp(): void {
  for (const sample of SAMPLES) {
    const timing = timingFrom(parseInput(CreateSchedule, tidy(CreateSchedule, { workflow_id: "sample", ...sample })));
    const calendar = resolveCalendar(timing, { now: NOW });
    describeCalendar(calendar);
    timingWarnings(timing, calendar, NOW);
  }
}
