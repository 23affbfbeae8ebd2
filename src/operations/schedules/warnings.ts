/** P9: what a write was accepted with, and will not bring about. */

import { type Calendar, movesOf, nextOccurrence, showTime, timingWarnings } from "../../calendar/index.js";
import type { Warning } from "../../contract/warnings.js";
import type { ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import { movedIntoPast } from "./daily-edits.js";
import { isSameContent, type ScheduleInput } from "./settings.js";
import { hasReadableTiming, isRetimed } from "./timing.js";

/** For settings that were planned from `input`, over those of `current` if there is one. */
export function settingsWarnings(
  input: ScheduleInput,
  wanted: ScheduleSettings,
  now: number,
  current?: ScheduleRow,
): Warning[] {
  if (!hasReadableTiming(wanted)) {
    const detail =
      "Its timing cannot be read, so it will not fire. Send a new timing, or resume it to have it read anew.";
    return [{ code: "unreadable_timing", detail }];
  }
  const isNewTime = !current || isRetimed(current.calendar, wanted.calendar);
  return [
    ...timingWarnings(wanted.timing, wanted.calendar, now),
    ...(isNewTime ? pastWarnings(input, wanted, now) : unsentWarnings(input, wanted, current)),
    ...(current && !input.paused && hasReadableTiming(current) ? missedWarnings(wanted, now, current) : []),
    ...(current && isNewTime && hasReadableTiming(current) ? lostMoveWarnings(wanted, now, current) : []),
  ];
}

function missedWarnings({ calendar }: ScheduleSettings, now: number, current: ScheduleRow): Warning[] {
  return movedIntoPast(current, calendar, now).map(({ first, count }) => ({
    code: "occurrence_missed",
    detail:
      count === 1
        ? `This moves a run to ${showTime(first, calendar.timezone)}, which has passed, so it is on record as missed. To send it, trigger the schedule.`
        : `This moves ${count} runs into the past, from ${showTime(first, calendar.timezone)} on, so they are on record as missed. To send them, backfill.`,
  }));
}

function lostMoveWarnings({ calendar }: ScheduleSettings, now: number, current: ScheduleRow): Warning[] {
  const ahead = (of: Calendar): number =>
    movesOf(of).moves.filter(({ to, exception }) => to > now && !exception.fromRule).length;
  const lost = calendar.kind === "once" ? 0 : ahead(current.calendar) - ahead(calendar);
  if (lost <= 0) return [];
  const runs = lost === 1 ? "a moved run, so that run is" : `${lost} moved runs, so those runs are`;
  return [{ code: "move_dropped", detail: `The new timing has no occurrence for ${runs} dropped.` }];
}

function pastWarnings({ if_past }: ScheduleInput, { calendar }: ScheduleSettings, now: number): Warning[] {
  if (if_past === "run" || nextOccurrence(calendar, now) !== null) return [];
  const detail = `Its time has passed, so it will not fire${if_past === "skip" ? ", and is on record as missed" : ""}.`;
  return [{ code: "time_in_past", detail }];
}

function unsentWarnings(input: ScheduleInput, wanted: ScheduleSettings, current: ScheduleRow): Warning[] {
  const isUsedUp = wanted.calendar.kind !== "once" && current.state !== "paused" && current.next_occurrence === null;
  if (!current.has_begun && !(isUsedUp && wanted.max_runs === current.max_runs)) return [];
  const remedy = current.app ? "" : ' For another run, give a later time, or a delay with if_exists: "restart".';
  if (!isSameContent(current.content, wanted.content)) {
    const detail = `Its last run has begun, so only a retry or a trigger would send the new content.${remedy}`;
    return [{ code: "content_not_sent", detail }];
  }
  if (!current.has_begun || current.app || !(input.run_at || input.if_exists === "restart")) return [];
  return [{ code: "already_begun", detail: `The run at this time has begun, and no other was added.${remedy}` }];
}
