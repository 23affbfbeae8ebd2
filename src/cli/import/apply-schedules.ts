import { describeCalendar, resolveCalendar, timingFrom } from "../../calendar/index.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { SCOPE_FIELDS, type ScopeFields } from "../../contract/vocabulary.js";
import { TicklessApiError, type TicklessClient } from "../../sdk/client.js";
import type { Context } from "../context.js";
import { applyHolds, isUntouched } from "./apply-holds.js";
import { inBatches } from "./batches.js";
import { keyOf } from "./export-file.js";
import { type Entry, type Plan, type PlannedSchedule, refusal } from "./plan.js";

const BATCH_SIZE = 200;

interface Item extends PlannedSchedule {
  entry: Entry;
  /** Set once the deployment has it, unless it has been changed there. */
  id?: number;
}

export async function applySchedules(
  context: Context,
  client: TicklessClient,
  plan: Plan,
  usableWorkflows: Set<string>,
  dryRun: boolean,
): Promise<Entry[]> {
  const taken = await readTakenNames(context, client, plan.exportedAt);
  const now = context.clock.now();
  const items = plan.schedules.map((schedule): Item => {
    const { fields } = schedule;
    const entry = judge(schedule, taken.has(nameOf(fields)), usableWorkflows, now);
    const id = taken.get(nameOf(fields));
    if (entry.outcome === "created") taken.set(nameOf(fields), undefined);
    return { ...schedule, entry, id };
  });

  const wanted = dryRun ? [] : items.filter(({ entry }) => entry.outcome === "created");
  let done = 0;
  for (const batch of inBatches(wanted, ({ fields }) => fields, BATCH_SIZE)) {
    await create(client, batch);
    done += batch.length;
    context.output.progress(`Imported ${done} of ${wanted.length} schedules`);
  }
  for (const { id, holds, entry } of dryRun ? [] : items) {
    if (id !== undefined && holds) addNote(entry, await applyHolds(client, id, holds));
  }
  return items.map(({ entry }) => entry);
}

function addNote(entry: Entry, note: string | undefined): void {
  if (note) entry.note = entry.note ? `${entry.note} ${note}` : note;
}

function nameOf(schedule: Partial<ScopeFields> & { key: string }): string {
  return JSON.stringify([schedule.key, ...SCOPE_FIELDS.map((field) => schedule[field] ?? null)]);
}

/**
 * A schedule that has ended frees its key, but must not come back if it had its runs after the export, or was imported
 * and then cancelled. One that is older than the export and cancelled may be the accident that the export is to undo.
 */
async function readTakenNames(
  { output }: Context,
  client: TicklessClient,
  exportedAt = Infinity,
): Promise<Map<string, Item["id"]>> {
  const taken = new Map<string, Item["id"]>();
  let read = 0;
  for await (const schedule of client.iterateSchedules()) {
    const { status, created_at, updated_at } = schedule;
    const isLive = !["completed", "failed", "cancelled"].includes(status);
    const isRecent = Date.parse(status === "cancelled" ? created_at : updated_at) >= exportedAt;
    const name = nameOf({ ...schedule, key: keyOf(schedule) });
    if (isLive || (isRecent && !taken.has(name)))
      taken.set(name, isLive && isUntouched(schedule) ? schedule.id : undefined);
    if (++read % 500 === 0) output.progress(`Read ${read} schedules that the deployment has`);
  }
  return taken;
}

function judge({ fields, note }: PlannedSchedule, exists: boolean, usableWorkflows: Set<string>, now: number): Entry {
  const name = fields.key;
  if (exists) return { kind: "schedule", name, outcome: "exists", detail: "Left as it is." };
  if (!usableWorkflows.has(fields.workflow_id)) {
    return refusal("schedule", name, `Its workflow, ${quote(fields.workflow_id)}, was not imported.`);
  }
  try {
    const words = describeCalendar(resolveCalendar(timingFrom(fields), { now, allowPast: fields.if_past === "run" }));
    return {
      kind: "schedule",
      name,
      outcome: "created",
      detail: fields.cron ? `${fields.cron}: ${words}` : words,
      note,
    };
  } catch (error) {
    if (!(error instanceof TicklessError)) throw error;
    return refusal("schedule", name, error.message);
  }
}

/** A batch is all or none, so an item that is refused is taken out and the rest are sent again. */
async function create(client: TicklessClient, batch: Item[]): Promise<void> {
  try {
    const { schedules } = await client.createSchedules({ schedules: batch.map(({ fields }) => fields) });
    for (const [index, item] of batch.entries()) {
      item.id = schedules[index]?.id;
      for (const { detail } of schedules[index]?.warnings ?? []) addNote(item.entry, detail);
    }
  } catch (error) {
    const match = error instanceof TicklessApiError ? /^schedules\[(\d+)\][.:] ?(.*)/s.exec(error.detail) : null;
    const refused = batch[Number(match?.[1])];
    if (!refused) throw error;
    refused.entry = refusal("schedule", refused.fields.key, match?.[2] ?? "");
    const rest = batch.filter((item) => item !== refused);
    if (rest.length > 0) await create(client, rest);
  }
}
