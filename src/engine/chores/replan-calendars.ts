// A replan carries the edit of a working-day calendar to the next execution of each schedule that uses it, a page at a
// time. Until the replan reaches a schedule, the drain keeps that schedule from firing on a day that is now off.
import { isSkipped, replan, storedCalendar } from "../../calendar/stepping.js";
import { isSameJson } from "../../core/json.js";
import {
  findReplanPage,
  type ReplanPage,
  type SchedulePlan,
  type ScheduleToReplan,
  writeReplans,
} from "../../store/calendars/replan.js";
import { StaleReadError } from "../../store/database.js";
import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";
import { writeAndWake } from "../wakeups/write.js";

const MAX_PAGE_SIZE = 1000;
const MAX_PAGES = 10;
const WORK_FOR_MS = 10_000;
/** A page costs this many subrequests, for its read, its write, the touch and the arming. */
const CALLS_PER_PAGE = 6;
/**
 * A drain that claimed before the edit still advances by the old working days. This long after the edit, it has either
 * done so or died.
 */
const CLAIMS_SETTLED_AFTER_MS = 120_000;

/** Works on every unfinished replan, or on one calendar's. Returns whether nothing is left to do. */
export async function replanCalendars(invocation: Invocation, calendarId?: string): Promise<boolean> {
  const { calendarBudget, clock, database, meter, settings } = invocation;
  const size = Math.min(MAX_PAGE_SIZE, settings.budget.executions);
  const deadline = clock.now() + WORK_FOR_MS;
  // These calendars can get no further until the next tick, and must not hold up those that were edited later (P10).
  const putOff: string[] = [];
  for (let pages = 0; pages < MAX_PAGES && clock.now() < deadline; pages++) {
    const page = await findReplanPage(database, size, { only: calendarId, except: putOff });
    if (!page) return putOff.length === 0;
    // The touch makes the next tick sweep and run this chore again, in case this invocation does not finish it.
    await invocation.wakeups.beforeWrite();
    if (meter.remaining < 2 * CALLS_PER_PAGE || calendarBudget.isSpent) break;
    const now = clock.now();
    const planned = calendarBudget.mapWhileLeft(page.schedules, (schedule) => planFor(invocation, schedule, page, now));
    const plans = planned.flat();
    const mayBeStale = now < page.edited_at + CLAIMS_SETTLED_AFTER_MS;
    const busy = (mayBeStale && page.schedules.find(({ is_claimed }) => is_claimed)?.id) || null;
    const isLastPage = planned.length === page.schedules.length && planned.length < size;
    const to = isLastPage ? null : (page.schedules[planned.length - 1] as ScheduleToReplan).id;
    try {
      const { is_done } = await writeAndWake(invocation.wakeups, () =>
        writeReplans(database, now, page, { to, busy, plans }),
      );
      if (to === null && calendarId !== undefined) return is_done;
      if (to === null && !is_done) putOff.push(page.working_days.id);
    } catch (error) {
      // Another invocation has taken this page, or the calendar has been edited again.
      if (error instanceof StaleReadError) continue;
      if (calendarId !== undefined) throw error;
      invocation.log({ level: "error", event: "chore_failed", chore: "calendars", error: describeError(error) });
      putOff.push(page.working_days.id);
    }
  }
  return false;
}

function planFor({ log }: Invocation, schedule: ScheduleToReplan, page: ReplanPage, now: number): SchedulePlan[] {
  const { id, revision, execution_id, planned, reached } = schedule;
  // A due execution is left to the drain, which reads the present working days. An active schedule with no next run is
  // left without one.
  if (schedule.state === "active" && (planned === null || planned <= now || schedule.is_claimed)) return [];
  const after = Math.max(page.edited_at, schedule.updated_at, schedule.last_recorded ?? 0);
  try {
    const edited = { ...schedule.calendar, workingDays: page.working_days };
    const { calendar, next, ...passed } = replan(edited, { planned, reached, lastSent: schedule.last_sent, after });
    // Nobody misses a skipped occurrence. A one-off still needs its record, as it has no other run to go on to.
    const row = { calendar, skips: schedule.skips, snoozed_until: null };
    const missed = passed.missed.filter((time) => calendar.kind === "once" || !isSkipped(row, time));
    // If the edit leaves no later occurrence, the planned run stays, so that undoing the edit brings it back. Otherwise
    // the drain will skip it.
    const moves = planned !== null && next !== planned && (next !== null || missed.length > 0);
    const isChanged = !isSameJson(storedCalendar(calendar), schedule.calendar);
    if (!moves && !isChanged && missed.length === 0 && schedule.state === "active") return [];
    return [{ id, revision, execution_id, calendar: isChanged ? storedCalendar(calendar) : null, moves, next, missed }];
  } catch (error) {
    // One schedule that cannot be read or planned must not hold up the replan of the others (P10).
    log({ level: "error", event: "replan_failed", schedule_id: id, error: describeError(error) });
    return [];
  }
}
