// The one budget of all calendar work (P10). It counts steps, because a Worker's clock stands still while it computes.
// A step is about a tenth of a microsecond of CPU time: scripts/measure-calendar.ts checks the prices.
//
// Calendar work is synchronous, so one counter serves the whole process, and a nested search spends from every limit
// around it. No price depends on a cache. Otherwise a rule could be refused by one instance and accepted by the next.
import { TicklessError } from "../contract/errors.js";

export const STEPS_PER_MS = 10_000;

export const STEP_LIMITS = {
  /** Enough for an ordinary rule's next occurrence, and so little that a page of them delays nobody. */
  quick: 5000,
  /** The search for one occurrence. */
  search: 250_000,
  /** All that a request, or one run, does for one schedule. */
  schedule: 1_000_000,
  /** All that a request does. */
  request: 12_000_000,
};

export class OverBudgetError extends TicklessError {
  constructor(field?: string) {
    const reason =
      "The timing takes too much work to plan. Make its rule simpler or less rare, or change the allowed_hours, " +
      "calendar_id or EXDATE that drop most of its times.";
    super("invalid_input", reason, field);
  }
}

let taken = 0;
let stopAt = Infinity;
/** What the innermost limit has paid for once. Undefined outside any limit. */
let paidFor: Set<string | number> | undefined;

/** Only the difference between two readings means anything. */
export function stepsTaken(): number {
  return taken;
}

/** Runs synchronous work, in which a search throws `OverBudgetError` once this limit or an outer one is passed. */
export function withinSteps<Result>(limit: number, work: () => Result): Result {
  const [outerStopAt, outerPaidFor] = [stopAt, paidFor];
  stopAt = Math.min(stopAt, taken + limit);
  paidFor = new Set();
  try {
    return work();
  } finally {
    stopAt = outerStopAt;
    paidFor = outerPaidFor;
  }
}

export function withinScheduleBudget<Result>(work: () => Result): Result {
  return withinSteps(STEP_LIMITS.schedule, work);
}

/** The result of the work, or undefined if it ran over a limit. */
export function unlessOverBudget<Result>(work: () => Result, limit: number = STEP_LIMITS.schedule): Result | undefined {
  try {
    return withinSteps(limit, work);
  } catch (error) {
    if (error instanceof OverBudgetError) return undefined;
    throw error;
  }
}

/** The result of work that fits the quick limit. Any other is dropped, even if the work caught the error itself. */
export function ifQuick<Result>(work: () => Result): Result | undefined {
  const before = taken;
  const result = unlessOverBudget(work, STEP_LIMITS.quick);
  return taken - before <= STEP_LIMITS.quick ? result : undefined;
}

/** Every turn of a search's loop calls this. */
export function spend(steps: number): void {
  taken += steps;
  if (taken > stopAt) throw new OverBudgetError();
}

/** For work that ends by itself. It never throws, so a timing can still be shown when its budget is spent. */
export function charge(steps: number): void {
  taken += steps;
}

/** Whether a result that a cache may hold is still to be charged for. Each limit pays as if the cache were empty. */
export function isFirstUse(key: string | number): boolean {
  if (!paidFor || paidFor.has(key)) return false;
  paidFor.add(key);
  return true;
}

/** Adds up the calendar work of one invocation, across its waits for the database. */
export class RequestBudget {
  spent = 0;

  get isSpent(): boolean {
    return this.spent >= STEP_LIMITS.request;
  }

  /** For work on one schedule of a request that is carried out whole or not at all. */
  forSchedule<Result>(work: () => Result): Result {
    if (!this.isSpent) return this.within(STEP_LIMITS.schedule, work);
    const reason = "The timings up to this one take too much work to plan in one request. Send fewer at a time.";
    throw new TicklessError("too_large", reason);
  }

  /** For one row of a list. Costly rows before it never leave it without the steps that an ordinary rule needs. */
  forRow<Result>(work: () => Result): Result {
    return this.within(this.isSpent ? STEP_LIMITS.quick : STEP_LIMITS.schedule, work);
  }

  /** For a page that may end early. It maps the first items, each as one schedule, until the budget is spent. */
  mapWhileLeft<Item, Result>(items: Item[], work: (item: Item) => Result): Result[] {
    const results: Result[] = [];
    for (const item of items) {
      // The first item is always done, so that a caller who asks for page after page gets to the end.
      if (this.isSpent && results.length > 0) break;
      results.push(this.within(STEP_LIMITS.schedule, () => work(item)));
    }
    return results;
  }

  within<Result>(limit: number, work: () => Result): Result {
    const before = taken;
    try {
      return withinSteps(limit, work);
    } finally {
      this.spent += taken - before;
    }
  }
}
