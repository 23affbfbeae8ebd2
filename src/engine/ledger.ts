import { untilFresh } from "../store/database.js";
import { type Advance, type Outcome, settleAndAdvance } from "../store/settle.js";
import { sleep } from "./clock.js";
import type { Invocation } from "./invocation.js";
import type { Writer } from "./writer.js";

/** Short enough for an every-second schedule to have its next slot armed in time. */
const LINGER_MS = 300;
/** Behind a backlog nothing waits for most outcomes, and many drains share the database. */
const BACKLOG_LINGER_MS = 1200;
const NEAR_MS = 3000;
const FULL_AT_OUTCOMES = 250;
const FULL_AT_BYTES = 2 * 1024 * 1024;
/** Outlasts a restart of Neon's compute, and ends inside the lease's margin. */
const RETRY_DELAYS_MS = [250, 1000, 4000];

/** Gathers a drain's outcomes and advances, and writes them in batches. */
export class Ledger {
  private outcomes: Outcome[] = [];
  private advances = new Map<string, Advance>();
  private bytes = 0;
  private soonestDue = Number.POSITIVE_INFINITY;
  private oldestAt: number | null = null;

  constructor(
    private readonly invocation: Invocation,
    private readonly writer: Writer,
    private readonly hasBacklog: () => boolean,
  ) {}

  /** When what has gathered should be written, or null if nothing has. */
  get writeAt(): number | null {
    if (this.oldestAt === null) return null;
    const isFull = this.outcomes.length >= FULL_AT_OUTCOMES || this.bytes >= FULL_AT_BYTES;
    if (isFull) return this.oldestAt;
    const canWait = this.hasBacklog() && this.soonestDue > this.oldestAt + NEAR_MS;
    return this.oldestAt + (canWait ? BACKLOG_LINGER_MS : LINGER_MS);
  }

  get hasAdvances(): boolean {
    return this.advances.size > 0;
  }

  /** Give the advance again even if it was gathered before: that batch may have been dropped (P1). */
  record(outcome: Outcome, advance: Advance | null): void {
    if (advance) this.advance(advance);
    this.outcomes.push(outcome);
    this.soonestDue = Math.min(this.soonestDue, outcome.due_at ?? this.soonestDue);
    this.bytes += outcome.result?.length ?? 0;
    this.oldestAt ??= this.invocation.clock.now();
  }

  advance(advance: Advance): void {
    this.advances.set(advance.execution_id, advance);
    this.soonestDue = Math.min(this.soonestDue, advance.next ?? this.soonestDue);
    this.oldestAt ??= this.invocation.clock.now();
  }

  /** Returns the new due times. If it throws, the batch is dropped and its leases bring the rows back. */
  async write(): Promise<number[]> {
    const { clock, database } = this.invocation;
    const { outcomes } = this;
    const advances = [...this.advances.values()];
    this.outcomes = [];
    this.advances.clear();
    this.bytes = 0;
    this.soonestDue = Number.POSITIVE_INFINITY;
    this.oldestAt = null;
    // The fence and the pointer make a repeat harmless, even if the lost answer was a success.
    for (let tries = 0; ; tries++) {
      try {
        await this.writer.touch();
        return (await untilFresh(() => settleAndAdvance(database, clock.now(), outcomes, advances))).due;
      } catch (error) {
        const delay = RETRY_DELAYS_MS[tries];
        if (delay === undefined) throw error;
        await sleep(clock, delay);
      }
    }
  }
}
