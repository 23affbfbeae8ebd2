/** Turns what a caller wants into what the store writes. The calendar work happens here, and the locking there. */
import {
  type Calendar,
  countOccurrences,
  nextOccurrence,
  occurrencesBetween,
  unlessOverBudget,
} from "../../calendar/index.js";
import { isSameJson } from "../../core/json.js";
import type { SchedulePosition, ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import type { IfPast, ScheduleChange, ScheduleCreation } from "../../store/schedules/write.js";
import { isDailyEdit, movedIntoPast } from "./daily-edits.js";
import { isSameContent } from "./settings.js";
import { hasReadableTiming, isRetimed } from "./timing.js";

/** How far a schedule may advance between our read and our write without that making the write stale. */
const OWED_LISTED = 50;

type Owed = Pick<ScheduleChange, "owed" | "owed_count" | "owed_until">;

export interface EditOptions {
  ifPast?: IfPast;
  /** The fields that the request neither sets nor may find changed. Without them, any other write makes it stale. */
  reliesOn?: string[];
  /** A one-off gets a new run, even if its time stays the same. */
  restartsRun?: boolean;
}

export function planCreation(
  settings: ScheduleSettings,
  now: number,
  paused: boolean,
  ifPast?: IfPast,
  inBulk = false,
): ScheduleCreation {
  const next = nextOccurrence(settings.calendar, now);
  const if_past = next === null ? ifPast : undefined;
  if (paused) return { settings, state: "paused", has_own_pause: !inBulk, next: null, if_past };
  return { settings, state: "active", next, if_past };
}

/** Null if the settings are the same. A new timing revives a finished schedule; callers refuse that where they must. */
export function planEdit(
  current: ScheduleRow,
  settings: ScheduleSettings,
  now: number,
  { ifPast, reliesOn, restartsRun = false }: EditOptions = {},
): ScheduleChange | null {
  const { calendar } = settings;
  const isSame = (field: keyof ScheduleSettings): boolean =>
    field === "content"
      ? isSameContent(current.content, settings.content)
      : isSameJson(current[field], settings[field]);
  if (!restartsRun && (Object.keys(settings) as (keyof ScheduleSettings)[]).every(isSame)) return null;

  const edit: ScheduleChange = { id: current.id, action: "edit", revision: current.revision, settings };
  if (!hasReadableTiming(settings)) return { ...edit, settings: { ...settings, calendar: undefined } };
  const retimed = restartsRun || !hasReadableTiming(current) || isRetimed(current.calendar, calendar);
  const expects_unbegun = calendar.kind === "once" && !retimed && !current.has_begun;
  if (!retimed && isSame("jitter_secs") && isSame("max_runs")) return { ...edit, expects_unbegun, relies_on: reliesOn };

  const missed = hasReadableTiming(current) ? movedIntoPast(current, calendar, now) : [];
  const isOfDates = missed.length > 0 || (hasReadableTiming(current) && isDailyEdit(current.calendar, calendar));
  const ofDates = isOfDates && { expects_none_after: current.last_occurrence ?? 0, missed };
  const replan = { ...edit, ...ofDates, expects_unbegun, retimed, replan: true };
  const owed = owedBy(current, now);
  // The store finds a one-off a second that has no run yet.
  const isNewRun = retimed && calendar.kind === "once";
  const next = isNewRun ? nextOccurrence(calendar, now) : nextAfterRecord({ ...current, calendar }, now);
  const if_past = isNewRun && next === null ? ifPast : undefined;
  if (!owed.owed_count) return { ...replan, next, if_past, relies_on: reliesOn };
  // Occurrences that wait out their jitter, or for the engine, are not missed if the new timing has them too.
  if (isSameJson(owed, owedBy({ ...current, calendar }, now))) {
    return { ...replan, next: nextOccurrence(calendar, current.last_occurrence ?? now) };
  }
  return { ...replan, ...owed, next, if_past };
}

export function planStop(current: SchedulePosition, action: "pause" | "cancel", now: number): ScheduleChange {
  return { id: current.id, action, ...owedBy(current, now) };
}

/** Counts from now, so there is no backlog. A one-off with no time ahead of it is reopened by the store. */
export function planResume(current: SchedulePosition, now: number, reread?: Calendar): ScheduleChange {
  const next = nextAfterRecord({ ...current, calendar: reread ?? current.calendar }, now);
  const settings = reread && { calendar: reread };
  return { id: current.id, revision: current.revision, action: "resume", next, settings };
}

/** P2: a host whose clock is ahead may already have fired an occurrence that is still in our future. */
function nextAfterRecord({ calendar, last_occurrence }: SchedulePosition, now: number): number | null {
  return nextOccurrence(calendar, Math.max(now, last_occurrence ?? now));
}

/** P1: if the engine is behind, the occurrences that it has not written yet must not vanish with the old timing. */
function owedBy(position: SchedulePosition, now: number): Owed {
  const { calendar, next_occurrence } = position;
  if (next_occurrence === null || next_occurrence >= now || !hasReadableTiming(position)) return {};
  const counted = unlessOverBudget(() => {
    const { count, last } = countOccurrences(calendar, next_occurrence, now);
    const owed = occurrencesBetween(calendar, next_occurrence, now, OWED_LISTED);
    return { owed, owed_count: count, owed_until: last };
  });
  // A schedule whose occurrences are too costly to count must still be possible to stop and to mend (P5).
  return counted ?? {};
}
