// Compares the books with what came. It shares no code with the engine, and takes only excuses from its history.
import type { Account, Arrival, Books } from "./books.js";

export interface HistoryRow {
  id: string;
  scheduleId: number;
  scheduledFor: number;
  /** The last occurrence that it stands for: a missed row may stand for several. */
  until: number;
  isManual: boolean;
  status: string;
}

export interface Verdict {
  owed: number;
  /** Skipped by their overlap policy, or cancelled by a writer, and on record as that. */
  excused: number;
  lost: string[];
  doubled: string[];
  early: string[];
  firedWhilePaused: string[];
  wrongHistory: string[];
}

/** A wake may claim this far ahead of its second, and P5 lets a run that was claimed before a pause go out. */
const CLAIM_LEAD_MS = 100;

const nameOf = ({ scheduleId, scheduledFor }: Pick<Arrival, "scheduleId" | "scheduledFor">): string =>
  `schedule ${scheduleId} at ${new Date(scheduledFor).toISOString()}`;

function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    groups.set(keyOf(item), group);
    group.push(item);
  }
  return groups;
}

function isExcuse({ status }: HistoryRow, at: number, account: Account): boolean {
  if (status === "skipped") return account.maySkip;
  return (status === "cancelled" || status === "missed") && at <= account.lastDisturbedAt;
}

export function judge({ schedules, arrivals }: Books, history: HistoryRow[]): Verdict {
  const scheduled = arrivals.filter(({ isManual }) => !isManual);
  const byOccurrence = groupBy(scheduled, nameOf);
  const acceptedIds = new Set(arrivals.filter(({ accepted }) => accepted).map(({ id }) => id));
  const rowsOf = groupBy(history, ({ scheduleId }) => scheduleId);
  const verdict = { owed: 0, excused: 0, lost: [] as string[] };

  for (const [scheduleId, account] of schedules) {
    const owe = (name: string, at: number, wasAccepted: unknown, standsFor: (row: HistoryRow) => boolean): void => {
      verdict.owed++;
      if (wasAccepted) return;
      const row = rowsOf.get(scheduleId)?.find(standsFor);
      if (row && isExcuse(row, at, account)) verdict.excused++;
      else verdict.lost.push(`${name} (${row?.status ?? "not in the history"})`);
    };
    for (const at of account.owed) {
      const name = nameOf({ scheduleId, scheduledFor: at });
      const wasAccepted = byOccurrence.get(name)?.some(({ accepted }) => accepted);
      owe(name, at, wasAccepted, (row) => !row.isManual && row.scheduledFor <= at && at <= row.until);
    }
    for (const { id, at } of account.triggered) owe(`trigger ${id}`, at, acceptedIds.has(id), (row) => row.id === id);
  }

  const varying = (groups: Map<string, Arrival[]>, read: (arrival: Arrival) => string): string[] =>
    [...groups].filter(([, group]) => new Set(group.map(read)).size > 1).map(([name]) => name);
  const pauseBreaches = ({ scheduleId, scheduledFor }: Arrival): string[] =>
    (schedules.get(scheduleId)?.pauses ?? [])
      .filter(({ from, until }) => from + CLAIM_LEAD_MS < scheduledFor && scheduledFor < until)
      .map(({ from }) => `${nameOf({ scheduleId, scheduledFor })}, ${scheduledFor - from} ms after the pause's answer`);
  const recordedIds = new Set(history.map(({ id }) => id));
  const byId = groupBy(arrivals, ({ id }) => id);
  return {
    ...verdict,
    doubled: [...varying(byOccurrence, ({ id }) => id), ...varying(byId, nameOf)],
    early: scheduled.filter(({ at, scheduledFor }) => at < scheduledFor).map(nameOf),
    firedWhilePaused: scheduled.flatMap(pauseBreaches),
    wrongHistory: [
      ...history
        .filter(({ id, status }) => (status === "success" ? !acceptedIds.has(id) : !EXCUSES.includes(status)))
        .map((row) => `${nameOf(row)} is on record as ${row.status}`),
      ...[...byId.keys()].filter((id) => !recordedIds.has(id)).map((id) => `${id} came but is not on record`),
    ],
  };
}

const EXCUSES = ["skipped", "cancelled", "missed"];
