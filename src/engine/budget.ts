/** `node` is a process that stays up. A scheduler that is mounted in an app on Node may be on Vercel, and counts as that. */
export type Host = Platform | "node";
export type Platform = "cloudflare" | "vercel";
export type Plan = "free" | "paid";

/** What one invocation may use. The engine enforces these limits itself, because no local runtime does. */
export interface Budget {
  /** How many connections webhooks may use. One more stays free for Postgres, Redis and QStash. */
  connections: number;
  /** How many webhooks may be in flight. A width above `connections` needs sender objects. */
  width: number;
  subrequests: number;
  /** How many executions may be claimed. This stands in for CPU time, which a Worker cannot measure. */
  executions: number;
  /** How long a drain goes on claiming. With `maxTimeoutSecs`, it bounds the wall time. */
  claimForMs: number;
  maxTimeoutSecs: number;
}

const VERCEL: Budget = {
  connections: 48,
  width: 48,
  subrequests: Number.POSITIVE_INFINITY,
  executions: 20_000,
  claimForMs: 20_000,
  maxTimeoutSecs: 240,
};

/** No platform ends a drain here. It still hands over after a while, so that no drain's records grow without bound. */
const NODE: Budget = {
  connections: 250,
  width: 250,
  subrequests: Number.POSITIVE_INFINITY,
  executions: 100_000,
  claimForMs: 60_000,
  maxTimeoutSecs: 600,
};

const WORKERS = { connections: 5, claimForMs: 60_000, maxTimeoutSecs: 600 };

export const BUDGETS: Record<Host, Record<Plan, Budget>> = {
  cloudflare: {
    free: { ...WORKERS, width: 5, subrequests: 50, executions: 20 },
    paid: { ...WORKERS, width: 250, subrequests: 10_000, executions: 8000 },
  },
  vercel: { free: VERCEL, paid: VERCEL },
  node: { free: NODE, paid: NODE },
};

/** A drain keeps this many subrequests for its last settles, the wakes they need, a successor and the tick's chores. */
export const RESERVED_CALLS = 14;

/** Counts an invocation's outside calls, and refuses the one that the host would. */
export class Meter {
  constructor(public remaining: number) {}

  spend(): void {
    if (this.remaining <= 0) throw new Error("this invocation has no subrequests left");
    this.remaining--;
  }
}
