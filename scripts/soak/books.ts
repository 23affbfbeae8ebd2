/** The soak test's own record of what was asked for and what came. Times are epoch milliseconds. */
export interface Books {
  schedules: Map<number, Account>;
  arrivals: Arrival[];
  /** Broken promises that were plain when they happened. */
  violations: string[];
  /** The executions whose last step was stored, and what went wrong in any. */
  sequences: { finished: Set<string>; faults: string[] };
}

export interface Account {
  maySkip: boolean;
  /** Occurrences that the schedule was certainly active for. */
  owed: number[];
  /** Executions that triggers were answered with. */
  triggered: { id: string; at: number }[];
  /** When the last pause or change of timing was done. Each may cancel what was due but had not started. */
  lastDisturbedAt: number;
  /** From each pause's answer to the sending of its resume. */
  pauses: { from: number; until: number }[];
}

export interface Arrival {
  id: string;
  scheduleId: number;
  scheduledFor: number;
  isManual: boolean;
  at: number;
  /** Whether the receiver answered 2xx. */
  accepted: boolean;
}

export function openAccount(books: Books, id: number, owed: number[], maySkip = false): Account {
  const account: Account = { maySkip, owed, triggered: [], lastDisturbedAt: 0, pauses: [] };
  books.schedules.set(id, account);
  return account;
}

/** The occurrences of an interval counted from `startAt`, strictly between two instants. */
export function occurrences(startAt: number, everySecs: number, after: number, before: number): number[] {
  const found: number[] = [];
  for (let at = startAt; at < before; at += everySecs * 1000) if (at > after) found.push(at);
  return found;
}
