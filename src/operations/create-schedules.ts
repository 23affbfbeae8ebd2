import { TicklessError } from "../contract/errors.js";
import type { CreateSchedule, Schedule } from "../contract/schedules.js";
import { SCOPE_FIELDS, type ScopeFields } from "../contract/vocabulary.js";
import { Writer } from "../engine/writer.js";
import { untilFresh } from "../store/database.js";
import { findLiveSchedulesByKey, type ScheduleRow } from "../store/schedules.js";
import { type ScheduleChange, type ScheduleCreation, writeSchedules } from "../store/write-schedules.js";
import { authorize, type Call, mayUseWorkflow, scopeWithin } from "./caller.js";
import { presentSchedule } from "./present.js";
import { planCreation, planEdit } from "./schedule-plans.js";
import { settingsFrom } from "./schedule-settings.js";
import { checkTarget, resolveTargets } from "./targets.js";

export interface Saved {
  schedule: Schedule;
  /** False if a live schedule had the key. */
  created: boolean;
}

type Name = ScopeFields & { key: string | null };

export async function createSchedule(call: Call, input: CreateSchedule): Promise<Saved> {
  return (await saveAll(call, [input], (error) => error))[0] as Saved;
}

export async function createSchedules(call: Call, inputs: CreateSchedule[]): Promise<Schedule[]> {
  const saved = await saveAll(call, inputs, (error, index) => error.within(`schedules[${index}]`));
  return saved.map(({ schedule }) => schedule);
}

function saveAll(
  call: Call,
  inputs: CreateSchedule[],
  locate: (error: TicklessError, index: number) => TicklessError,
): Promise<Saved[]> {
  const scope = authorize(call, "schedules:write");
  const { clock, database, settings } = call;
  function mapItems<Item, Result>(items: Item[], step: (item: Item) => Result): Result[] {
    return items.map((item, index) => {
      try {
        return step(item);
      } catch (error) {
        throw error instanceof TicklessError ? locate(error, index) : error;
      }
    });
  }

  const keysSeen = new Set<string>();
  const items = mapItems(inputs, (input) => {
    const name: Name = { key: input.key ?? null, ...scopeWithin(scope, input) };
    if (name.key && keysSeen.has(nameText(name))) {
      throw new TicklessError("invalid_input", "is used twice in this batch. Keep one of the two.", "key");
    }
    keysSeen.add(nameText(name));
    return { input, name, target: checkTarget(call, input) };
  });
  const keyed = items.map(({ name }) => name).filter(({ key }) => key);
  const writer = new Writer(call);

  return untilFresh(async () => {
    const now = clock.now();
    const [targets, holders] = await Promise.all([
      resolveTargets(
        call,
        items.map(({ target }) => target),
      ),
      keyed.length > 0 ? findLiveSchedulesByKey(database, now, keyed) : [],
    ]);
    const holderOf = new Map(holders.map((row) => [nameText(row), row]));
    const creations: ScheduleCreation[] = [];
    const changes: ScheduleChange[] = [];
    const currents = mapItems(items, ({ input, name, target }) => {
      const current = holderOf.get(nameText(name));
      if (current && !mayUseWorkflow(scope, current.workflow_id)) throw keyTaken();
      const identity = { ...name, workflow_id: targets.workflowIdOf(target) };
      const wanted = settingsFrom(identity, input, { now, defaultTimezone: settings.defaultTimezone }, current);
      const edit = current && planEdit(current, wanted, now);
      if (edit) changes.push(edit);
      if (!current) creations.push(planCreation(wanted, now, input.paused === true));
      return current;
    });

    const write = { before: targets.statements, creations, changes, readBack: true };
    const { created, rows } =
      creations.length + changes.length > 0
        ? await writer.write(() => writeSchedules(database, now, write))
        : { created: [], rows: [] };
    const rowsById = new Map([...holders, ...rows].map((row) => [row.id, row]));
    return currents.map((current) => {
      const row = rowsById.get(current?.id ?? (created.shift() as number)) as ScheduleRow;
      return { schedule: presentSchedule(row), created: !current };
    });
  });
}

export function keyTaken(): TicklessError {
  return new TicklessError("conflict", "another live schedule has it. Choose another, or cancel that one.", "key");
}

function nameText(name: Name): string {
  return JSON.stringify([name.key, ...SCOPE_FIELDS.map((field) => name[field])]);
}
