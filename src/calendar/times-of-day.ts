import type { TimesOfDay } from "./types.js";
import { HOUR, MINUTE, SECOND } from "./units.js";

export function timesPerDay({ hours, minutes, seconds }: TimesOfDay): number {
  return hours.length * minutes.length * seconds.length;
}

/** A rule that covers every hour follows real time through a clock change. Any other follows the wall clock. */
export function followsRealTime({ hours }: TimesOfDay): boolean {
  return hours.length === 24;
}

/** How many of a day's times come before the time of day `time`. */
export function timesBefore({ hours, minutes, seconds }: TimesOfDay, time: number): number {
  const hour = Math.floor(time / HOUR);
  const minute = Math.floor((time % HOUR) / MINUTE);
  let count = countBelow(hours, hour) * minutes.length * seconds.length;
  if (!hours.includes(hour)) return count;
  count += countBelow(minutes, minute) * seconds.length;
  return minutes.includes(minute) ? count + countBelow(seconds, (time % MINUTE) / SECOND) : count;
}

/** A day's time number `index`, counted from 0. */
export function timeAt({ hours, minutes, seconds }: TimesOfDay, index: number): number {
  const minuteIndex = Math.floor(index / seconds.length);
  const hour = hours[Math.floor(minuteIndex / minutes.length)] as number;
  const minute = minutes[minuteIndex % minutes.length] as number;
  return hour * HOUR + minute * MINUTE + (seconds[index % seconds.length] as number) * SECOND;
}

/** Such as "08:00", or "08:00:30". */
export function formatTimeOfDay(time: number): string {
  return new Date(time).toISOString().slice(11, time % MINUTE === 0 ? 16 : 19);
}

function countBelow(sorted: number[], limit: number): number {
  const index = sorted.findIndex((value) => value >= limit);
  return index < 0 ? sorted.length : index;
}
