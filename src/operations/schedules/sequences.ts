/** What may still change about a one-off once its run has stored a step. */
import { TicklessError } from "../../contract/errors.js";
import type { ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import { isSameContent } from "./settings.js";
import { hasReadableTiming, isRetimed } from "./timing.js";

/** New input would reach only the later steps, and a new time would run the stored ones again. */
export function refuseChangeOfSequence(current: ScheduleRow, wanted: ScheduleSettings): void {
  if (!current.is_in_sequence) return;
  const hasNewTime = hasReadableTiming(current) && isRetimed(current.calendar, wanted.calendar);
  if (!hasNewTime && isSameContent(current.content, wanted.content)) return;
  const reason =
    'This one-off\'s sequence has begun, so it keeps its input and its time. Send it a signal instead. With if_exists: "keep" it is left as it is, and with "restart" it is cancelled and begins anew.';
  throw new TicklessError("conflict", reason);
}

/** A snooze is a new run, which would begin again at the first step. */
export function refuseSnoozeOfSequence({ is_in_sequence }: ScheduleRow): void {
  if (!is_in_sequence) return;
  const reason = "This one-off's sequence has begun, so it cannot be snoozed. To put it off, pause it with `until`.";
  throw new TicklessError("wrong_state", reason);
}
