// Turns a rule's wall times into instants. Near a clock change there are two offsets, each valid for a stretch:
//
//                      old offset                  new offset
//   real-time rule     before the change           from the change
//   wall-clock, gap    until the gap has passed    from the change
//   wall-clock, fold   before the change           once the repeated stretch is over
//
// So a missing time fires later by the gap, and a repeated one only on its first pass.

import { spend } from "../steps.js";
import type { CronCalendar } from "../types.js";
import { DAY, SECOND } from "../units.js";
import { offsetsNear } from "../zones/time.js";

/** The first instant in [from, to] of the wall times that `firstMatch` finds, or Infinity. `from` is a whole second. */
export function firstZonedMatch(
  { timezone, floor }: Pick<CronCalendar, "timezone" | "floor">,
  isRealTime: boolean,
  firstMatch: (fromWall: number, toWall: number) => number,
  from: number,
  to: number,
): number {
  const lowest = floor ? floor.wall + SECOND : -Infinity;
  const firstUnder = (offset: number, start: number): number =>
    firstMatch(Math.max(start + offset, lowest), to + DAY) - offset;

  for (let start = from; start <= to; ) {
    spend(4);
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
