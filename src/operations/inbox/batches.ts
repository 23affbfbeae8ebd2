import { CreateSchedule } from "../../contract/schedules.js";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import type { Entry } from "../../store/inbox.js";

/**
 * Groups entries into batches that can each be applied as one write, in the order in which they must be applied. An
 * entry always comes in a later batch than each older entry that may mean the same schedule.
 */
export function batchesOf(entries: Entry[]): Entry[][] {
  const rounds: Map<string, Entry[]>[] = [];
  const placedByKey = new Map<string | null, { entry: Entry; round: number }[]>();
  for (const entry of withRepeatsMerged(entries)) {
    const sameKey = placedByKey.get(entry.key) ?? [];
    const earlier = sameKey.filter((other) => mayShareSchedule(other.entry, entry));
    const round = Math.max(-1, ...earlier.map((other) => other.round)) + 1;
    if (entry.key !== null) placedByKey.set(entry.key, [...sameKey, { entry, round }]);

    // A write has one action, and its events name one caller.
    const kind = `${entry.action} ${entry.called_by}`;
    const batches = rounds[round] ?? new Map<string, Entry[]>();
    rounds[round] = batches.set(kind, [...(batches.get(kind) ?? []), entry]);
  }
  return rounds.flatMap((batches) => [...batches.values()]);
}

/**
 * A trigger on a bulk update may make the same call for each of its rows. Applied one by one, those calls would hold up
 * every entry behind them (P10). A repeat changes nothing, except that under `restart` the last one sets the time.
 */
function withRepeatsMerged(entries: Entry[]): Entry[] {
  const latestByKey = new Map<string | null, Entry>();
  return entries.flatMap((entry) => {
    const latest = latestByKey.get(entry.key);
    const mayMerge = entry.key !== null && entry.action !== "signal";
    if (!(mayMerge && latest?.action === entry.action && latest.request === entry.request)) {
      const own = { ...entry, repeats: [] };
      latestByKey.set(entry.key, own);
      return own;
    }
    latest.repeats?.push(entry.id);
    if (restarts(entry)) latest.called_at = entry.called_at;
    return [];
  });
}

function restarts({ request }: Entry): boolean {
  return CreateSchedule.shape.if_exists.safeParse(JSON.parse(request).if_exists).data === "restart";
}

/** A cancel or a signal that leaves out a scope field may mean a schedule with any value in it. */
function mayShareSchedule(a: Entry, b: Entry): boolean {
  return SCOPE_FIELDS.every((field) => a[field] === null || b[field] === null || a[field] === b[field]);
}
