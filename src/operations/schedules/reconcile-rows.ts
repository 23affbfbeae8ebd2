/** The second step of a reconcile. Each row is planned as an upsert is, but a bad one refuses only itself (P10). */
import type { ResolveOptions } from "../../calendar/index.js";
import { quote, TicklessError } from "../../contract/errors.js";
import type { ReadRow, ReadRows, ReconciledRows, ReconcileFilter, RowResult } from "../../contract/reconcile.js";
import type { CreateSchedule } from "../../contract/schedules.js";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { withWarnings } from "../../contract/warnings.js";
import { byteLength } from "../../core/json.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { findWorkingDays } from "../../store/calendars/working-days.js";
import { untilFresh } from "../../store/database.js";
import { findByKeys } from "../../store/schedules/by-key.js";
import type { ScheduleName, ScheduleRow } from "../../store/schedules/read.js";
import { findNamesWrittenSince } from "../../store/schedules/reconcile.js";
import { type ScheduleChange, type ScheduleCreation, writeSchedules } from "../../store/schedules/write.js";
import { authorize, type Call, mayUseWorkflow, scopeWithin } from "../caller.js";
import { originOf } from "../events.js";
import { afterInbox } from "../inbox/catch-up.js";
import { nameText, planItem } from "./create.js";
import { countTowardsQuota, guardScheduleCount } from "./quota.js";
import { resolveWorkflow } from "./reconcile.js";
import { contentOf } from "./settings.js";
import type { ResolvedTargets } from "./targets.js";

interface Row {
  input: ReadRow;
  /** Undefined if the row's key or scope cannot be used. */
  name?: ScheduleName;
  refusal?: string;
}

interface PlannedRow {
  result: RowResult;
  creation?: ScheduleCreation;
  changes?: ScheduleChange[];
}

/** What the rows of one request are planned against. */
interface Stored {
  workflow_id: string;
  filter: ReconcileFilter;
  targets: ResolvedTargets;
  options: ResolveOptions;
  existingByName: Map<string, ScheduleRow>;
  writtenSince: Set<string>;
  /** How many more schedules the key's quota allows. */
  room: number;
}

export function reconcileRows(call: Call, workflow_id: string, request: ReadRows): Promise<ReconciledRows> {
  authorize(call, "schedules:write");
  const { clock, database, settings, traceparent } = call;
  const { filter = {}, since, dry_run } = request;
  const rows = nameRows(call, request.rows, filter);
  const names = rows.flatMap(({ name }) => name ?? []);

  return untilFresh(async () => {
    const counted = await countTowardsQuota(call);
    const now = clock.now();
    const [targets, existingByName, workingDays] = await Promise.all([
      resolveWorkflow(call, workflow_id),
      findExisting(call, now, rows),
      findWorkingDays(database, request.rows),
    ]);
    // This is read after the schedules. A write that it misses has changed their revisions, and makes ours stale.
    const writtenSince = new Set((await findNamesWrittenSince(database, names, since)).map(nameText));
    const options = { now, workingDays, defaultTimezone: settings.defaultTimezone };
    const room = (call.caller.quota.max_schedules ?? Infinity) - counted;
    const stored: Stored = { workflow_id, filter, targets, options, existingByName, writtenSince, room };
    const planned = call.calendarBudget.mapWhileLeft(rows, (row) => planRow(call, row, stored));

    const creations = planned.flatMap(({ creation }) => creation ?? []);
    const changes = planned.flatMap((row) => row.changes ?? []);
    if (creations.length + changes.length > 0 && !dry_run) {
      const before = await guardScheduleCount(call, creations.length, counted);
      const write = { before, creations, changes, traceparent, origin: originOf(call) };
      await writeAndWake(call.wakeups, () => writeSchedules(database, now, write));
    }
    return { results: planned.map(({ result }) => result) };
  });
}

/** A row takes the scope fields and the tags that it leaves out from the filter, so that it lies within the set. */
function nameRows({ caller }: Call, inputs: ReadRow[], filter: ReconcileFilter): Row[] {
  const within = scopeWithin(caller.scope, filter);
  const seen = new Set<string>();
  return inputs.map((given): Row => {
    const input = filter.tag && given.tags === undefined ? { ...given, tags: [filter.tag] } : given;
    const { key, refusal } = input;
    if (!key) return { input, refusal };
    const stray = SCOPE_FIELDS.find((field) => within[field] && (input[field] ?? within[field]) !== within[field]);
    if (stray) return { input, refusal: `${stray}: lies outside the filter or the API key's scope. Leave it out.` };
    const name = { key, ...scopeWithin({ ...within, workflow_ids: null }, input) };
    const isRepeat = seen.has(nameText(name));
    seen.add(nameText(name));
    return { input, name, refusal: isRepeat ? "key: an earlier row has it too. Keep one of the two." : refusal };
  });
}

