/** What the two arrangements that run on a cron trigger share: the tick's course, its sweep, and when it may skip that. */
import { sweepUnlessCopy } from "../../store/executions/sweep.js";
import { doChores } from "../chores/index.js";
import { drain } from "../drain/drain.js";
import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";
import type { Settings } from "../settings.js";
import type { Status, TickReport } from "./wakeups.js";

/**
 * A touch keeps the window dirty for this long. It is well under the usual time between ticks, so that a touch made by
 * one tick causes one more sweep and not two (P6).
 */
export const DIRTY_FOR_MS = 50_000;
/**
 * A touch is renewed after this long, so that even a commit that takes the whole database timeout lands while the
 * window is still dirty.
 */
export const RENEW_TOUCH_AFTER_MS = 20_000;

export const ON_A_COPY: TickReport = { path: "copy", armed: 0, found_due: false };

/** What a sweep saw. Times are in milliseconds. */
export interface Window {
  sweptAt: number;
  /** The window lists every slot up to this time. */
  reach: number;
  slots: number[];
  /** When to sweep again although no slot says so: work was already due, a lease ends, or the inbox is on. */
  lookAt: number | null;
}

export interface WarmState extends Status {
  dirtyUntil: number | null;
  window: Window | null;
}

/** The platform's cron trigger runs this. It finds whatever a lost wake or a dead invocation left behind. */
export async function runTick(invocation: Invocation, sweepAndArm: () => Promise<TickReport>): Promise<TickReport> {
  const { clock, log } = invocation;
  const began = clock.now();
  let report: TickReport;
  try {
    report = await sweepAndArm();
  } catch (error) {
    log({ level: "error", event: "tick_failed", error: describeError(error) });
    throw error;
  }
  log({ level: report.path === "copy" ? "warn" : "info", event: "tick", ...report, duration_ms: clock.now() - began });
  try {
    if (report.found_due) await drain(invocation, { cause: "tick", notBefore: began });
  } finally {
    // The chores run even if the drain fails, because alerts and metrics matter most then.
    if (report.path === "swept") await doChores(invocation);
  }
  return report;
}

/** A copy is asked again after a write, which may have adopted it, and otherwise as seldom as an idle original (P6). */
export function isStillCopy({ copyCheck, dirtyUntil }: WarmState, now: number, settings: Settings): boolean {
  if (!copyCheck?.isCopy || dirtyUntil === null) return false;
  return copyCheck.at > dirtyUntil && now - copyCheck.at < settings.idleSweepSecs * 1000;
}

/** The stored window, if it can be trusted to list all that is due before the next tick has armed its slots. */
export function cleanWindow(
  { heartbeat, dirtyUntil, window, copyCheck }: WarmState,
  now: number,
  settings: Settings,
): Window | null {
  if (heartbeat === null || dirtyUntil === null || window === null) return null;
  // Until this database is known to be the original, the window may have been read from another one.
  if (copyCheck?.isCopy !== false) return null;
  const isClean =
    window.sweptAt > dirtyUntil &&
    window.reach >= now + settings.horizonSecs * 1000 &&
    window.slots.every((slot) => slot * 1000 > now) &&
    (window.lookAt === null || window.lookAt > now) &&
    now - heartbeat <= settings.nodeStaleThresholdSecs * 1000 &&
    now - window.sweptAt < (settings.idleSweepSecs - settings.tickIntervalSecs / 2) * 1000;
  return isClean ? window : null;
}

/** Returns null if the database is a copy. */
export async function sweep({ clock, database, settings }: Invocation): Promise<Window | null> {
  const sweptAt = clock.now();
  const until = sweptAt + (settings.idleSweepSecs + settings.horizonSecs) * 1000;
  const hasAlerts = Boolean(settings.alertWorkflow);
  const swept = await sweepUnlessCopy(database, settings.url, sweptAt, until, settings.warmWindowSecs, hasAlerts);
  if (!swept) return null;
  const { is_due, slots, look_at, is_inbox_on } = swept;
  const reach = (slots[settings.warmWindowSecs - 1] ?? until / 1000) * 1000;
  // An app's transaction leaves the window clean, so with the inbox on, the next tick must sweep in any case.
  const lookAgainAt = is_inbox_on ? sweptAt + 1 : look_at;
  return { sweptAt, reach, slots, lookAt: is_due ? sweptAt : lookAgainAt };
}
