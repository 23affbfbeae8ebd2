// Turns a rule's wall times into instants. Near a clock change there are two offsets, each valid for a stretch:
//
//                      old offset                  new offset
//   real-time rule     before the change           from the change
//   wall-clock, gap    until the gap has passed    from the change
//   wall-clock, fold   before the change           once the repeated stretch is over
//
// So a missing time fires later by the gap, and a repeated one only on its first pass.

import { followsRealTime } from "../times-of-day.js";
import type { CronCalendar } from "../types.js";
import { DAY, SECOND } from "../units.js";
import { offsetsNear } from "../zones/time.js";
import { ruleOf } from "./rule.js";
import { countWallMatches, firstWallMatch } from "./wall.js";

/** The first instant in [from, to] of the wall times that `firstMatch` finds, or Infinity. `from` is a whole second. */
export function firstZonedMatch(
  { timezone, floor }: Pick<CronCalendar, "timezone" | "floor">,
  isRealTime: boolean,
  firstMatch: (fromWall: number) => number,
  from: number,
  to: number,
): number {
  const lowest = floor ? floor.wall + SECOND : -Infinity;
  const firstUnder = (offset: number, start: number): number => firstMatch(Math.max(start + offset, lowest)) - offset;

  for (let start = from; start <= to; ) {
    const { before, after, changeAt, knownUntil } = offsetsNear(timezone, start);
    let found = firstUnder(before, start);
    if (before !== after) {
      const gap = isRealTime ? 0 : after - before;
      if (found >= changeAt + Math.max(gap, 0)) found = Infinity;
      found = Math.min(found, firstUnder(after, Math.max(start, changeAt + Math.max(-gap, 0))));
    }
    if (found < knownUntil) return found <= to ? found : Infinity;
    // The offset may differ that far ahead, though by no more than a day.
    start = Math.max(knownUntil, found - DAY);
  }
  return Infinity;
}

/** The number of occurrences in [from, to], bounds aside. Both are whole seconds. */
export function countCronOccurrences(calendar: CronCalendar, from: number, to: number): number {
  const rule = ruleOf(calendar);
  const firstFrom = (start: number): number =>
    firstZonedMatch(calendar, followsRealTime(rule), (wall) => firstWallMatch(rule, wall), start, to);
  let count = 0;
  for (let start = firstFrom(from); start <= to; ) {
    const { before, after, changeAt, knownUntil } = offsetsNear(calendar.timezone, start);
    const settledAt = followsRealTime(rule) ? changeAt : changeAt + Math.abs(after - before);
    let end = start + SECOND;
    if (start >= changeAt && start < settledAt) {
      // Shifted occurrences may coincide with real ones here, so they are counted one by one.
      count += 1;
    } else {
      const offset = start < changeAt ? before : after;
      end = Math.min(start < changeAt ? changeAt : Infinity, knownUntil, to + SECOND);
      count += countWallMatches(rule, start + offset, end + offset);
    }
    start = firstFrom(end);
  }
  return count;
}
