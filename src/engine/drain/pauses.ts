// This file ends the pauses that were given an `until`. The tick arms those times, and the claim reports when one has
// come.
import { nextOccurrence, STEP_LIMITS } from "../../calendar/stepping.js";
import { untilFresh } from "../../store/database.js";
import type { Written } from "../../store/executions/settle.js";
import { type EndedPause, findEndedPauses, keepPaused } from "../../store/schedules/exceptions.js";
import { type ScheduleChange, writeSchedules } from "../../store/schedules/write.js";
import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";
import { pauseReasonFor } from "./advance.js";
import { BATCH_ROWS } from "./tuning.js";

/** Resumes one page of the schedules whose pause has ended. The caller must touch before it, and arm after it. */
export function endPauses({ calendarBudget, database, log, settings }: Invocation, now: number): Promise<Written> {
  return untilFresh(async () => {
    const ended = await findEndedPauses(database, now, Math.min(BATCH_ROWS, settings.budget.executions));
    if (ended.length === 0) return { due: [] };
    const changes: ScheduleChange[] = [];
    const idsByReason = new Map<string, number[]>();
    // The drain claims nothing meanwhile, so costly rules end the page early.
    const stopAt = calendarBudget.spent + STEP_LIMITS.schedule;
    for (const pause of ended) {
      if (calendarBudget.spent >= stopAt) break;
      try {
        changes.push(calendarBudget.within(STEP_LIMITS.search, () => resumeOf(pause)));
      } catch (error) {
        // A schedule that cannot be planned loses its `until`, or every claim would find it due again (P10).
        log({ level: "error", event: "resume_failed", schedule_id: pause.id, error: describeError(error) });
        const reason = pauseReasonFor(error);
        idsByReason.set(reason, [...(idsByReason.get(reason) ?? []), pause.id]);
      }
    }
    const after = [...idsByReason].flatMap(([reason, ids]) => keepPaused(now, ids, reason));
    return writeSchedules(database, now, { changes, after, origin: { reason: "Its pause has ended." } });
  });
}

/** The next occurrence is counted from the end of the pause. Counted from now, a late engine would lose some (P1). */
function resumeOf({ id, revision, calendar, paused_until, last_occurrence }: EndedPause): ScheduleChange {
  return {
    id,
    revision,
    action: "resume",
    next: nextOccurrence(calendar, Math.max(paused_until - 1, last_occurrence ?? 0)),
  };
}
