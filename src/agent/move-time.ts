/** "Move that to 9": another time of day, on the same days. */

import {
  DAY,
  dateOf,
  formatDate,
  formatTimeOfDay,
  fromWall,
  localDate,
  type Recurrence,
  readChoice,
  ruleOf,
  timesPerDay,
  timingFrom,
} from "../calendar/index.js";
import type { Schedule, UpdateSchedule } from "../contract/schedules.js";
import type { Context } from "./context.js";
import { calendarOf, momentOf } from "./task-timing.js";

type Change = Pick<UpdateSchedule, "run_at" | "custom_cron" | "rrule" | "start_at">;

/** Undefined if the time of day alone says it, or if the task has no one time of day to move. */
export function atTimeOfDay(task: Schedule, time: number, isOnce: boolean, context: Context): Change | undefined {
  const { pattern } = readChoice(timingFrom(task));
  if (pattern.kind === "once") {
    const run_at = onDateOfNextRun(task, time, context);
    return run_at ? { run_at } : undefined;
  }
  if (isOnce || pattern.kind === "frequency") return undefined;
  if (pattern.kind === "cron") return cronAt(pattern.cron, time);
  if (pattern.kind === "rrule") return rruleAt(task, pattern.recurrence, time);
  const onItsDate = pattern.intervalMs >= DAY && onDateOfNextRun(task, time, context);
  return { start_at: onItsDate || formatTimeOfDay(time) };
}

function onDateOfNextRun(task: Schedule, time: number, { zone, now }: Context): string | undefined {
  const calendar = task.next_run_at ? undefined : calendarOf(task);
  const next = calendar?.kind === "once" ? calendar.at : Date.parse(task.next_run_at ?? "");
  if (Number.isNaN(next)) return undefined;
  const date = localDate(next, zone);
  return fromWall(date * DAY + time, zone) > now() ? wallText(date, time) : undefined;
}

function cronAt(cron: string, time: number): Change | undefined {
  if (timesPerDay(ruleOf({ cron })) > 1) return undefined;
  const fields = cron.split(" ");
  const days = fields.slice(fields.length === 5 ? 2 : 3);
  const at = new Date(time);
  const seconds = at.getUTCSeconds() > 0 || days.length > 3 ? [at.getUTCSeconds()] : [];
  return { custom_cron: [...seconds, at.getUTCMinutes(), at.getUTCHours(), ...days].join(" ") };
}

/** The time goes into the start, whose date stays, since the beat and COUNT count from it. */
function rruleAt(task: Schedule, recurrence: Recurrence, time: number): Change | undefined {
  const { parts, start, added, excluded, changes } = recurrence;
  const hasOneTime = [parts.hours, parts.minutes, parts.seconds].every((list) => !list || list.length === 1);
  // A date with a time of its own would no longer match.
  if (!hasOneTime || [...added, ...excluded, ...changes.map(({ at }) => at)].some(({ form }) => form !== "date"))
    return undefined;
  const rrule = task.rrule?.replace(
    /\bBY(HOUR|MINUTE|SECOND)=\d+;?|^DTSTART[;:]\S*(?: \S+)*?\d{8}(T\d+Z?)?|\b(DTSTART|TZID)=[^;\n]*;?/gim,
    "",
  );
  if (!start && (momentOf(task.start_at)?.form ?? "timeOfDay") === "timeOfDay")
    return { rrule, start_at: formatTimeOfDay(time) };
  const calendar = calendarOf(task);
  return calendar?.kind === "rrule" ? { rrule, start_at: wallText(dateOf(calendar.rule.start), time) } : undefined;
}

function wallText(date: number, time: number): string {
  return `${formatDate(date)} ${formatTimeOfDay(time)}`;
}
