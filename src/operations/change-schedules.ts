import { quote, TicklessError } from "../contract/errors.js";
import type { BulkResult } from "../contract/executions.js";
import { LIMITS } from "../contract/limits.js";
import { parseInput } from "../contract/parse.js";
import { type BulkSchedules, NewKey, type Schedule, type UpdateSchedule } from "../contract/schedules.js";
import { SCOPE_FIELDS } from "../contract/vocabulary.js";
import { isSameJson, pick } from "../core/json.js";
import { Writer } from "../engine/writer.js";
import { untilFresh } from "../store/database.js";
import * as store from "../store/schedules.js";
import type { Scope } from "../store/scope.js";
import { type ScheduleChange, type ScheduleWrite, writeSchedules } from "../store/write-schedules.js";
import { authorize, type Call, notFound, requireFilter, scopeWithin } from "./caller.js";
import { keyTaken } from "./create-schedules.js";
import { presentSchedule } from "./present.js";
import { loadSchedule, type ScheduleRef } from "./read-schedules.js";
import { planEdit, planResume, planStop } from "./schedule-plans.js";
import { settingsFrom } from "./schedule-settings.js";
import { checkTarget, resolveTargets } from "./targets.js";

type Plan = (current: store.ScheduleRow, now: number, scope: Scope) => Promise<ScheduleWrite | null>;

const NAME_FIELDS = ["key", ...SCOPE_FIELDS] as const;

export function updateSchedule(call: Call, ref: ScheduleRef, input: UpdateSchedule): Promise<Schedule> {
  return change(call, ref, async (current, now, scope) => {
    refuseDeclared(current);
    refuseFinished(current, "changed");
    const given = { ...pick(current, NAME_FIELDS), ...withoutUndefined(pick(input, NAME_FIELDS)) };
    const key =
      given.key === null || given.key === current.key ? given.key : parseInput(NewKey, { key: given.key }).key;
    const name = { key, ...scopeWithin(scope, given) };
    if (!isSameJson(name, pick(current, NAME_FIELDS))) await requireFreeKey(call, name);

    // A schedule that was read and sent back with a url added still carries its old workflow_id.
    const workflow_id = input.workflow_id === current.workflow_id ? undefined : input.workflow_id;
    const movesOn = typeof input.url === "string" || workflow_id !== undefined;
    const target = movesOn ? checkTarget(call, { workflow_id, url: input.url }) : null;
    const targets = target && (await resolveTargets(call, [target]));
    const identity = { ...name, workflow_id: targets ? targets.workflowIdOf(target) : current.workflow_id };
    const options = { now, defaultTimezone: call.settings.defaultTimezone };
    const edit = planEdit(current, settingsFrom(identity, input, options, current, "patch"), now);
    return edit && { before: targets?.statements, changes: [edit] };
  });
}

export function pauseSchedule(call: Call, ref: ScheduleRef): Promise<Schedule> {
  return change(call, ref, async (current, now) => {
    refuseFinished(current, "paused");
    return { changes: [planStop(current, "pause", now)] };
  });
}

export function resumeSchedule(call: Call, ref: ScheduleRef): Promise<Schedule> {
  return change(call, ref, async (current, now) => {
    if (current.state === "active") return null;
    // Only a one-off ends as failed, and resuming it is a way to try again.
    if (current.state === "failed") await requireFreeKey(call, current);
    else refuseFinished(current, "resumed");
    return { changes: [planResume(current, now)] };
  });
}

export function cancelSchedule(call: Call, ref: ScheduleRef): Promise<Schedule> {
  return change(call, ref, async (current, now) => {
    refuseDeclared(current);
    if (current.state === "cancelled") return null;
    refuseFinished(current, "cancelled");
    return { changes: [planStop(current, "cancel", now)] };
  });
}

export async function deleteSchedule(call: Call, ref: ScheduleRef): Promise<void> {
  const current = await loadSchedule(call, authorize(call, "schedules:write"), ref);
  refuseDeclared(current);
  const changes: ScheduleChange[] = [{ id: current.id, action: "delete" }];
  await new Writer(call).write(() => untilFresh(() => writeSchedules(call.database, call.clock.now(), { changes })));
}

/** Each action takes only schedules that it will change, so that repeating the call comes to an end. */
const BULK_STATES: Record<BulkSchedules["action"], store.ScheduleState[]> = {
  pause: ["active"],
  resume: ["paused"],
  cancel: ["active", "paused"],
  delete: ["active", "paused", "completed", "failed", "cancelled"],
};

export function bulkChangeSchedules(call: Call, { action, filter }: BulkSchedules): Promise<BulkResult> {
  const scope = authorize(call, "schedules:write");
  requireFilter(filter);
  const writer = new Writer(call);
  const declared = action === "pause" || action === "resume";
  const wanted = { states: BULK_STATES[action], declared, count: LIMITS.bulkPageSize + 1 };
  return untilFresh(async () => {
    const now = call.clock.now();
    const found = await store.findSchedulePositions(call.database, now, scope, filter, wanted);
    const changes = found.slice(0, LIMITS.bulkPageSize).map((position): ScheduleChange => {
      if (action === "delete") return { id: position.id, action };
      return action === "resume" ? planResume(position, now) : planStop(position, action, now);
    });
    if (changes.length > 0) await writer.write(() => writeSchedules(call.database, now, { changes }));
    return { count: changes.length, more: found.length > changes.length };
  });
}

function change(call: Call, ref: ScheduleRef, plan: Plan): Promise<Schedule> {
  const scope = authorize(call, "schedules:write");
  const writer = new Writer(call);
  return untilFresh(async () => {
    const current = await loadSchedule(call, scope, ref);
    const now = call.clock.now();
    const write = await plan(current, now, scope);
    if (!write) return presentSchedule(current);
    const { rows } = await writer.write(() => writeSchedules(call.database, now, { ...write, readBack: true }));
    if (!rows[0]) throw notFound("schedule", ref.id);
    return presentSchedule(rows[0]);
  });
}

async function requireFreeKey(call: Call, name: Pick<store.ScheduleRow, (typeof NAME_FIELDS)[number]>): Promise<void> {
  if (name.key === null) return;
  const holders = await store.findLiveSchedulesByKey(call.database, call.clock.now(), [pick(name, NAME_FIELDS)]);
  if (holders.length > 0) throw keyTaken();
}

function refuseDeclared({ app }: store.ScheduleRow): void {
  if (!app) return;
  const reason = `The app ${quote(app)} declares this schedule. Change it in that app's code, or pause it here.`;
  throw new TicklessError("declared_schedule", reason);
}

function refuseFinished({ state }: store.ScheduleRow, done: string): void {
  if (state === "active" || state === "paused") return;
  throw new TicklessError("wrong_state", `The schedule is ${state}, so it cannot be ${done}. Create a new one.`);
}

function withoutUndefined<T extends object>(value: T): { [Field in keyof T]?: Exclude<T[Field], undefined> } {
  return Object.fromEntries(Object.entries(value).filter(([, member]) => member !== undefined)) as never;
}
