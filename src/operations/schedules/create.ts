import type { ResolveOptions } from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import { LIMITS } from "../../contract/limits.js";
import type { CreateSchedule, Schedule } from "../../contract/schedules.js";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { type Warning, withWarnings } from "../../contract/warnings.js";
import { byteLength } from "../../core/json.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { findWorkingDays } from "../../store/calendars/working-days.js";
import { untilFresh } from "../../store/database.js";
import { firstThatFit } from "../../store/pages.js";
import { expectNoneFinishedUnder, findByKeys, type WantedKey } from "../../store/schedules/by-key.js";
import { type ScheduleName, type ScheduleRow, UNREAD_CONTENT } from "../../store/schedules/read.js";
import {
  type ScheduleChange,
  type ScheduleCreation,
  type ScheduleWrite,
  writeSchedules,
} from "../../store/schedules/write.js";
import type { Scope } from "../../store/scope.js";
import { authorize, type Call, refuseWiderScope, scopeWithin } from "../caller.js";
import { originOf } from "../events.js";
import { once, recording } from "../idempotency.js";
import { afterInbox } from "../inbox/catch-up.js";
import { SAVED } from "../repeats.js";
import { keyTaken, NAME_FIELDS } from "./checks.js";
import { planCreation, planResume } from "./plans.js";
import { presentSchedule, presentWithContent } from "./present.js";
import { checkQuota, countTowardsQuota, guardScheduleCount } from "./quota.js";
import { contentOf, ifPastOf, settingsFrom } from "./settings.js";
import { planUpdate, refuseStatus, thenResume } from "./stops.js";
import { checkTarget, type ResolvedTargets, resolveTargets, type Target } from "./targets.js";
import { settingsWarnings } from "./warnings.js";

export interface Saved {
  schedule: Schedule;
  /** False if a schedule had the key. */
  created: boolean;
}

/** One schedule of a request, checked as far as it can be without the database. */
interface Item {
  input: CreateSchedule;
  name: ScheduleName;
  target: Target;
  /** When it was asked for, if that was earlier, in an app's transaction. Its timing counts from then. */
  calledAt?: number;
}

interface PlannedItem extends Item {
  /** The schedule that has its key. */
  existing: ScheduleRow | undefined;
  creation?: ScheduleCreation;
  changes?: ScheduleChange[];
  warnings: Warning[];
}

interface SavedItem extends PlannedItem {
  id: number;
  /** The schedule as it was read back, or else as it was before. */
  row: ScheduleRow | undefined;
}

/** Maps the items of a request, and says in a refusal which one is at fault. */
export type MapItems = <From, To>(items: From[], step: (item: From, index: number) => To) => To[];

export async function createSchedule(call: Call, input: CreateSchedule): Promise<Saved> {
  return (await saveAll(call, [input], (items, step) => items.map(step)))[0] as Saved;
}

export async function createSchedules(call: Call, inputs: CreateSchedule[]): Promise<Schedule[]> {
  const saved = await saveAll(call, inputs, (items, step) =>
    items.map((item, index) => {
      try {
        return step(item, index);
      } catch (error) {
        throw error instanceof TicklessError ? error.within(`schedules[${index}]`) : error;
      }
    }),
  );
  return saved.map(({ schedule }) => schedule);
}

function saveAll(call: Call, inputs: CreateSchedule[], mapItems: MapItems): Promise<Saved[]> {
  const scope = authorize(call, "schedules:write");
  return once(call, SAVED, async () => {
    const items = checkItems(call, scope, inputs, mapItems);
    const saved = await untilFresh(() => save(call, items, mapItems, "without content"));
    return saved.map((item) => answer(call, item, item.row as ScheduleRow));
  });
}

/** Saves what was asked for at these earlier times. Nobody awaits an answer, so the schedules are not read back. */
export function saveAskedEarlier(
  call: Call,
  inputs: CreateSchedule[],
  calledAt: number[],
  mapItems: MapItems,
): Promise<Pick<SavedItem, "id" | "warnings">[]> {
  const checked = checkItems(call, authorize(call, "schedules:write"), inputs, mapItems);
  const items = checked.map((item, index) => ({ ...item, calledAt: calledAt[index] }));
  return untilFresh(() => save(call, items, mapItems, false));
}

function checkItems(call: Call, scope: Scope, inputs: CreateSchedule[], mapItems: MapItems): Item[] {
  const keysSeen = new Set<string>();
  return mapItems(inputs, (input): Item => {
    const name = { key: input.key ?? null, ...scopeWithin(scope, input) };
    if (input.if_exists && !name.key) {
      const reason = "needs a key, or every request would make another schedule. Give a key, or leave it out.";
      throw new TicklessError("invalid_input", reason, "if_exists");
    }
    if (name.key && keysSeen.has(nameText(name))) {
      throw new TicklessError("invalid_input", "is used twice in this batch. Keep one of the two.", "key");
    }
    keysSeen.add(nameText(name));
    return { input, name, target: checkTarget(call, input) };
  });
}

