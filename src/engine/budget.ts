export type Host = "cloudflare" | "vercel";
export type Plan = "free" | "paid";

/** What one invocation may use. No local runtime enforces these, so the engine does. */
export interface Budget {
  /** Connections for webhooks. One more stays free for Postgres, Redis and QStash. */
  connections: number;
  /** Webhooks in flight. More than `connections` takes the relay. */
  width: number;
  subrequests: number;
  /** Executions claimed, which stands in for CPU time: a Worker cannot read its own. */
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

const WORKERS = { connections: 5, claimForMs: 60_000, maxTimeoutSecs: 600 };

export const BUDGETS: Record<Host, Record<Plan, Budget>> = {
  cloudflare: {
    free: { ...WORKERS, width: 5, subrequests: 50, executions: 20 },
    paid: { ...WORKERS, width: 250, subrequests: 10_000, executions: 8000 },
  },
  vercel: { free: VERCEL, paid: VERCEL },
};

/** Subrequests that a drain keeps for its last settles, their arming, a successor and the tick's chores. */
export const RESERVED_CALLS = 14;

/** Counts an invocation's outside calls, and refuses the one that the host would. */
export class Meter {
  constructor(public remaining: number) {}

  spend(): void {
    if (this.remaining <= 0) throw new Error("this invocation has no subrequests left");
    this.remaining--;
  }
}
