/** P9: what an edit of a working-day calendar takes away from the schedules that use it. */

import {
  countDroppedRuns,
  DAY,
  type Days,
  describeDaysEdit,
  isReadable,
  RequestBudget,
  STEP_LIMITS,
  unlessOverBudget,
} from "../calendar/index.js";
import { nameIds, type Warning } from "../contract/warnings.js";
import { findActiveAlike } from "../store/calendars/affected.js";
import type { CalendarRow } from "../store/calendars/calendars.js";
import type { Call } from "./caller.js";

const MOST_TIMINGS = 1000;

export interface DroppedRuns {
  dropped_runs: number;
  warnings: Warning[];
}

export async function findDroppedRuns(
  { clock, database, settings }: Call,
  current: CalendarRow | undefined,
  days: Days,
): Promise<DroppedRuns> {
  if (!current) return { dropped_runs: 0, warnings: [] };
  const { id, revision } = current;
  const now = clock.now();
  const edit = describeDaysEdit({ id, revision, ...current.days }, { id, revision, ...days }, now);
  const lastDate = edit.stretches.at(-1)?.[1];
  if (lastDate === undefined) return { dropped_runs: 0, warnings: [] };

  const most = Math.min(MOST_TIMINGS, settings.budget.executions);
  const groups = await findActiveAlike(database, id, (lastDate + 2) * DAY, most + 1);
  // The count has a budget of its own, so that it never keeps the edit from reaching the schedules.
  const budget = new RequestBudget();
  const counts = groups.slice(0, most).map((group) => {
    if (!isReadable(group.calendar)) return 0;
    if (budget.spent > STEP_LIMITS.request / 2) return undefined;
    return budget.forRow(() => unlessOverBudget(() => countDroppedRuns(group, edit, now)));
  });
  const dropped_runs = groups.reduce((sum, { count }, index) => sum + count * (counts[index] ?? 0), 0);
  const warnings: Warning[] = [];
  if (dropped_runs > 0) {
    const ids = groups.flatMap((group, index) => (counts[index] ? group.ids : [])).sort((a, b) => a - b);
    const runs = dropped_runs === 1 ? "1 planned run" : `${dropped_runs} planned runs`;
    const detail = `This edit drops ${runs}, of ${ids.length === 1 ? "schedule" : "schedules"} ${nameIds(ids)}. A run is dropped if its day is off, or if it is moved into the past or onto another run.`;
    warnings.push({ code: "runs_dropped", detail });
  }
  if (groups.length > most || counts.includes(undefined)) {
    const detail =
      "Too many different timings use this calendar to count them all, so this edit may drop further runs.";
    warnings.push({ code: "runs_not_counted", detail });
  }
  return { dropped_runs, warnings };
}
