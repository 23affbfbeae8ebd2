/** What can be told of a task's timing from REST's answer. */

import {
  type Calendar,
  describeCalendar,
  type Moment,
  readChoice,
  resolveCalendar,
  timingFrom,
} from "../calendar/index.js";
import type { Schedule } from "../contract/schedules.js";

/** Undefined for a cron expression. */
export function momentOf(runAt: string | null | undefined): Moment | undefined {
  if (!runAt?.trim()) return undefined;
  const { pattern } = readChoice({ run_at: runAt });
  return pattern.kind === "once" ? pattern.runAt : undefined;
}

/** The task's cron expression, in whichever field it was given. */
export function cronOfTask({ cron, custom_cron, run_at }: Schedule): string | undefined {
  return cron || custom_cron || (run_at && !momentOf(run_at) ? run_at : undefined);
}

export function repeats(task: Schedule): boolean {
  return Boolean(cronOfTask(task) || task.every || task.rrule || (task.frequency ?? "once") !== "once");
}

/**
 * A timing such as "in 30m" took its meaning at a moment that REST does not tell.
 * A reading counts only if it has the scheduler's own description.
 */
export function calendarOf(task: Schedule): Calendar | undefined {
  return [task.updated_at, task.created_at]
    .flatMap((moment) => {
      try {
        return resolveCalendar(timingFrom(task), { now: Date.parse(moment), allowPast: true });
      } catch {
        return [];
      }
    })
    .find((calendar) => describeCalendar(calendar) === task.description);
}
