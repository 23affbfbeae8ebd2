// Counts a frequent pattern's occurrences on one working day without visiting each of them.
//
// The day has its own times, and those of the days off that are moved onto it. It is cut into pieces within which no
// offset, bound or opening hour changes. In such a piece, two source days give the same instants if their first ones
// are the same, and otherwise none in common: a rule repeats its times of day, and an interval keeps its beat.
import { countOfPattern, edgesOfPattern, firstOfPattern } from "../pattern.js";
import { spend } from "../steps.js";
import type { Calendar } from "../types.js";
import { DAY, SECOND } from "../units.js";
import { fromWall, offsetsNear, toWall } from "../zones/time.js";
import { nextAllowed, nightEndOf, workDateOf, zoneOf } from "./restricted.js";
import { isWorkingDay, workingDaysOf } from "./working-days.js";

/** The instants in [from, end). */
interface Span {
  from: number;
  end: number;
}

/** The pattern's times that, moved by `shift`, fire within the span. */
interface Source extends Span {
  shift: number;
  /** The working day that moved times count as. The early morning belongs to another one than the rest of its date. */
  workDate?: number;
}

/** The number of occurrences in [from, to], all of which must lie on the working day `date`. */
export function countOnDate(calendar: Calendar, date: number, from: number, to: number): number {
  spend(400);
  const zone = zoneOf(calendar);
  const end = to + SECOND;
  const sources: Source[] = [{ from, end, shift: 0 }, ...movedSources(calendar, date, date)];
  if (nightEndOf(calendar) > 0) sources.push(...movedSources(calendar, date, date - 1));
  const { before, after, changeAt } = offsetsNear(zone, date * DAY);
  const hours = calendar.hours ? [calendar.hours.from, calendar.hours.to] : [];
  const gaps = sources.flatMap((source) => gapIn(zone, source));
  const edges = [
    from,
    end,
    changeAt,
    ...hours.flatMap((time) => [date * DAY + time - before, date * DAY + time - after]),
    ...[...sources, ...gaps].flatMap((span) => [span.from, span.end]),
    ...sources.flatMap(({ shift }) => edgesOfPattern(calendar, from - shift, end - shift).map((edge) => edge + shift)),
  ];
  const cuts = [...new Set(edges.filter((edge) => edge >= from && edge <= end))].sort((a, b) => a - b);
  const hasPositions = calendar.kind === "rrule" && calendar.rule.positions !== undefined;

  let count = 0;
  for (const [index, pieceEnd] of cuts.slice(1).entries()) {
    spend(20 + sources.length);
    const piece = { from: cuts[index] as number, end: pieceEnd };
    if (nextAllowed(calendar, piece.from) !== piece.from) continue;
    const covers = (span: Span): boolean => span.from <= piece.from && piece.end <= span.end;
    const own = workDateOf(calendar, toWall(piece.from, zone));
    const shifts = sources
      .filter((source) => covers(source) && (source.workDate ?? own) === own)
      .map(({ shift }) => shift);
    const mayOverlap = shifts.length > 1 && calendar.kind !== "every" && (hasPositions || gaps.some(covers));
    count += mayOverlap ? countOneByOne(calendar, piece, shifts) : countByFirstTimes(calendar, piece, shifts);
  }
  return count;
}

function countByFirstTimes(calendar: Calendar, { from, end }: Span, shifts: number[]): number {
  const counts = new Map<number, number>();
  for (const shift of shifts) {
    const last = end - shift - SECOND;
    const first = firstOfPattern(calendar, from - shift, last);
    if (first !== Infinity && !counts.has(first + shift))
      counts.set(first + shift, countOfPattern(calendar, first, last));
  }
  return [...counts.values()].reduce((sum, count) => sum + count, 0);
}

function countOneByOne(calendar: Calendar, { from, end }: Span, shifts: number[]): number {
  const instants = new Set<number>();
  for (const shift of shifts) {
    const last = end - shift - SECOND;
    for (let time = firstOfPattern(calendar, from - shift, last); time !== Infinity; ) {
      spend(10);
      instants.add(time + shift);
      time = firstOfPattern(calendar, time + SECOND, last);
    }
  }
  return instants.size;
}

/** One source for each stretch of a day off over which neither its offset nor that of the working day changes. */
function movedSources(calendar: Calendar, date: number, workDate: number): Source[] {
  const { onDayOff = "skip" } = calendar;
  const [zone, days] = [zoneOf(calendar), workingDaysOf(calendar)];
  const direction = onDayOff === "next" ? -1 : 1;
  const sources: Source[] = [];
  const isOff = (other: number): boolean => !isWorkingDay(days, other + workDate - date);
  for (let dayOff = date + direction; onDayOff !== "skip" && isOff(dayOff); dayOff += direction) {
    spend(40);
    const distance = (date - dayOff) * DAY;
    const own = offsetsNear(zone, dayOff * DAY);
    const landing = offsetsNear(zone, date * DAY);
    const landingChangeWall = landing.changeAt + Math.max(landing.before, landing.after) - distance;
    const walls = [dayOff * DAY, (dayOff + 1) * DAY, landingChangeWall];
    const edges = [own.changeAt, ...walls.flatMap((wall) => [wall - own.before, wall - own.after])];
    const cuts = [...new Set(edges.filter(Number.isFinite))].sort((a, b) => a - b);
    for (const [index, end] of cuts.slice(1).entries()) {
      const from = cuts[index] as number;
      const wall = toWall(from, zone);
      if (wall < dayOff * DAY || wall >= (dayOff + 1) * DAY) continue;
      const shift = fromWall(wall + distance, zone) - from;
      sources.push({ from: from + shift, end: end + shift, shift, workDate });
    }
  }
  return sources;
}

/** When the clocks go forward, the missing times fire among those of the next hour, so sources overlap in part. */
function gapIn(zone: string, { from, shift }: Source): Span[] {
  const { before, after, changeAt } = offsetsNear(zone, from - shift);
  return after > before ? [{ from: changeAt + shift, end: changeAt + shift + after - before }] : [];
}
