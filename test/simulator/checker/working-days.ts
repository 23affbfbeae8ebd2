// When a schedule was closed by its hours or by a day off, given the edits of its calendar of working days.
import { DAY, isClosed, MINUTE, occurrencesOf } from "../calendars.js";
import type { Row } from "../evidence.js";
import { TICK } from "../fault-kinds.js";
import type { Case } from "./case.js";
import { clipped, isWithin, type Span } from "./spans.js";

/** Each state of the calendar, from when it may have begun until it must have ended. */
export function versionsOf({ calendar, calls }: Case) {
  const edits = calls.filter((call) => call.action === "edit-days");
  return [{ calendar, sentAt: -Infinity }, ...edits].map((version, index) => ({
    calendar: version.calendar,
    from: version.sentAt,
    until: edits[index]?.answeredAt ?? Infinity,
  }));
}

const possibleAt = (schedule: Case, time: number) => versionsOf(schedule).filter((version) => isWithin(version, time));

const mayBeClosed = (schedule: Case, time: number) =>
  possibleAt(schedule, time).some(({ calendar }) => calendar && isClosed(calendar, time));

/** Whether the row's own day, or the day on which it ended, was off in a calendar that had applied to it by then. */
export const wasOnDayOff = (schedule: Case, { occurrence, finishedAt }: Row) =>
  versionsOf(schedule)
    .filter(({ calendar, from, until }) => calendar?.dayOff && from <= finishedAt && until > occurrence)
    .some(({ calendar }) => isClosed(calendar, occurrence) || isClosed(calendar, finishedAt));

/** Whether a row waits for hours or a day after the run. An edit that gives a day back does not bring it forward. */
export function waitsForOpening(schedule: Case, { id }: Row) {
  const { endedAt } = schedule.evidence;
  const last = schedule.evidence.changesOf(id).at(-1);
  return mayBeClosed(schedule, endedAt) || (last?.dueAt > endedAt && mayBeClosed(schedule, last.at));
}

export const isSurelyClosed = (schedule: Case, time: number) =>
  possibleAt(schedule, time).every(({ calendar }) => isClosed(calendar, time));

/** Whether the row records an occurrence that an edit moved to the day before, when it was too late for that. */
export function wasMovedIntoPast({ calendar, calls }: Case, { status, occurrence, finishedAt }: Row) {
  if (status !== "missed" || calendar?.dayOff?.policy !== "previous") return false;
  const source = occurrence + DAY;
  const hasMovedIt = (call: Case["calls"][number]) =>
    call.action === "edit-days" && call.sentAt <= finishedAt && isClosed(call.calendar, source);
  return (
    calls.some(hasMovedIt) && occurrencesOf({ ...calendar, dayOff: { ...calendar.dayOff, date: "" } }).includes(source)
  );
}

export function closedSpans(schedule: Case): Span[] {
  if (!schedule.calendar?.hours && !schedule.calendar?.dayOff) return [];
  const minutes = Array.from({ length: Math.floor(schedule.evidence.endedAt / MINUTE) + 1 }, (_, at) => at * MINUTE);
  const closed = versionsOf(schedule).flatMap((version) => {
    const starts = minutes.filter((from) => isClosed(version.calendar, from));
    return clipped(
      starts.map((from) => ({ from, until: from + MINUTE })),
      version,
    );
  });
  // An edit whose answer says that it is still replanning is finished by the next tick.
  const replanning = schedule.calls.filter(({ isReplanning }) => isReplanning);
  return [...closed, ...replanning.map(({ sentAt, answeredAt }) => ({ from: sentAt, until: answeredAt + TICK }))];
}
