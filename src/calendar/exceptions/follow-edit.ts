// When an edit of the timing shifts an occurrence, its skip or move goes with it, and so does the fact that it was sent.
import { iso } from "../../core/time.js";
import { ruleOf } from "../cron/rule.js";
import { movesWallTimes } from "../input/revise.js";
import { firesMoreThanDaily, firstOfPattern } from "../pattern.js";
import { STEP_LIMITS, unlessOverBudget } from "../steps.js";
import type { Calendar, Exception } from "../types.js";
import { DAY, dateOf, HOUR, roundDown, SECOND, weekdayOf } from "../units.js";
import { withOneOffMoved } from "../working-time/replan.js";
import { firingOf, isRestricted, zoneOf } from "../working-time/restricted.js";
import { fromWall, localDate, toWall } from "../zones/time.js";
import { movesOf, moveTo, runOfMove } from "./moves.js";
import { dateNameOf, firstNamed, isDateName, SNOOZE, sourcesOf, usualRunOf } from "./sources.js";
import { type Exceptions, ownExceptionsOf, withOwnExceptions } from "./stored.js";

/** The stretch of wall time around a wall time. The end is exclusive. */
type Period = (wall: number) => [start: number, end: number];

const WITHIN_A_DAY: Period[] = [HOUR, DAY].map((unit) => (wall) => [
  roundDown(wall, unit),
  roundDown(wall, unit) + unit,
]);
const LONGER: Period[] = [weekAround, monthsAround(1), monthsAround(3), monthsAround(12)];
/** A period with more times than this is not compared. */
const MOST_TIMES = 64;

interface Edit {
  old: Calendar;
  edited: Calendar;
  now: number;
}

/** The edited calendar, with the skips and moves that callers made under the old one. */
export function withExceptionsFollowing(current: Exceptions, edited: Calendar, now: number): Calendar {
  const own = ownExceptionsOf(current);
  if (own.length === 0) return edited;
  const edit = { old: current.calendar, edited, now };
  // P10: an edit is the way to mend a costly rule, so the work on that rule must not fail the edit.
  const followed = unlessOverBudget(() => own.map((each) => follow(edit, each)), STEP_LIMITS.schedule / 2) ?? own;
  // One that has lost its occurrence stays while the column `skips` lists it, or that entry would be read as a skip.
  const kept = followed.filter(({ of, listedAs }) => of.length > 0 || listedAs);
  const calendar = withOwnExceptions(edited, kept);
  return calendar.kind === "once" && kept.some(({ to }) => to !== undefined) ? withOneOffMoved(calendar) : calendar;
}

/**
 * P2: the edited calendar, told which of its times have had their run. A payroll that went out on the 28th because the
 * 31st was a holiday must not go out again on the 31st, whether the edit changes its hour, its zone or its working days.
 */
export function withSpentFollowing(old: Calendar, edited: Calendar, lastRun: number | null, now: number): Calendar {
  if (old.kind === "once" || edited.kind === "once" || !isRestricted(old)) return edited;
  const { calendarId, workingDays, onDayOff, followsWorkingDays } = old;
  const onOldDays = { ...edited, calendarId, workingDays, onDayOff, followsWorkingDays };
  // A new rule is followed only within the date, but new working days may shift a time such as LW across its month.
  const followTime = (time: number): number | null => {
    const ofNewRule = counterpartOf({ old, edited: onOldDays, now: Infinity }, time, false);
    return ofNewRule && counterpartOf({ old: onOldDays, edited, now }, ofNewRule, true);
  };
  const sentAgain = (run: number): number[] => {
    const time = followTime(sourcesOf(old, run)[0] ?? run);
    const again = time && firingOf(edited, time);
    const isOnLaterDate = again && again > now && localDate(again, zoneOf(edited)) > localDate(run, zoneOf(old));
    return isOnLaterDate ? [time] : [];
  };
  const followed = unlessOverBudget(
    () => [
      ...(old.spent ?? []).flatMap((time) => followTime(time) ?? []),
      // A moved run's exception has followed the edit, and keeps its time from firing again.
      ...(lastRun === null || moveTo(old, lastRun) ? [] : sentAgain(lastRun)),
    ],
    STEP_LIMITS.schedule / 4,
  );
  return followed?.length ? { ...edited, spent: [...new Set(followed)].sort((a, b) => a - b).slice(-4) } : edited;
}

