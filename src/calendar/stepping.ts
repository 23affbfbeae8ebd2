// What the engine and the store need to step through stored timings. It loads nothing that only reads or describes
// one, because every wake pays for what this file imports.
export type { Place, Planned } from "./agenda.js";
export { isOnChosenDate, movesOf, moveTo } from "./exceptions/moves.js";
export { isSkipped, type Span, snoozedRun } from "./exceptions/skips.js";
export type { Exceptions } from "./exceptions/stored.js";
export { countOccurrences, nextOccurrence, nextToPlan } from "./occurrences.js";
export { isReadable } from "./pattern.js";
export { ifQuick, OverBudgetError, RequestBudget, STEP_LIMITS, STEPS_PER_MS, stepsTaken } from "./steps.js";
export type { Calendar, Timing, WorkingDays } from "./types.js";
export { endOfDelay, timeAskedFor } from "./working-time/counted.js";
export { isTimeOfPattern, movedIntoPast, replan, withOneOffMoved } from "./working-time/replan.js";
export { firingOf, isRestricted, nextAllowed, zoneOf } from "./working-time/restricted.js";
export { type Days, storedCalendar } from "./working-time/working-days.js";
export { localDate } from "./zones/time.js";
