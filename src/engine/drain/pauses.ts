// Ends the pauses that were given an `until`. The sweep arms those times, and the claim says when one has come.
import { nextOccurrence } from "../../calendar/occurrences.js";
import { untilFresh } from "../../store/database.js";
import type { Written } from "../../store/executions/settle.js";
import { type EndedPause, findEndedPauses, keepPaused } from "../../store/schedules/exceptions.js";
import { type ScheduleChange, writeSchedules } from "../../store/schedules/write.js";
import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";

const MAX_PER_CALL = 500;

/** Resumes a page of them. The caller has touched, and arms. */
export function endPauses({ database, log, settings }: Invocation, now: number): Promise<Written> {
  return untilFresh(async () => {
    const ended = await findEndedPauses(database, now, Math.min(MAX_PER_CALL, settings.budget.executions));
    if (ended.length === 0) return { due: [] };
    const unreadable: number[] = [];
    const changes = ended.flatMap((pause) => {
      try {
        return resumeOf(pause);
      } catch (error) {
        // P10: it would be found due for ever.
        log({ level: "error", event: "resume_failed", schedule_id: pause.id, error: describeError(error) });
        unreadable.push(pause.id);
        return [];
      }
    });
    const after = unreadable.length > 0 ? [keepPaused(unreadable)] : [];
    return writeSchedules(database, now, { changes, after, origin: { reason: "Its pause has ended." } });
  });
}

/** It counts from the end of the pause and not from now, so an engine that is late loses no occurrence (P1). */
function resumeOf({ id, revision, calendar, paused_until, last_occurrence }: EndedPause): ScheduleChange {
  return {
    id,
    revision,
    action: "resume",
    next: nextOccurrence(calendar, Math.max(paused_until - 1, last_occurrence ?? 0)),
  };
}
