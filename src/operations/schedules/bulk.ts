import { TicklessError } from "../../contract/errors.js";
import type { BulkResult } from "../../contract/executions.js";
import { LIMITS } from "../../contract/limits.js";
import type { BulkSchedules } from "../../contract/schedules.js";
import { nameIds, type Warning, withWarnings } from "../../contract/warnings.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { untilFresh } from "../../store/database.js";
import { countPauses } from "../../store/schedules/pauses.js";
import { findSchedulePositions, type ScheduleState } from "../../store/schedules/read.js";
import { type ScheduleChange, writeSchedules } from "../../store/schedules/write.js";
import { authorize, type Call, requireFilter } from "../caller.js";
import { originOf } from "../events.js";
import { once, recording } from "../idempotency.js";
import { afterInbox } from "../inbox/catch-up.js";
import { COUNT } from "../repeats.js";
import { planStop } from "./plans.js";
import { planResumes, type Resumes } from "./resume.js";

/** Each action takes only schedules that it will change, so that repeating the call comes to an end. */
const BULK_STATES: Record<BulkSchedules["action"], ScheduleState[]> = {
  pause: ["active"],
  resume: ["paused"],
  cancel: ["active", "paused"],
  delete: ["active", "paused", "completed", "failed", "cancelled"],
};

/** How many whole pages of schedules that cannot be resumed one call looks past. */
const MAX_PAGES = 20;

interface BulkPlan {
  changes: ScheduleChange[];
  more: boolean;
  left_paused?: number;
  warnings?: Warning[];
}

export function bulkChangeSchedules(call: Call, request: BulkSchedules): Promise<BulkResult> {
  authorize(call, "schedules:write");
  requireFilter(request.filter);
  if (request.all && request.action !== "resume") {
    throw new TicklessError("invalid_input", 'is only for the action "resume". Leave it out.', "all");
  }
  const attempt = async (): Promise<BulkResult> => {
    const now = call.clock.now();
    const { changes, warnings, ...rest } = await planPage(call, request, now);
    const result = { count: changes.length, ...rest };
    if (changes.length > 0 && !request.dry_run) {
      const write = { changes, origin: originOf(call, request.reason) };
      await writeAndWake(call.wakeups, () => writeSchedules(recording(call, result), now, write));
    }
    return withWarnings(result, warnings);
  };
  return request.dry_run ? untilFresh(attempt) : once(call, COUNT, () => untilFresh(attempt));
}

async function planPage(call: Call, { action, filter, all, reason }: BulkSchedules, now: number): Promise<BulkPlan> {
  const declared = action === "pause" || action === "resume";
  const except: number[] = [];
  const left = { unreadable: [] as number[], costly: [] as number[] };
  const bulkPausesOnly = action === "resume" && !all;
  const countMatchingPauses = (): ReturnType<typeof countPauses> =>
    countPauses(call.database, call.caller.scope, filter);
  const wanted = { states: BULK_STATES[action], bulkPausesOnly, declared, except, count: LIMITS.bulkPageSize + 1 };
  for (let pages = 1; ; pages++) {
    const found = await afterInbox(call, "all", (database) =>
      findSchedulePositions(database, now, call.caller.scope, filter, wanted),
    );
    const page = found.slice(0, LIMITS.bulkPageSize);
    const more = found.length > page.length;
    if (action === "delete") return { changes: page.map(({ id }) => ({ id, action })), more };
    if (action !== "resume") {
      const changes = call.calendarBudget.mapWhileLeft(page, (position) => planStop(position, action, now));
      const isLast = changes.length === found.length;
      if (action === "cancel") return { changes, more: !isLast };
      return {
        changes: changes.map((change) => ({ ...change, pause: { reason }, in_bulk: true })),
        more: !isLast,
        warnings: isLast ? endingPauses((await countMatchingPauses()).timed) : [],
      };
    }

    // P10: those that stay paused would else fill every page.
    const { changes, unreadable, costly, warnings } = await planResumes(call, page, now);
    left.unreadable.push(...unreadable);
    left.costly.push(...costly);
    except.push(...unreadable, ...costly);
    // With a new budget, the next call may plan those that this one had too few steps left for.
    const { isSpent } = call.calendarBudget;
    if (changes.length > 0 || !more || pages === MAX_PAGES || isSpent) {
      const mayHaveMore = more || (isSpent && costly.length > 0);
      const left_paused = except.length + (all ? 0 : (await countMatchingPauses()).own);
      return {
        changes,
        more: mayHaveMore && changes.length > 0,
        left_paused,
        warnings: [...leftPaused(left), ...warnings],
      };
    }
  }
}

function endingPauses(count: number): Warning[] {
  if (count === 0) return [];
  const detail = `${count} of the matches had a pause with an end, and will still resume then. To stop that, pause each with "until": null.`;
  return [{ code: "pause_ends", detail }];
}

function leftPaused({ unreadable, costly }: Pick<Resumes, "unreadable" | "costly">): Warning[] {
  const warnings: Warning[] = [];
  if (unreadable.length > 0) {
    const detail = `Left paused, as this release cannot read their timing: ${nameIds(unreadable)}. Give each a new one with PATCH /schedules/:id.`;
    warnings.push({ code: "unreadable_timing", detail });
  }
  if (costly.length > 0) {
    const detail = `Left paused, as their timing takes too much work to plan: ${nameIds(costly)}. Resume each by itself, or give it a simpler timing.`;
    warnings.push({ code: "costly_timing", detail });
  }
  return warnings;
}
