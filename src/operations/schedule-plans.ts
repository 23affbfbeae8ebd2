/** Turns what a caller wants into what the store writes. The calendar work happens here, and the locking there. */
import { countOccurrences, nextOccurrence, occurrencesBetween } from "../core/calendar/index.js";
import { isSameJson, pick } from "../core/json.js";
import type { SchedulePosition, ScheduleRow, ScheduleSettings } from "../store/schedules.js";
import type { ScheduleChange, ScheduleCreation } from "../store/write-schedules.js";

/** How far a schedule may advance between our read and our write without that making the write stale. */
const OWED_LISTED = 50;

export function planCreation(settings: ScheduleSettings, now: number, paused: boolean): ScheduleCreation {
  if (paused) return { settings, state: "paused", next: null };
  return { settings, state: "active", next: nextOccurrence(settings.calendar, now) };
}

/** Null if the settings are the same. A new timing revives a finished schedule; callers refuse that where they must. */
export function planEdit(current: ScheduleRow, settings: ScheduleSettings, now: number): ScheduleChange | null {
  const fields = Object.keys(settings) as (keyof ScheduleSettings)[];
  const isSame = (field: keyof ScheduleSettings): boolean =>
    field === "content"
      ? current.content === settings.content || isSameJson(JSON.parse(current.content), JSON.parse(settings.content))
      : isSameJson(current[field], settings[field]);
  if (fields.every(isSame)) return null;
  const edit: ScheduleChange = { id: current.id, revision: current.revision, action: "edit", settings };
  if (isSame("calendar") && isSame("jitter_secs") && isSame("max_runs")) return edit;
  return {
    ...edit,
    ...leave(current, now),
    next: nextAfterRecord({ ...current, ...pick(settings, ["calendar"]) }, now),
  };
}

export function planStop(current: SchedulePosition, action: "pause" | "cancel", now: number): ScheduleChange {
  return { id: current.id, action, ...leave(current, now) };
}

/** Counts from now, so there is no backlog. A one-off with no time ahead of it is reopened by the store. */
export function planResume(current: SchedulePosition, now: number): ScheduleChange {
  return { id: current.id, revision: current.revision, action: "resume", next: nextAfterRecord(current, now) };
}

/** P2: a host whose clock is ahead may already have fired an occurrence that is still in our future. */
function nextAfterRecord({ calendar, last_occurrence }: SchedulePosition, now: number): number | null {
  return nextOccurrence(calendar, Math.max(now, last_occurrence ?? now));
}

/** P1: if the engine is behind, the occurrences that it has not written yet must not vanish with the old timing. */
function leave({ calendar, next_occurrence }: SchedulePosition, now: number): Partial<ScheduleChange> {
  if (next_occurrence === null || next_occurrence >= now) return { replan: true };
  const { count, last } = countOccurrences(calendar, next_occurrence, now);
  const owed = occurrencesBetween(calendar, next_occurrence, now, OWED_LISTED);
  return { replan: true, owed, owed_count: count, owed_until: last };
}
