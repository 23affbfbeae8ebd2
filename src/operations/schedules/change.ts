import type { Schedule, UpdateSchedule } from "../../contract/schedules.js";
import type { Pause } from "../../contract/timing.js";
import { withWarnings } from "../../contract/warnings.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { untilFresh } from "../../store/database.js";
import type { ScheduleRow } from "../../store/schedules/read.js";
import { type ScheduleChange, writeSchedules } from "../../store/schedules/write.js";
import { authorize, type Call, notFound } from "../caller.js";
import { originOf } from "../events.js";
import { once, recording } from "../idempotency.js";
import { readUntil } from "../read-until.js";
import { SCHEDULE } from "../repeats.js";
import { refuseDeclared, refuseFinished, requireFreeKey, requireRunnable } from "./checks.js";
import { givenFields, type PlannedWrite, planPatch } from "./patch.js";
import { planStop } from "./plans.js";
import { presentSchedule } from "./present.js";
import { guardScheduleCount } from "./quota.js";
import { loadSchedule, type ScheduleRef } from "./read.js";
import { planOneResume } from "./resume.js";

export function updateSchedule(call: Call, ref: ScheduleRef, input: UpdateSchedule): Promise<Schedule> {
  // Alone, it also serves the declared and the failed schedules that no edit may touch.
  if (givenFields(input).join() === "paused" && input.paused !== null) {
    return input.paused ? pauseSchedule(call, ref) : resumeSchedule(call, ref);
  }
  return changeSchedule(call, ref, (current, now) => planPatch(call, current, input, now));
}

export function pauseSchedule(call: Call, ref: ScheduleRef, { until, reason, in_bulk }: Pause = {}): Promise<Schedule> {
  return changeSchedule(call, ref, async (current, now) => {
    refuseFinished(current, "paused");
    const end = until ? readUntil(call, until, current.calendar, now) : null;
    const pause = { until: until === undefined ? undefined : end, reason: reason === "" ? null : reason };
    const change = { ...planStop(current, "pause", now), pause, in_bulk: in_bulk === true };
    return { changes: [change], origin: originOf(call, reason) };
  });
}

export function resumeSchedule(call: Call, ref: ScheduleRef): Promise<Schedule> {
  return changeSchedule(call, ref, async (current, now) => {
    if (current.state === "active") return {};
    await requireRunnable(call, current);
    // Only a one-off ends as failed, and resuming it is a way to try again.
    const isRevived = current.state === "failed";
    if (isRevived) await requireFreeKey(call, current);
    else refuseFinished(current, "resumed");
    const { changes, warnings } = await planOneResume(call, current, now);
    return { before: await guardScheduleCount(call, isRevived ? 1 : 0), changes, warnings };
  });
}

export function cancelSchedule(call: Call, ref: ScheduleRef): Promise<Schedule> {
  return changeSchedule(call, ref, async (current, now) => {
    refuseDeclared(current);
    if (current.state === "cancelled") return {};
    refuseFinished(current, "cancelled");
    return { changes: [planStop(current, "cancel", now)] };
  });
}

export async function deleteSchedule(call: Call, ref: ScheduleRef): Promise<void> {
  const scope = authorize(call, "schedules:write");
  await untilFresh(async () => {
    const current = await loadSchedule(call, scope, ref);
    refuseDeclared(current);
    const changes = asMatched(call, current, [{ id: current.id, action: "delete" }]);
    const write = { changes, origin: originOf(call) };
    await writeAndWake(call.wakeups, () => writeSchedules(call.database, call.clock.now(), write));
  });
}

/** A stop or an edit may follow a write that it has not seen. Under an If-Match that names a tag, it must not. */
function asMatched(call: Call, { revision }: ScheduleRow, changes: ScheduleChange[]): ScheduleChange[] {
  if (!call.ifMatch || call.ifMatch.includes("*")) return changes;
  return changes.map((change, index) => (index === 0 ? { ...change, revision, relies_on: undefined } : change));
}

/** Reads a schedule, plans, and writes, until nothing came in between. A plan with no changes writes nothing. */
function changeSchedule(
  call: Call,
  ref: ScheduleRef,
  plan: (current: ScheduleRow, now: number) => Promise<PlannedWrite>,
): Promise<Schedule> {
  const scope = authorize(call, "schedules:write");
  const attempt = async (): Promise<Schedule> => {
    const current = await loadSchedule(call, scope, ref);
    const now = call.clock.now();
    const { warnings, ...planned } = await plan(current, now);
    if (!planned.changes?.length) return withWarnings(presentSchedule(current), warnings);
    const changes = asMatched(call, current, planned.changes);
    const write = { origin: originOf(call), traceparent: call.traceparent, ...planned, changes, readBack: true };
    const database = recording(call, { schedules: [{ id: current.id, warnings }] });
    const { rows } = await writeAndWake(call.wakeups, () => writeSchedules(database, now, write));
    if (!rows[0]) throw notFound("schedule", ref.id);
    return withWarnings(presentSchedule(rows[0]), warnings);
  };
  return once(call, SCHEDULE, () => untilFresh(attempt));
}