async function findExisting(call: Call, now: number, rows: Row[]): Promise<Map<string, ScheduleRow>> {
  const wanted = rows.flatMap(({ input, name, refusal }) => {
    const bytes = refusal ? undefined : byteLength(JSON.stringify(contentOf(input)));
    return name ? { ...name, keep: input.if_exists === "keep", bytes } : [];
  });
  // If the rows repeat a name, the schedule would otherwise be read, with its content, once for each of them.
  const distinct = new Map(wanted.reverse().map((key) => [nameText(key), key]));
  const keys = wanted.map(({ key }) => key as string);
  const found = await afterInbox(call, { keys }, (database) => findByKeys(database, now, [...distinct.values()]));
  return new Map(found.map((row) => [nameText(row), row]));
}

function planRow(call: Call, { input, name, refusal }: Row, stored: Stored): PlannedRow {
  const existing = name && stored.existingByName.get(nameText(name));
  const id = existing && mayUseWorkflow(call.caller.scope, existing.workflow_id) ? existing.id : null;
  if (!name || refusal) return { result: { outcome: "refused", id, detail: refusal } };
  // A deleted or erased schedule leaves no event under its name, so only the id that the caller listed tells of it.
  const isGone = !!input.schedule_id && input.schedule_id !== existing?.id;
  if (isGone || stored.writtenSince.has(nameText(name))) return { result: { outcome: "unchanged", id } };
  try {
    const { creation, changes, warnings } = planWithinSet(call, input, name, existing, stored);
    const outcome = creation ? "created" : changes.length > 0 ? "updated" : "unchanged";
    return { result: withWarnings<RowResult>({ outcome, id }, warnings), creation, changes };
  } catch (error) {
    if (!(error instanceof TicklessError)) throw error;
    return { result: { outcome: "refused", id, detail: error.message } };
  }
}

function planWithinSet(
  call: Call,
  input: CreateSchedule,
  name: ScheduleName,
  existing: ScheduleRow | undefined,
  stored: Stored,
): Pick<ReturnType<typeof planItem>, "creation" | "warnings"> & { changes: ScheduleChange[] } {
  const { workflow_id, filter, targets, options } = stored;
  if (existing?.workflow_id === workflow_id) refuseOutsider(existing, filter);
  const missed = missedCondition({ ...input, key: name.key }, filter);
  if (missed) throw new TicklessError("invalid_input", `The row does not match the filter's ${missed}. Make it match.`);

  const item = { input, name, target: { workflow_id } };
  const { creation, changes = [], warnings } = planItem(call, item, existing, targets, options);
  if ([creation, ...changes].some((write) => write?.settings?.calendar?.kind === "once")) {
    const reason =
      "The row is a one-off, and a reconcile takes only recurring schedules. Give it a cron, every or rrule.";
    throw new TicklessError("invalid_input", reason);
  }
  if (creation && stored.room-- <= 0) {
    throw new TicklessError(
      "quota_exceeded",
      "This key's quota, max_schedules, has no room for it. Cancel some first.",
    );
  }
  // An upsert may follow an edit that it has not seen. A reconcile must not, or it would undo that edit.
  return { creation, changes: changes.map((change) => ({ ...change, relies_on: undefined })), warnings };
}

function refuseOutsider(existing: ScheduleRow, filter: ReconcileFilter): void {
  const missed = missedCondition(existing, filter);
  if (existing.calendar.kind !== "once" && !missed) return;
  const why = missed ? `does not match the filter's ${missed}` : "is a one-off";
  const reason = `belongs to schedule ${existing.id}, which ${why} and so is not in the set. Cancel that one, or choose another key.`;
  throw new TicklessError("conflict", reason, "key");
}

/** Names the filter's condition that a row or a schedule does not meet, as `matchesNames` in the store would judge. */
function missedCondition(
  { key, label, tags }: Pick<CreateSchedule, "key" | "label" | "tags">,
  { tag, q }: ReconcileFilter,
): string | undefined {
  if (tag && !tags?.includes(tag)) return `tag ${quote(tag)}`;
  if (q && !`${label ?? ""}\n${key}`.toLowerCase().includes(q.toLowerCase())) return `q ${quote(q)}`;
  return undefined;
}
