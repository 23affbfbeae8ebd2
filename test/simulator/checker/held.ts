// What a schedule's pause holds, and when it lets go.
import type { Row } from "../evidence.js";
import { type Case, type Complain, nameOf, seconds } from "./case.js";
import type { Span } from "./spans.js";

/** From when each pause may have begun, until it must have ended. */
function pausesOf({ calls }: Case): Span[] {
  return calls.flatMap((call, index) => {
    if (call.action !== "pause") return [];
    const resume = calls.slice(index).find(({ action }) => action === "resume");
    return { from: call.sentAt, until: resume?.answeredAt ?? Math.max(call.until ?? Infinity, call.answeredAt) };
  });
}

/** The pauses during which this row was held. A run that was asked for during a pause has no such excuse. */
export function holdsOn(schedule: Case, row: Row): Span[] {
  const held = schedule.evidence.changesOf(row.id).filter(({ isHeld }) => isHeld);
  return pausesOf(schedule).filter(({ from }) => held.some(({ at }) => at >= from));
}

/** A row may be left open at the end only if a pause that nobody has ended holds it, and it says so. */
export const isStillHeld = ({ listed }: Case, { waitingFor }: Row) =>
  waitingFor === "schedule_resume" && listed?.status === "paused";

/** Only a pause holds a row, and a resume neither hastens nor delays what was held. */
export function checkHeld(schedule: Case, complain: Complain) {
  for (const row of schedule.rows) {
    const changes = schedule.evidence.changesOf(row.id);
    let dueAt: number | null = null;
    for (const [index, change] of changes.entries()) {
      const before = changes[index - 1];
      if (change.isHeld && !before?.isHeld) {
        dueAt = before?.status === "pending" && !before.isLeased ? before.dueAt : null;
        const wasPaused = schedule.calls.some(
          ({ action, sentAt, answeredAt }) => action === "pause" && sentAt <= change.at && answeredAt >= changes[0].at,
        );
        if (!wasPaused) complain("P9 held", `${nameOf(row)} was held, though no pause came after it`);
      }
      if (before?.isHeld && change.dueAt !== null && dueAt !== null && change.dueAt !== dueAt) {
        complain("P9 held", `${nameOf(row)} was due at ${seconds(dueAt)}, and then at ${seconds(change.dueAt)}`);
      }
    }
  }
}
