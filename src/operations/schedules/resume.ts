/** P10: a schedule whose calendar cannot be read resumes if the timing that was typed for it still can. */

import {
  type Calendar,
  OverBudgetError,
  type ResolveOptions,
  resolveCalendar,
  unlessOverBudget,
} from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import { TIMING_FIELDS } from "../../contract/vocabulary.js";
import type { Warning } from "../../contract/warnings.js";
import { findWorkingDays } from "../../store/calendars/working-days.js";
import type { SchedulePosition } from "../../store/schedules/read.js";
import type { ScheduleChange } from "../../store/schedules/write.js";
import type { Call } from "../caller.js";
import { unreadableTiming } from "./checks.js";
import { planResume } from "./plans.js";
import { hasReadableTiming } from "./timing.js";

export interface Resumes {
  changes: ScheduleChange[];
  /** The ids of those that stay paused because their timing cannot be read, or is too costly to plan. */
  unreadable: number[];
  costly: number[];
  warnings: Warning[];
}

/** Refuses if the schedule cannot be resumed. */
export async function planOneResume(call: Call, position: SchedulePosition, now: number): Promise<Resumes> {
  const resumes = await planResumes(call, [position], now);
  if (resumes.unreadable.length > 0) throw unreadableTiming("resumed");
  if (resumes.costly.length > 0) throw new OverBudgetError();
  return resumes;
}

export async function planResumes(call: Call, positions: SchedulePosition[], now: number): Promise<Resumes> {
  const { calendarBudget } = call;
  const broken = new Set(positions.filter((position) => !calendarBudget.forRow(() => hasReadableTiming(position))));
  const workingDays = await findWorkingDays(
    call.database,
    [...broken].map(({ timing }) => timing),
  );
  const options = { now, workingDays, defaultTimezone: call.settings.defaultTimezone, allowPast: true };
  const resumes: Resumes = { changes: [], unreadable: [], costly: [], warnings: [] };
  for (const position of positions) {
    const change = calendarBudget.forRow(() =>
      unlessOverBudget(() => {
        const reread = broken.has(position) ? readAnew(position, options) : undefined;
        return reread === null ? null : planResume(position, now, reread);
      }),
    );
    if (change) resumes.changes.push(change);
    else resumes[change === null ? "unreadable" : "costly"].push(position.id);
    if (!change || !broken.has(position)) continue;
    const detail = `The timing of schedule ${position.id} was read anew, so any delay or interval in it counts from now.`;
    resumes.warnings.push({ code: "timing_read_anew", detail });
  }
  return resumes;
}

function readAnew({ timing }: SchedulePosition, options: ResolveOptions): Calendar | null {
  // Without a later release's field, the rest would fire at other times than were asked for.
  const isKnown = ([field, text]: [string, unknown]): boolean =>
    TIMING_FIELDS.some((known) => known === field) && typeof text === "string";
  if (!Object.entries(timing).every(isKnown)) return null;
  try {
    return resolveCalendar(timing, options);
  } catch (error) {
    if (error instanceof TicklessError && !(error instanceof OverBudgetError)) return null;
    throw error;
  }
}
