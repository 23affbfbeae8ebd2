/** What a PATCH of a schedule writes. */
import { TicklessError } from "../../contract/errors.js";
import { parseInput } from "../../contract/parse.js";
import { NewKey, type UpdateSchedule } from "../../contract/schedules.js";
import { CONTENT_FIELDS, TIMING_FIELDS } from "../../contract/vocabulary.js";
import type { Warning } from "../../contract/warnings.js";
import { DEFAULT_PLAIN_SETTINGS, DEFAULT_POLICY } from "../../core/defaults.js";
import { isSameJson, pick } from "../../core/json.js";
import { findWorkingDays } from "../../store/calendars/working-days.js";
import type { Policy, ScheduleName, ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import type { ScheduleChange, ScheduleWrite } from "../../store/schedules/write.js";
import { type Call, refuseWiderScope, scopeWithin } from "../caller.js";
import { fixedFields, NAME_FIELDS, refuseDeclared, refuseFinished, requireFreeKey } from "./checks.js";
import { narrowEdit } from "./narrow-edit.js";
import { checkQuota } from "./quota.js";
import { planOneResume } from "./resume.js";
import { contentOf, settingsFrom } from "./settings.js";
import { planUpdate, refuseLoneStatus, refuseStatus, thenResume } from "./stops.js";
import { checkTarget, resolveTargets } from "./targets.js";
import { settingsWarnings } from "./warnings.js";

export interface PlannedWrite extends ScheduleWrite {
  warnings?: Warning[];
}

const SETTING_FIELDS = [
  "workflow_id",
  ...Object.keys(DEFAULT_PLAIN_SETTINGS),
  ...TIMING_FIELDS,
  "follows_working_days",
  ...CONTENT_FIELDS,
];
const EFFECTIVE_FIELDS = [...SETTING_FIELDS, ...NAME_FIELDS, "url", "paused", "if_exists"];

export function givenFields(input: UpdateSchedule): string[] {
  return Object.entries(input).flatMap(([field, value]) => (value === undefined ? [] : field));
}

export async function planPatch(
  call: Call,
  current: ScheduleRow,
  input: UpdateSchedule,
  now: number,
): Promise<PlannedWrite> {
  if (givenFields(input).join() === "status") refuseLoneStatus(input, current);
  refuseDeclared(current);
  refuseFinished(current, "changed");
  refuseStatus(input, current);
  refuseOnlyReadOnly(input);
  const name = await nameFrom(call, current, input);

  // A schedule that was read and sent back with a url added still carries its old workflow_id.
  const workflow_id = input.workflow_id === current.workflow_id ? undefined : input.workflow_id;
  const movesOn = typeof input.url === "string" || workflow_id !== undefined;
  const target = movesOn ? checkTarget(call, { workflow_id, url: input.url }) : pick(current, ["workflow_id"]);
  const needsDefaults = Object.keys(DEFAULT_POLICY).some((field) => input[field as keyof Policy] === null);
  const [targets, workingDays] = await Promise.all([
    movesOn || needsDefaults || input.params !== undefined ? resolveTargets(call, [target]) : undefined,
    findWorkingDays(call.database, [{ calendar_id: input.calendar_id ?? current.timing.calendar_id }]),
  ]);
  const identity = { ...name, workflow_id: targets?.workflowIdOf(target) ?? current.workflow_id };
  const options = { now, workingDays, defaultTimezone: call.settings.defaultTimezone };
  const wanted = call.calendarBudget.forSchedule(() => {
    const settings = settingsFrom(
      identity,
      input,
      { ...options, defaults: targets?.defaultsOf(target) ?? null },
      current,
      "patch",
    );
    checkQuota(call, now, settings, current);
    return settings;
  });

  const { changes, warnings = [] } = await planChanges(call, current, wanted, input, now);
  warnings.push(
    ...settingsWarnings(input, wanted, now, current),
    ...(targets?.warningsOf(target, contentOf(input, current).params) ?? []),
  );
  return { before: targets?.statements, changes, warnings };
}

/** Read-only fields are ignored beside others, so that what was read can be sent back. Alone they would do nothing. */
function refuseOnlyReadOnly(input: UpdateSchedule): void {
  const given = givenFields(input);
  const field = given.find((name) => name !== "status");
  if (!field || given.some((name) => EFFECTIVE_FIELDS.includes(name))) return;
  const remedy =
    "To move a run, give a timing such as run_at. To put it off, use POST /schedules/:id/pause, /snooze or /skip.";
  throw new TicklessError("invalid_input", `is read-only, so nothing would change. ${remedy}`, field);
}

async function nameFrom(call: Call, current: ScheduleRow, input: UpdateSchedule): Promise<ScheduleName> {
  const entries = NAME_FIELDS.map((field) => [field, input[field] === undefined ? current[field] : input[field]]);
  const given = Object.fromEntries(entries) as ScheduleName;
  const key = given.key === null || given.key === current.key ? given.key : parseInput(NewKey, { key: given.key }).key;
  const name = { key, ...scopeWithin(call.caller.scope, given) };
  refuseWiderScope(call.caller.scope, name, current);
  if (!isSameJson(name, pick(current, NAME_FIELDS))) await requireFreeKey(call, name);
  return name;
}

async function planChanges(
  call: Call,
  current: ScheduleRow,
  wanted: ScheduleSettings,
  input: UpdateSchedule,
  now: number,
): Promise<{ changes: ScheduleChange[]; warnings?: Warning[] }> {
  const set = [...givenFields(input), ...(input.url ? ["workflow_id"] : [])];
  const reliesOn = [...fixedFields(call), ...SETTING_FIELDS.filter((field) => !set.includes(field))];
  const update = planUpdate(current, wanted, input, now, reliesOn);
  update.changes = update.changes.map((change) => narrowEdit(change, current, set));
  if (!update.toResume) return update;
  const { changes, warnings } = await planOneResume(call, update.toResume, now);
  return { changes: thenResume(update, changes), warnings };
}
