import { countOccurrences, nextOccurrence, occurrencesBetween, unlessOverBudget } from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import type { Execution } from "../../contract/executions.js";
import { LIMITS } from "../../contract/limits.js";
import type { Backfill, BackfillResult } from "../../contract/schedules.js";
import { iso } from "../../core/time.js";
import { retentionCutoff } from "../../engine/chores/retention.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { type Database, guarded, untilFresh } from "../../store/database.js";
import * as store from "../../store/executions/replay.js";
import { findSkippedSpans } from "../../store/schedules/exceptions.js";
import type { ScheduleRow } from "../../store/schedules/read.js";
import { authorize, type Call } from "../caller.js";
import { originOf } from "../events.js";
import { presentExecution } from "../executions/present.js";
import { once, recording } from "../idempotency.js";
import { EXECUTIONS } from "../repeats.js";
import { readRange } from "../time-range.js";
import { requireRunnable, unreadableTiming } from "./checks.js";
import { loadSchedule, type ScheduleRef } from "./read.js";
import { guardRunCount, guardRunInterval } from "./run-quota.js";
import { hasReadableTiming } from "./timing.js";

export async function triggerSchedule(call: Call, ref: ScheduleRef): Promise<Execution> {
  const [execution] = await request(call, ref, (schedule, now) => async () => {
    const database = await withinQuota(call, schedule, 1);
    return store.triggerSchedule(database, now, schedule, originOf(call), call.traceparent);
  });
  return execution as Execution;
}

export async function backfillSchedule(call: Call, ref: ScheduleRef, range: Backfill): Promise<BackfillResult> {
  const executions = await request(call, ref, (schedule, now) => {
    if (!hasReadableTiming(schedule)) throw unreadableTiming("backfilled");
    const { calendar } = schedule;
    const { from = 0, to = 0 } = readRange(range, now, calendar.timezone ?? call.settings.defaultTimezone);
    const oldest = retentionCutoff(call.settings, now);
    if (from < oldest) {
      const reason = `is before ${iso(oldest)}, where the history ends, so what has run is unknown. Start later.`;
      throw new TicklessError("invalid_time", reason, "from");
    }
    // The minute's grace is for a caller whose "now" is a little ahead of ours.
    if (to > now + 60_000) throw new TicklessError("invalid_time", `is in the future. It is now ${iso(now)}.`, "to");
    const isUsedUp = calendar.kind !== "once" && schedule.max_runs !== null && schedule.run_count >= schedule.max_runs;
    const until = Math.min(to, now, (isUsedUp && schedule.last_occurrence) || now);
    const occurrences = unlessRangeIsCostly(() =>
      occurrencesBetween(calendar, from - 1, until, LIMITS.backfillSize + 1),
    );
    if (occurrences.length > LIMITS.backfillSize) {
      const reason = `makes over ${LIMITS.backfillSize} occurrences. End at ${iso(occurrences.at(-2) ?? to)}, then go on.`;
      throw new TicklessError("invalid_input", reason, "to");
    }
    return async () => {
      const plan = await planBackfill(call, schedule, occurrences, until);
      return store.backfillSchedule(
        await withinQuota(call, schedule, plan.occurrences.length),
        now,
        schedule,
        plan,
        originOf(call),
      );
    };
  });
  return { count: executions.length, executions };
}

/** P1: a missed row is split along its own occurrences, so one that an earlier timing wrote is left whole. */
async function planBackfill(
  { database }: Call,
  { id, calendar, next_occurrence }: ScheduleRow,
  inRange: number[],
  until: number,
): Promise<store.BackfillPlan> {
  const following = nextOccurrence(calendar, until);
  // A backfill makes up for what went wrong. What was skipped on purpose runs only if it is retried.
  const skipped = await findSkippedSpans(database, id, inRange[0] ?? until, until);
  const wanted = inRange.filter((time) => !skipped.some(({ first, last }) => time >= first && time <= last));
  const [first] = wanted;
  if (first === undefined || (next_occurrence !== null && first >= next_occurrence))
    return { occurrences: [], following };
  const runs = await store.findMissedRuns(database, id, first, until);
  return unlessRangeIsCostly(() => {
    const foreign = runs.filter(({ scheduled_for, missed_until, missed_count }) => {
      const { count, last } = countOccurrences(calendar, scheduled_for - 1, missed_until);
      return (
        count !== missed_count || last !== missed_until || nextOccurrence(calendar, scheduled_for - 1) !== scheduled_for
      );
    });
    const occurrences = wanted.filter((occurrence) => !foreign.some((run) => run.scheduled_for === occurrence));
    const across = runs.find((run) => run.scheduled_for < first && !foreign.includes(run));
    if (!across) return { occurrences, following };
    const { count, last } = countOccurrences(calendar, across.scheduled_for, first - 1);
    return { occurrences, following, head: { id: across.id, count: count + 1, until: last ?? across.scheduled_for } };
  });
}

function unlessRangeIsCostly<Result>(work: () => Result): Result {
  const result = unlessOverBudget(work);
  if (result !== undefined) return result;
  throw new TicklessError(
    "invalid_input",
    "makes a range that takes too much work to plan. End earlier, then go on.",
    "to",
  );
}

async function withinQuota(call: Call, { id }: ScheduleRow, runs: number): Promise<Database> {
  const guards = [...(await guardRunInterval(call, id)), ...(await guardRunCount(call, runs))];
  return guarded(recording(call, {}), guards);
}

/** `prepare` checks the request, and returns the write. */
function request(
  call: Call,
  ref: ScheduleRef,
  prepare: (schedule: ScheduleRow, now: number) => () => ReturnType<typeof store.triggerSchedule>,
): Promise<Execution[]> {
  const scope = authorize(call, "schedules:write");
  const attempt = async (): Promise<Execution[]> => {
    const schedule = await loadSchedule(call, scope, ref);
    if (schedule.state === "cancelled") throw scheduleCancelled();
    await requireRunnable(call, schedule);
    return (await writeAndWake(call.wakeups, prepare(schedule, call.clock.now()))).rows.map(presentExecution);
  };
  return once(call, EXECUTIONS, () => untilFresh(attempt));
}

export function scheduleCancelled(): TicklessError {
  return new TicklessError("wrong_state", "The schedule is cancelled, so nothing of it runs again. Create a new one.");
}
