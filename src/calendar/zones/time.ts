// Intl is asked only for the offset at an instant. luxon takes five times as long over that, answers NaN for a zone that
// the runtime lacks, and chooses between two passes of a wall time by today's date.
import { BoundedCache } from "../cache.js";
import { charge, isFirstUse } from "../steps.js";
import { DAY, dateOf, HOUR, MINUTE, roundDown, SECOND } from "../units.js";

/** A zone's offsets from the day before an instant until `knownUntil`. No zone changes twice in so short a time. */
export interface Offsets {
  before: number;
  after: number;
  /** The first instant under `after`, or Infinity if the two are equal. */
  changeAt: number;
  knownUntil: number;
}

const OFFSET = /GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/;
const offsetFormats = new BoundedCache<string, Intl.DateTimeFormat>(1000);
const offsetsByDay = new BoundedCache<string, Offsets>(4000);
let latest: { zone: string; day: number; offsets: Offsets } | undefined;

const STEPS_PER_READ = 30;
const READS_TO_FIND_A_CHANGE = 20;

export function offsetsNear(zone: string, instant: number): Offsets {
  const day = Math.floor(instant / DAY);
  // A search asks about one day many times in a row.
  if (latest?.day !== day || latest.zone !== zone) {
    const offsets = offsetsByDay.get(`${zone} ${day}`, () => findOffsets(zone, (day - 1) * DAY, (day + 2) * DAY));
    latest = { zone, day, offsets };
  }
  const { offsets } = latest;
  const reads = offsets.changeAt === Infinity ? 2 : READS_TO_FIND_A_CHANGE;
  charge(zone !== "UTC" && isFirstUse(day) ? reads * STEPS_PER_READ : 2);
  return offsets;
}

function findOffsets(zone: string, from: number, knownUntil: number): Offsets {
  const before = readOffset(zone, from);
  const after = readOffset(zone, knownUntil);
  if (before === after) return { before, after, changeAt: Infinity, knownUntil };
  let [low, high] = [from, knownUntil];
  while (high - low > SECOND) {
    const middle = roundDown((low + high) / 2, SECOND);
    if (readOffset(zone, middle) === before) low = middle;
    else high = middle;
  }
  return { before, after, changeAt: high, knownUntil };
}

/** Throws for a zone that this runtime does not know. */
function readOffset(zone: string, instant: number): number {
  // The commonest zone needs no call to Intl, and a search that finds nothing gives Infinity.
  if (zone === "UTC" || !Number.isFinite(instant)) return 0;
  const format = offsetFormats.get(
    zone,
    () => new Intl.DateTimeFormat("en-US", { timeZone: zone, year: "numeric", timeZoneName: "longOffset" }),
  );
  // Such as "2027, GMT+05:30", or a bare "GMT" for no offset.
  const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(format.format(instant)) ?? [];
  const size = Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) * SECOND;
  return sign === "-" ? -size : size;
}

/** A stored zone may be newer than this runtime's rules. */
export function knowsZone(zone: string): boolean {
  try {
    offsetsNear(zone, 0);
    return true;
  } catch {
    return false;
  }
}

/** What a clock in the zone shows, as the instant at which a clock in UTC shows the same. */
export function toWall(instant: number, zone: string): number {
  const { before, after, changeAt } = offsetsNear(zone, instant);
  return instant + (instant < changeAt ? before : after);
}

/** A repeated wall time means its first pass. A missing one comes later by the length of the gap. */
export function fromWall(wall: number, zone: string): number {
  const { before, after, changeAt } = offsetsNear(zone, wall);
  return wall - before < changeAt + Math.max(after - before, 0) ? wall - before : wall - after;
}

export function localDate(instant: number, zone: string): number {
  return dateOf(toWall(instant, zone));
}

export function startOfDate(date: number, zone: string): number {
  return fromWall(date * DAY, zone);
}

/** Such as "Mon 2027-03-01 08:00:00". */
export function formatInZone(instant: number, zone: string): string {
  const wall = new Date(toWall(instant, zone));
  return `${wall.toUTCString().slice(0, 3)} ${wall.toISOString().slice(0, -5).replace("T", " ")}`;
}
