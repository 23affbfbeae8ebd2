/** P9: what a write was accepted with, and will not bring about. */

import { nextOccurrence, timingWarnings } from "../../calendar/index.js";
import { showTime } from "../../calendar/input/resolve.js";
import type { Warning } from "../../contract/warnings.js";
import type { ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import { movedIntoPast } from "./daily-edits.js";
import { statusOf } from "./present.js";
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
  ];
}

function missedWarnings({ calendar }: ScheduleSettings, now: number, current: ScheduleRow): Warning[] {
  return movedIntoPast(current, calendar, now).map((time) => ({
    code: "occurrence_missed",
    detail: `This moves a run to ${showTime(time, calendar.timezone)}, which has passed, so it is on record as missed. To send it, trigger the schedule.`,
  }));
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

const ROUTES_BY_STATUS: Record<string, string> = {
  paused: 'Use POST /schedules/:id/pause, or PATCH {"paused": true}.',
  pending: 'Use POST /schedules/:id/resume, or PATCH {"paused": false}.',
  active: 'Use POST /schedules/:id/resume, or PATCH {"paused": false}.',
  running: "Use POST /schedules/:id/trigger to run it now, or POST /schedules/:id/resume if it is paused.",
};

/** What to do instead, if the input holds a `status` that is not `present`. */
export function statusRemedy({ status }: ScheduleInput, present: string): string | undefined {
  if (status === undefined || status === null) return undefined;
  const word = typeof status === "string" ? status.trim().toLowerCase() : "";
  if (word === present) return undefined;
  if (Object.hasOwn(ROUTES_BY_STATUS, word)) return ROUTES_BY_STATUS[word];
  return "Use DELETE /schedules/:id to cancel it, or POST /schedules/:id/pause.";
}

/** A read-only `status` that asks for a stop or a start. Between pending and running it may just be out of date. */
export function statusWarnings(input: ScheduleInput, isPaused: boolean): Warning[] {
  const remedies = (isPaused ? ["paused"] : ["pending", "running", "active"]).map((is) => statusRemedy(input, is));
  if (remedies.includes(undefined)) return [];
  return [{ code: "status_ignored", detail: `status is read-only, and was ignored. ${remedies[0]}` }];
}

/** An upsert keeps the pause of the schedule that it finds. */
export function pauseWarnings({ paused }: ScheduleInput, current: ScheduleRow): Warning[] {
  const isIgnored = paused === true ? current.state === "active" : paused === false && current.state === "paused";
  if (!isIgnored) return [];
  const remedy = ROUTES_BY_STATUS[paused ? "paused" : "pending"];
  const detail = `paused applies only to a new schedule, and this one stays ${statusOf(current)}. ${remedy}`;
  return [{ code: "paused_ignored", detail }];
}

export function keyWarnings({ key, if_exists }: ScheduleInput): Warning[] {
  if (key || (if_exists ?? "update") === "update") return [];
  return [{ code: "no_key", detail: "if_exists needs a key. Without one, every request makes another schedule." }];
}
