// The names that calendar programs write after TZID.
import { TicklessError } from "../../contract/errors.js";
import { BoundedCache } from "../cache.js";
import { HOUR, MINUTE } from "../units.js";
import { toWall } from "./time.js";
import { resolveZone } from "./windows.js";

/** It also remembers names that are no zone, as "", because a feed may repeat one in each of its events. */
const zones = new BoundedCache<string, string>(100);

/**
 * The IANA zone that a TZID names, or undefined. Evolution and Thunderbird put a path of their own before the name, as in
 * /freeassociation.sourceforge.net/Europe/Berlin.
 */
export function zoneOfTzid(tzid: string): string | undefined {
  const steps = tzid.trim().split("/");
  const names = steps[0] === "" ? [3, 2, 1].map((count) => steps.slice(-count).join("/")) : [tzid];
  return zones.get(tzid.slice(0, 200), () => names.map(zoneOrNone).find(Boolean) ?? "") || undefined;
}

function zoneOrNone(name: string): string | undefined {
  try {
    return resolveZone(name, "timezone");
  } catch (error) {
    if (error instanceof TicklessError) return undefined;
    throw error;
  }
}

/** A zone that only the exporting program knows by this name. The schedule's `timezone` must stand in for it. */
export interface CustomZone {
  name: string;
  /** The offsets that it may have, in milliseconds. It is empty if the export does not say. */
  offsets: number[];
}

/** Undefined for a name that the export does not define and that Outlook does not write, as that is likely a typo. */
export function customZoneOf(name: string, definedOffsets: string[]): CustomZone | undefined {
  if (definedOffsets.length > 0) return { name, offsets: definedOffsets.map(readOffset) };
  // Such as "(UTC-05:00) Eastern Time (US & Canada)", which gives only the offset of the winter.
  if (/^\s*\((UTC|GMT)\b/i.test(name)) return { name, offsets: [readOffset(name), readOffset(name) + HOUR] };
  return /^(customized time zone|tzone:\/\/microsoft\/custom)/i.test(name) ? { name, offsets: [] } : undefined;
}

/** Whether the zone has only offsets that the custom zone has, in the winter and the summer of the year of `time`. */
export function canStandIn(zone: string, { offsets }: CustomZone, time: number): boolean {
  const seasons = [0, 6].map((month) => Date.UTC(new Date(time).getUTCFullYear(), month));
  return offsets.length === 0 || seasons.every((instant) => offsets.includes(toWall(instant, zone) - instant));
}

function readOffset(text: string): number {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)/.exec(text) ?? [];
  const size = Number(hours) * HOUR + Number(minutes) * MINUTE;
  return sign === "-" ? 0 - size : size;
}
