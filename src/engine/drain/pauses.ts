// This file ends the pauses that were given an `until`. The tick arms those times, and the claim reports when one has
// come.
import { nextOccurrence } from "../../calendar/occurrences.js";
import { untilFresh } from "../../store/database.js";
import type { Written } from "../../store/executions/settle.js";
import { type EndedPause, findEndedPauses, keepPaused } from "../../store/schedules/exceptions.js";
import { type ScheduleChange, writeSchedules } from "../../store/schedules/write.js";
import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";

const MAX_PER_CALL = 500;

/** Resumes one page of the schedules whose pause has ended. The caller must touch before it, and arm after it. */
export function endPauses({ database, log, settings }: Invocation, now: number): Promise<Written> {
  return untilFresh(async () => {
    const ended = await findEndedPauses(database, now, Math.min(MAX_PER_CALL, settings.budget.executions));
    if (ended.length === 0) return { due: [] };
    const unreadable: number[] = [];
    const changes = ended.flatMap((pause) => {
      try {
        return resumeOf(pause);
      } catch (error) {
        // A schedule whose timing cannot be read loses its `until`, or every claim would find it due again (P10).
        log({ level: "error", event: "resume_failed", schedule_id: pause.id, error: describeError(error) });
        unreadable.push(pause.id);
        return [];
      }
    });
    const after = unreadable.length > 0 ? [keepPaused(unreadable)] : [];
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