async function save(
  call: Call,
  items: Item[],
  mapItems: MapItems,
  readBack: ScheduleWrite["readBack"],
): Promise<SavedItem[]> {
  const { clock, traceparent } = call;
  // The count is read before the keys are. Otherwise a racing request could create the same key and fill the quota,
  // and this one would be refused although it only repeats that schedule.
  const counted = await countTowardsQuota(call);
  const now = clock.now();
  const { targets, planned } = await planAll(call, now, items, mapItems);
  const creations = planned.flatMap(({ creation }) => creation ?? []);
  const changes = planned.flatMap((item) => item.changes?.map((change) => ({ ...change, as_of: item.calledAt })) ?? []);
  if (creations.length + changes.length === 0) return withRows(planned, [], []);

  const firstOfTheirKeys = planned.filter((item) => item.creation && isKeep(item)).map(({ name }) => name);
  const before = [...(await guardScheduleCount(call, creations.length, counted)), ...targets.statements];
  const after = firstOfTheirKeys.length > 0 ? [expectNoneFinishedUnder(firstOfTheirKeys)] : [];
  const write = { before, creations, changes, after, traceparent, origin: originOf(call) };
  const receipt = { schedules: planned.map(({ existing, warnings }) => ({ id: existing?.id ?? null, warnings })) };
  const { created, rows } = await writeAndWake(call.wakeups, () =>
    writeSchedules(recording(call, receipt), now, { ...write, readBack }),
  );
  return withRows(planned, created, rows);
}

/** The content that an upsert replaces may be megabytes. It is let go here, before the write copies the new content. */
async function planAll(
  call: Call,
  now: number,
  items: Item[],
  mapItems: MapItems,
): Promise<{ targets: ResolvedTargets; planned: PlannedItem[] }> {
  const [targets, existingByName, workingDays] = await Promise.all([
    resolveTargets(
      call,
      items.map(({ target }) => target),
    ),
    findExisting(call, now, items),
    findWorkingDays(
      call.database,
      items.map(({ input }) => input),
    ),
  ]);
  const options = { now, workingDays, defaultTimezone: call.settings.defaultTimezone };
  const planned = mapItems(items, (item) => {
    const existing = existingByName.get(nameText(item.name));
    const plan = call.calendarBudget.forSchedule(() =>
      planItem(call, item, existing, targets, { ...options, now: item.calledAt ?? now }),
    );
    return existing && !isKeep(item) ? { ...plan, existing: { ...existing, content: UNREAD_CONTENT } } : plan;
  });
  return { targets, planned };
}

function withRows(planned: PlannedItem[], createdIds: number[], rows: ScheduleRow[]): SavedItem[] {
  const written = new Map(rows.map((row) => [row.id, row]));
  return planned.map((item) => {
    const id = item.existing?.id ?? (createdIds.shift() as number);
    return { ...item, id, row: written.get(id) ?? item.existing };
  });
}

async function findExisting(call: Call, now: number, items: Item[]): Promise<Map<string, ScheduleRow>> {
  const wanted = items
    .filter(({ name }) => name.key)
    .map(
      (item): WantedKey => ({
        ...item.name,
        keep: isKeep(item),
        as_of: item.calledAt,
        bytes: byteLength(JSON.stringify(contentOf(item.input))),
      }),
    );
  if (wanted.length === 0) return new Map();
  const keys = wanted.map(({ key }) => key as string);
  const rows = await afterInbox(call, { keys }, (database) => findByKeys(database, now, wanted));
  const existingByName = new Map(rows.map((row) => [nameText(row), row]));
  const contents = wanted.filter(({ keep }) => keep).flatMap((key) => existingByName.get(nameText(key))?.content ?? []);
  if (contents.includes(UNREAD_CONTENT) || firstThatFit(contents, (text) => text).length < contents.length) {
    const reason = `keep more content than one answer holds (${LIMITS.pageBytes / 2 ** 20} MiB). Send fewer in one batch.`;
    throw new TicklessError("too_large", reason, "schedules");
  }
  return existingByName;
}

/** Plans the create or the upsert of one schedule. */
export function planItem(
  call: Call,
  item: Item,
  existing: ScheduleRow | undefined,
  targets: ResolvedTargets,
  options: ResolveOptions,
): PlannedItem {
  const { input, name } = item;
  const { now } = options;
  // Otherwise this timer would replace the other workflow's, or under `keep` never be set.
  if (existing && !targets.names(item.target, existing.workflow_id)) throw keyTaken(call, existing);
  const target = existing ? { workflow_id: existing.workflow_id } : item.target;
  refuseWiderScope(call.caller.scope, name, existing);
  refuseStatus(input, existing);
  if (existing && isKeep(item)) return { ...item, existing, warnings: [] };

  const identity = { ...name, workflow_id: targets.workflowIdOf(target) };
  const wanted = settingsFrom(identity, input, { ...options, defaults: targets.defaultsOf(target) }, existing);
  checkQuota(call, now, wanted, existing);
  const warnings = [...settingsWarnings(input, wanted, now, existing), ...targets.warningsOf(target, input.params)];
  if (!existing) {
    const creation = planCreation(wanted, now, input.paused === true, ifPastOf(input), input.paused_in_bulk === true);
    return { ...item, existing, warnings, creation };
  }
  const update = planUpdate(existing, wanted, input, now, [...NAME_FIELDS, "workflow_id"]);
  const changes = thenResume(update, update.toResume ? [planResume(update.toResume, now)] : []);
  return { ...item, existing, warnings, changes };
}

function answer({ calendarBudget }: Call, item: PlannedItem, row: ScheduleRow): Saved {
  const schedule = calendarBudget.forRow(() =>
    item.existing && isKeep(item) ? presentSchedule(row) : presentWithContent(row, contentOf(item.input)),
  );
  return { schedule: withWarnings(schedule, item.warnings), created: !item.existing };
}

function isKeep({ input }: Item): boolean {
  return input.if_exists === "keep";
}

export function nameText(name: ScheduleName): string {
  return JSON.stringify([name.key, ...SCOPE_FIELDS.map((field) => name[field])]);
}
