// What the rest of src/ may use of the calendar: reading timings, describing them, and stepping through them.
// It loads several libraries, so the engine uses stepping.ts, and the SDK and the settings use syntax.ts.
export { type AgendaEntry, mergeRuns, type Place } from "./agenda.js";
export { weekdaysCountedFromSunday } from "./cron/eventbridge.js";
export { ruleOf } from "./cron/rule.js";
export { checkCron, splitZonePrefix } from "./cron/syntax.js";
export { cronOf, describeCalendar } from "./describe.js";
export { withExceptionsFollowing, withSpentFollowing } from "./exceptions/follow-edit.js";
export { type Move, movesOf, moveTo } from "./exceptions/moves.js";
export { rewriteExceptions } from "./exceptions/rewrite.js";
export {
  countUnskipped,
  isSkipped,
  nextUnskipped,
  type Skip,
  type Span,
  skippedDateOf,
  skipsOf,
  snoozedRun,
  unskippedSpans,
} from "./exceptions/skips.js";
export { dateNameOf, namesOfDate, namesOfOccurrence, SNOOZE, spanOfName, usualRunOf } from "./exceptions/sources.js";
export { type Exceptions, ownExceptionsOf, withOwnExceptions } from "./exceptions/stored.js";
export { findGapBelow } from "./gaps.js";
export { refuseAmbiguous } from "./input/ambiguous.js";
export { canFollowWorkingDays, readChoice } from "./input/choice.js";
export { refuseClashes } from "./input/clashes.js";
export { parseDelay, parseStoredDelay, readWorkingDayCount, refuseCapitalM } from "./input/delay.js";
export { dueSecondOf, instantOf, type Moment, parseInstant, readMoment } from "./input/moment.js";
export { pinTiming } from "./input/pin.js";
export { resolveCalendar, showTime } from "./input/resolve.js";
export { movesWallTimes, reviseCalendar } from "./input/revise.js";
export { patchTiming, timingFrom, zoneNamedBy } from "./input/timing.js";
export { timingWarnings } from "./input/warnings.js";
export { type RunsOfDay, runsByDay } from "./month.js";
export { countOccurrences, nextOccurrence, nextToPlan, occurrencesBetween } from "./occurrences.js";
export { checkReadable, firesMoreThanDaily, isReadable } from "./pattern.js";
export type { Recurrence } from "./rrule/lines.js";
export { OverBudgetError, RequestBudget, STEP_LIMITS, unlessOverBudget, withinScheduleBudget } from "./steps.js";
export { formatTimeOfDay, timesPerDay } from "./times-of-day.js";
export type { Calendar, Exception, ResolveOptions, Timing } from "./types.js";
export { DAY, dateOf, formatDate, LAST_INSTANT, SECOND, WEEKDAYS, weekdayOf } from "./units.js";
export { countingDaysOf, endOfDelay } from "./working-time/counted.js";
export { isDayOff, readDays, readHolidayNames, showDays } from "./working-time/day-lists.js";
export { countDroppedRuns, describeDaysEdit } from "./working-time/dropped-runs.js";
export { zoneOf } from "./working-time/restricted.js";
export { type Days, workingDaysOf } from "./working-time/working-days.js";
export { formatInZone, fromWall, knowsZone, localDate, startOfDate, toWall } from "./zones/time.js";
export { resolveZone } from "./zones/windows.js";
