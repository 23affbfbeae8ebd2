import type { BulkResult } from "../../contract/executions.js";
import { LIMITS } from "../../contract/limits.js";
import type { BulkSchedules } from "../../contract/schedules.js";
import { type Warning, withWarnings } from "../../contract/warnings.js";
import { Writer } from "../../engine/wakeups/writer.js";
import { untilFresh } from "../../store/database.js";
import { findSchedulePositions, type ScheduleState } from "../../store/schedules/read.js";
import { type ScheduleChange, writeSchedules } from "../../store/schedules/write.js";
import { authorize, type Call, requireFilter } from "../caller.js";
import { originOf } from "../events.js";
import { once, recording } from "../idempotency.js";
import { COUNT } from "../repeats.js";
import { planStop } from "./plans.js";
import { planResumes } from "./resume.js";

/** Each action takes only schedules that it will change, so that repeating the call comes to an end. */
const BULK_STATES: Record<BulkSchedules["action"], ScheduleState[]> = {
  pause: ["active"],
  resume: ["paused"],
  cancel: ["active", "paused"],
  delete: ["active", "paused", "completed", "failed", "cancelled"],
};

/** How many whole pages of schedules that cannot be resumed one call looks past. */
const MAX_PAGES = 20;
const IDS_NAMED = 20;

interface BulkPlan {
  changes: ScheduleChange[];
  more: boolean;
  warnings?: Warning[];
}

export function bulkChangeSchedules(call: Call, request: BulkSchedules): Promise<BulkResult> {
  authorize(call, "schedules:write");
  requireFilter(request.filter);
  const writer = new Writer(call);
  const attempt = async (): Promise<BulkResult> => {
    const now = call.clock.now();
    const { changes, more, warnings } = await planPage(call, request, now);
    const result = { count: changes.length, more };
    if (changes.length > 0 && !request.dry_run) {
      const write = { changes, origin: originOf(call, request.reason) };
      await writer.write(() => writeSchedules(recording(call, result), now, write));
    }
    return withWarnings(result, warnings);
  };
  return request.dry_run ? untilFresh(attempt) : once(call, COUNT, () => untilFresh(attempt));
}

async function planPage(call: Call, { action, filter }: BulkSchedules, now: number): Promise<BulkPlan> {
  const declared = action === "pause" || action === "resume";
  const except: number[] = [];
  // The latest call wins, so a pause with no end replaces one that has.
  const timedPauses = action === "pause";
  const wanted = { states: BULK_STATES[action], timedPauses, declared, except, count: LIMITS.bulkPageSize + 1 };
  for (let pages = 1; ; pages++) {
    const found = await findSchedulePositions(call.database, now, call.caller.scope, filter, wanted);
    const page = found.slice(0, LIMITS.bulkPageSize);
    const more = found.length > page.length;
    if (action === "delete") return { changes: page.map(({ id }) => ({ id, action })), more };
    if (action !== "resume") return { changes: page.map((position) => planStop(position, action, now)), more };

    // P10: those that stay paused would else fill every page.
    const { changes, unreadable, warnings } = await planResumes(call, page, now);
    except.push(...unreadable);
    if (changes.length > 0 || !more || pages === MAX_PAGES) {
      return { changes, more: more && changes.length > 0, warnings: [...leftPaused(except), ...warnings] };
    }
  }
}

function leftPaused(ids: number[]): Warning[] {
  if (ids.length === 0) return [];
  const named = ids.slice(0, IDS_NAMED).join(", ") + (ids.length > IDS_NAMED ? ", …" : "");
  const detail = `Left paused, as this release cannot read their timing: ${named}. Give each a new one with PATCH /schedules/:id.`;
  return [{ code: "unreadable_timing", detail }];
}
