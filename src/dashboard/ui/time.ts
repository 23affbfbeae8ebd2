import { html } from "hono/html";
import { fromWall, knowsZone, toWall } from "../../calendar/index.js";
import { iso } from "../../core/time.js";
import type { Arrival, Content, Html } from "../visit.js";
import { duration } from "./words.js";

type Instant = string | number;
/** `full` is "Mar 1, 08:00:00", `day` puts the weekday before it, and `clock` is "08:00:00". */
type Format = "full" | "day" | "clock";

export const NOTHING: Html = html`<span class="muted">–</span>`;

function epoch(instant: Instant): number {
  return new Date(instant).getTime();
}

function wallText(wall: number, now: number, format: Format): string {
  const [weekday, day, month, year, clock] = new Date(wall).toUTCString().split(" ");
  if (format === "clock") return String(clock);
  const otherYear = Number(year) === new Date(now).getUTCFullYear() ? "" : ` ${year},`;
  return `${format === "day" ? `${weekday} ` : ""}${month} ${Number(day)},${otherYear} ${clock}`;
}

/** In UTC, until the script rewrites it in the viewer's zone. */
export function time({ now }: Arrival, instant: Instant | null, format: Format = "full"): Html {
  if (instant === null) return NOTHING;
  const at = epoch(instant);
  return html`<time datetime="${iso(at)}" data-format="${format}">${wallText(at, now, format)}</time>`;
}

/** The same instant on the schedule's own clock. The script hides it where the viewer's clock shows the same. */
export function zoneTime({ now }: Arrival, instant: Instant | null, zone: string | null | undefined): Content {
  if (instant === null || !zone || !knowsZone(zone)) return null;
  const at = epoch(instant);
  const wall = toWall(at, zone);
  const place = zone.replace(/^(?!Etc).*\//, "").replaceAll("_", " ");
  return html`<span class="sub zone" data-at="${at}" data-offset="${(wall - at) / 60_000}" title="${zone}">${wallText(wall, now, "full")} ${place}</span>`;
}

/** Counted from when the page was made, which its top bar states. */
export function relative({ now }: Arrival, instant: Instant): string {
  const secs = Math.round((epoch(instant) - now) / 1000);
  if (secs === 0) return "just now";
  const size = Math.abs(secs);
  const span = duration((size < 600 ? size : Math.round(size / 60) * 60) * 1000);
  return secs > 0 ? `in ${span}` : `${span} ago`;
}

/**
 * Such as "2027-03-01 09:00:00", which a form reads back in that zone as the same instant. An offset would move the time
 * when someone changes only the date across a change of the clocks, so it is there only where the zone cannot tell.
 */
export function typeableTime(at: number, zone: string | null): string {
  const known = zone && knowsZone(zone) ? zone : null;
  const wall = known ? toWall(at, known) : at;
  const text = iso(wall).slice(0, 19).replace("T", " ");
  if (known && fromWall(wall, known) === at) return text;
  return `${text}${wall < at ? "-" : "+"}${iso(Math.abs(wall - at)).slice(11, 16)}`;
}

/** When, in both zones, and how far off. The page refreshes once that time has passed. */
export function nextFire(arrival: Arrival, instant: Instant | null, zone?: string | null): Html {
  if (instant === null) return NOTHING;
  return html`${time(arrival, instant)} <span class="away" data-fires="${epoch(instant)}">${relative(arrival, instant)}</span>${zoneTime(arrival, instant, zone)}`;
}
