import { formatInZone, knowsZone } from "../calendar/index.js";
import { shorten } from "./label.js";

/** Such as "Mon 2027-03-01 08:00:00 (Europe/Berlin)". */
export function showTime(instant: number, zone: string): string {
  return `${formatInZone(instant, zone)} (${zone})`;
}

/** In the tool's zone, and also in the task's own if its clocks differ, since the task's rule speaks of those. */
export function showInBothZones(instant: number, zone: string, ownZone: string | null): string {
  const other = ownZone ?? "UTC";
  const agree = !knowsZone(other) || formatInZone(instant, zone) === formatInZone(instant, other);
  return agree ? showTime(instant, zone) : `${showTime(instant, zone)} = ${showTime(instant, other)}`;
}

const MAX_CHARACTERS = 4000;

/** The value, or if it would crowd a model's context, the start of its text. */
export function bounded<Value>(value: Value): Value | string {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  const start = shorten(text, MAX_CHARACTERS);
  return start === text ? value : `${start} [cut short: ${text.length} characters in all]`;
}
