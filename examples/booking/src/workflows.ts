import { defineWorkflow, snooze } from "tickless-sdk/serve";
import * as z from "zod";
import { Booking, bookings } from "./bookings.js";
import { mailer } from "./mail.js";

const HOUR = 3_600_000;
const HOURS_BEFORE = [24, 1];

export const remind = defineWorkflow({
  id: "remind",
  input: Booking.extend({ hours: z.number() }),
  defaults: { max_retries: 8, retry_delay_secs: 30 },
  async run({ input, execution_id }) {
    const text = `Your appointment is in ${input.hours} h, at ${input.starts_at}.`;
    const answer = await mailer.send(execution_id, { to: input.email, text });
    return answer === "over_quota" ? snooze("15m") : answer;
  },
});

export const agenda = defineWorkflow({
  id: "agenda",
  schedule: { cron: "0 7 * * MON-FRI", timezone: "Europe/Berlin" },
  run({ scheduled_for, execution_id }) {
    const hoursAway = ({ starts_at }: Booking): number => (Date.parse(starts_at) - Date.parse(scheduled_for)) / HOUR;
    const today = [...bookings.values()].filter((booking) => hoursAway(booking) >= 0 && hoursAway(booking) < 24);
    if (today.length > 0) return mailer.send(execution_id, { to: "desk@example.com", text: `Today: ${today.length}` });
  },
});

/** The same key again moves a reminder. One whose time has passed is skipped, and its earlier time no longer fires. */
export async function setReminders(id: string, booking: Booking): Promise<void> {
  for (const hours of HOURS_BEFORE) {
    const run_at = new Date(Date.parse(booking.starts_at) - hours * HOUR);
    await remind.schedule({ ...booking, hours }, { run_at, key: `booking:${id}:${hours}h`, if_past: "skip" });
  }
}

export async function cancelReminders(id: string): Promise<void> {
  for (const hours of HOURS_BEFORE) await remind.cancel(`booking:${id}:${hours}h`);
}
