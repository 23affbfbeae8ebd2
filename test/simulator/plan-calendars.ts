import { type Calendar, DAY, dateOf, HOUR, MINUTE, occurrencesOf, SECOND } from "./calendars.js";
import type { Chance } from "./chance.js";

export const firesOf = (calendar: Calendar) => occurrencesOf(calendar).filter((time) => time < HOUR);

/** On a coarse grid, so that many occurrences share a second. */
export function planCalendar(chance: Chance, span: number): Calendar {
  const grid = span > 5 * MINUTE ? 4 * MINUTE : MINUTE;
  const second = chance.pick([0, 30, 30]);
  const first = chance.between(1, span / grid - 1) * grid + second * SECOND;
  if (chance.happens(0.15)) return { kind: "once", at: first };
  if (chance.happens(0.4)) return { kind: "every", first, step: chance.pick([grid / 2, grid]), last: span };
  const minutes = Array.from({ length: span / grid - 1 }, (_, index) => ((index + 1) * grid) / MINUTE);
  return { kind: "hourly", minutes, seconds: grid === MINUTE && chance.happens(0.3) ? [0, 30] : [second] };
}

export function planRapid(chance: Chance): Calendar {
  const step = chance.pick([1, 1, 2, 5]) * SECOND;
  const first = chance.between(1, 3) * MINUTE - 2 * step;
  return { kind: "every", first, step, last: first + 6 * step };
}

/** A cron or a recurrence rule, with allowed hours or a day off that drop an occurrence, or move one into the run. */
export function planWorkingTime(chance: Chance): Calendar {
  const time = chance.between(1, 4) * MINUTE + chance.pick([0, 30 * SECOND]);
  const from = chance.between(1, 3) * MINUTE;
  const hours = { from, until: from + chance.pick([1, 2, 50]) * MINUTE };
  const policy = chance.pick(["skip", "previous", "next"] as const);
  const cron: Calendar = { kind: "hourly", minutes: [1, 2, 3, 4], seconds: [0, 30] };
  const patternTime = time + { skip: 0, previous: DAY, next: -DAY }[policy];
  const dayOff = (on: number) => ({ id: `off-${dateOf(on)}`, date: dateOf(on), policy });
  return chance.pick<Calendar>([
    { ...cron, hours },
    { ...cron, dayOff: dayOff(time) },
    { kind: "rule", first: time - 2 * DAY, days: chance.pick([1, 2]) },
    { kind: "rule", first: time - 2 * DAY, days: 2, hours },
    {
      kind: "rule",
      first: patternTime - 3 * DAY,
      days: chance.pick([1, 3]),
      dayOff: dayOff(patternTime),
    },
  ]);
}
