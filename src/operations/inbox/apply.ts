/** Applies a batch of entries with the operations of the REST API, in a transaction that also deletes the entries. */
import { RequestBudget } from "../../calendar/index.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { parseInput } from "../../contract/parse.js";
import { CreateSchedule } from "../../contract/schedules.js";
import { SendSignal } from "../../contract/sequences.js";
import { tidy } from "../../contract/tidy.js";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { pick } from "../../core/json.js";
import { checkNumbers } from "../../core/numbers.js";
import type { Invocation } from "../../engine/invocation.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { type Database, guarded, throughBatch, untilFresh } from "../../store/database.js";
import { findSignalTargets, type SignalTarget, storeSignals } from "../../store/executions/signals.js";
import { type Entry, findNamedSchedules, takeEntries } from "../../store/inbox.js";
import { findPositionsById } from "../../store/schedules/read.js";
import { writeSchedules } from "../../store/schedules/write.js";
import { EVERYTHING } from "../../store/scope.js";
import type { Sql } from "../../store/sql.js";
import { NO_QUOTA } from "../authenticate.js";
import type { Call } from "../caller.js";
import { originOf } from "../events.js";
import { checkSignalTarget, signalFrom } from "../executions/signals.js";
import { type MapItems, saveAskedEarlier } from "../schedules/create.js";
import { planStop } from "../schedules/plans.js";
import { Refusals } from "./refuse.js";

type InboxCall = Call & { inboxWriter: Database };

const OPERATIONS: Record<Entry["action"], (call: InboxCall, entries: Entry[]) => Promise<unknown>> = {
  schedule,
  cancel,
  signal,
};

/** The entries have one action and one caller. Throws `Refusals`, and writes nothing, if any of them is wrong. */
export async function applyBatch(invocation: Invocation, entries: Entry[]): Promise<void> {
  const { action, called_by } = entries[0] as Entry;
  const taking = guarded(invocation.database, [takeEntries(entries)]);
  let isWritten = false;
  const inboxWriter = throughBatch(async <Results>(statements: Sql[]): Promise<Results> => {
    const results = await taking.batch(statements);
    isWritten = true;
    return results as Results;
  });
  const caller: Call["caller"] = {
    keyId: "database",
    name: called_by,
    door: "transaction",
    permissions: ["schedules:write"],
    scope: EVERYTHING,
    quota: NO_QUOTA,
  };
  await OPERATIONS[action]({ ...invocation, calendarBudget: new RequestBudget(), caller, inboxWriter }, entries);
  // Entries that change nothing must be deleted too.
  if (!isWritten) await taking.batch([]);
}

async function schedule(call: InboxCall, entries: Entry[]): Promise<void> {
  const mapItems: MapItems = (items, step) => mapOrRefuse(call, entries, items, step);
  const inputs = mapItems(entries, (entry) => {
    const given = { ...requestOf(entry), ...pick(entry, ["workflow_id", "key", ...SCOPE_FIELDS]) };
    const input = parseInput(CreateSchedule, tidy(CreateSchedule, given));
    return { ...input, if_past: input.if_past ?? "run" };
  });
  const calledAt = entries.map((entry) => calledAtOf(call, entry));
  for (const { id, warnings } of await saveAskedEarlier(call, inputs, calledAt, mapItems)) {
    const codes = warnings.map(({ code }) => code);
    if (codes.length > 0) call.log({ level: "warn", event: "inbox_warning", schedule_id: id, codes });
  }
}

function cancel(call: InboxCall, entries: Entry[]): Promise<unknown> {
  return untilFresh(async () => {
    const named = await findLive(call, entries);
    if (named.size === 0) return;
    const now = call.clock.now();
    const positions = await findPositionsById(call.database, now, [...named.keys()]);
    const changes = positions.map((position) => {
      const as_of = calledAtOf(call, named.get(position.id) as Entry);
      return { ...call.calendarBudget.forRow(() => planStop(position, "cancel", as_of)), as_of };
    });
    await writeAndWake(call.wakeups, () => writeSchedules(call.inboxWriter, now, { changes, origin: originOf(call) }));
  });
}

function signal(call: InboxCall, entries: Entry[]): Promise<unknown> {
  return untilFresh(async () => {
    const named = await findLive(call, entries);
    if (named.size === 0) return;
    const live = [...named.values()];
    const signals = mapOrRefuse(call, live, [...named], ([schedule_id, entry]) => {
      const given = pick(requestOf(entry), ["name", "data", "execution_id"]);
      return { ...signalFrom(parseInput(SendSignal, tidy(SendSignal, given))), schedule_id };
    });
    const targets = await findSignalTargets(call.database, signals);
    mapOrRefuse(call, live, signals, (each, index) =>
      checkSignalTarget(each, targets[index] as SignalTarget, "active"),
    );
    await writeAndWake(call.wakeups, () => storeSignals(call.inboxWriter, call.clock.now(), signals));
  });
}

/** Returns the entries by the id of the live schedule that each means. As in the SDK, one that means none does nothing. */
async function findLive(call: Call, entries: Entry[]): Promise<Map<number, Entry>> {
  const found = new Map((await findNamedSchedules(call.database, entries)).map((named) => [named.entry_id, named]));
  const pairs = mapOrRefuse(call, entries, entries, (entry): [number, Entry][] => {
    const { live_id, is_ambiguous } = found.get(entry.id) ?? {};
    if (!is_ambiguous) return live_id ? [[live_id, entry]] : [];
    const reason = `${quote(entry.key ?? "")} is in use in several scopes. Add tenant_id, workspace_id or user_id.`;
    throw new TicklessError("ambiguous_key", reason, "key");
  });
  return new Map(pairs.flat());
}

/** Maps one item for each entry, and collects every refusal, so that many bad entries cost one more try and not many. */
function mapOrRefuse<From, To>(
  call: Call,
  entries: Entry[],
  items: From[],
  step: (item: From, index: number) => To,
): To[] {
  const reasons = new Map<Entry, string>();
  const results = items.flatMap((item, index) => {
    // Once other entries have used up the budget, a failure is not this entry's fault.
    const hasBudget = !call.calendarBudget.isSpent;
    try {
      return [step(item, index)];
    } catch (error) {
      if (!(error instanceof TicklessError && hasBudget)) throw error;
      reasons.set(entries[index] as Entry, error.message);
      return [];
    }
  });
  if (reasons.size > 0) throw new Refusals(reasons);
  return results;
}

function requestOf(entry: Entry): Record<string, unknown> {
  checkNumbers(entry.request);
  const { sdk: _, ...request } = JSON.parse(entry.request);
  return request;
}

/** The database's clock may be ahead of this one. */
function calledAtOf({ clock }: Call, entry: Entry): number {
  return Math.min(entry.called_at, clock.now());
}