function follow(edit: Edit, exception: Exception): Exception {
  const { old, edited, now } = edit;
  const lost = { of: [], listedAs: exception.listedAs };
  if (exception.of[0] === SNOOZE) return exception;
  if (old.kind === "once" || edited.kind === "once") return isSameOneOff(edit) ? exception : lost;
  // A skip that finds no occurrence stays where it is, so it holds again if the edit is taken back.
  if (exception.to === undefined) return { ...exception, of: exception.of.map((name) => followSkip(edit, name)) };

  const run = movesOf(old).moves.find((move) => move.exception === exception)?.to;
  const isPending = run === undefined || run > now;
  const sources = exception.of.flatMap((name) => counterpartOf(edit, Date.parse(name), isPending) ?? []);
  const [source] = sources;
  if (source === undefined && isPending) return lost;
  const moved = { ...exception, of: source === undefined ? exception.of : sources.map((time) => iso(time)) };
  if (!exception.keepsDay) return moved;
  const shifted = { ...moved, to: fromWall(toWall(exception.to, old.timezone ?? zoneOf(edited)), zoneOf(edited)) };
  const shiftedRun = isPending && source !== undefined ? runOfMove(edited, shifted, usualRunOf(edited, source)) : now;
  // A run that has been sent must not come again (P2), and one that is still to come must not land in the past (P1).
  return shiftedRun === null || shiftedRun > now ? shifted : { ...moved, to: run ?? exception.to, keepsDay: undefined };
}

/** A one-off that is given another time is a new timer, so only a change of its zone or its restrictions keeps it. */
function isSameOneOff({ old, edited }: Edit): boolean {
  if (old.kind !== "once" || edited.kind !== "once") return false;
  const [was, is] = [old.askedAt ?? old.at, edited.askedAt ?? edited.at];
  return was === is || toWall(was, zoneOf(old)) === toWall(is, zoneOf(edited));
}

function followSkip(edit: Edit, name: string): string {
  const { old, edited } = edit;
  if (isDateName(name) && (firesMoreThanDaily(old) || firstNamed(edited, name) !== null)) return name;
  const time = firstNamed(old, name);
  const counterpart = time === null ? null : counterpartOf(edit, time, false);
  if (counterpart === null) return name;
  return isDateName(name) ? dateNameOf(edited, counterpart) : iso(counterpart);
}

/**
 * The time of the edited pattern that stands for one of the old. It looks for the shortest period in which the edit has
 * added as many times as it has removed, and pairs them in order. So Monday's run becomes Thursday's of the same week,
 * and the 1st's becomes the 25th's of the same month. An occurrence that is over is followed only within its date.
 */
function counterpartOf({ old, edited, now }: Edit, time: number, isPending: boolean): number | null {
  const [oldZone, zone] = [old.timezone ?? zoneOf(edited), zoneOf(edited)];
  const wall = toWall(time, oldZone);
  const same = movesWallTimes(old, edited) ? fromWall(wall, zone) : time;
  if (firstOfPattern(edited, same, same) === same) return same;
  const isAhead = isPending || Math.max(time, usualRunOf(old, time) ?? 0) > now;
  for (const period of isAhead ? [...WITHIN_A_DAY, ...LONGER] : WITHIN_A_DAY) {
    const [was, is] = [wallsIn(old, oldZone, period(wall)), wallsIn(edited, zone, period(wall))];
    if (was.length > MOST_TIMES || is.length > MOST_TIMES) return null;
    if (is.includes(wall)) return fromWall(wall, zone);
    const [removed, added] = [was.filter((each) => !is.includes(each)), is.filter((each) => !was.includes(each))];
    const counterpart = added[removed.indexOf(wall)];
    if (counterpart === undefined || removed.length !== added.length) continue;
    // The 3rd of April and the last day of March may share a week, but they are the runs of two months.
    const leavesMonth = new Date(counterpart).getUTCMonth() !== new Date(wall).getUTCMonth();
    if (period === weekAround && leavesMonth && goesByMonth(old) && goesByMonth(edited)) continue;
    // A weekly rule and a monthly one can agree for one week by chance.
    const following = period(period(wall)[1]);
    const keepsPace = (): boolean =>
      wallsIn(old, oldZone, following).length === wallsIn(edited, zone, following).length;
    if (WITHIN_A_DAY.includes(period) || keepsPace()) return fromWall(counterpart, zone);
  }
  return null;
}

function goesByMonth(calendar: Calendar): boolean {
  if (calendar.kind === "rrule") return calendar.rule.freq === "MONTHLY" || calendar.rule.freq === "YEARLY";
  if (calendar.kind !== "cron") return false;
  const { days, weekdays } = ruleOf(calendar);
  return weekdays ? weekdays.numbers.length === 0 : days !== null;
}

function wallsIn(calendar: Calendar, zone: string, [start, end]: [number, number]): number[] {
  const walls: number[] = [];
  const last = fromWall(end, zone) - SECOND;
  for (let from = fromWall(start, zone); walls.length <= MOST_TIMES; ) {
    const time = firstOfPattern(calendar, from, last);
    if (time === Infinity) break;
    walls.push(toWall(time, zone));
    from = time + SECOND;
  }
  return walls;
}

function weekAround(wall: number): [number, number] {
  const monday = dateOf(wall) - ((weekdayOf(dateOf(wall)) + 6) % 7);
  return [monday * DAY, (monday + 7) * DAY];
}

function monthsAround(count: number): Period {
  return (wall) => {
    const date = new Date(wall);
    const first = roundDown(date.getUTCMonth(), count);
    return [Date.UTC(date.getUTCFullYear(), first), Date.UTC(date.getUTCFullYear(), first + count)];
  };
}
