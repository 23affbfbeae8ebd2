import { slotOf } from "../core/time.js";
import type { Wake } from "./hot-wheel.js";
import type { Invocation } from "./invocation.js";
import type { Writer } from "./writer.js";

/** Helpers are called until each drain has about this much work. */
const TARGET_SECS = 3;

export interface Backlog {
  rows: number;
  otherDrains: number;
  /** Executions that this drain starts in a second; 0 if it is stuck or has stopped. */
  pace: number;
}

/** Calls more invocations to a backlog, through QStash. */
export class FanOut {
  helpers = 0;

  constructor(
    private readonly invocation: Invocation,
    private readonly writer: Writer,
    private readonly drainId: string,
  ) {}

  /** Returns whether it called anyone. */
  async share({ rows, otherDrains, pace }: Backlog): Promise<boolean> {
    const { budget, maxDrains } = this.invocation.settings;
    const perDrain = Math.min(Math.max(pace * TARGET_SECS, budget.lanes - 1), budget.executions);
    const others = Math.min(Math.ceil(rows / perDrain) - (pace > 0 ? 1 : 0), maxDrains - 1);
    // Helpers still on their way hold no lease yet.
    return this.call(others - Math.max(otherDrains, this.helpers));
  }

  /** Hands on to one fresh invocation, when this one's budget is spent. */
  succeed(): Promise<boolean> {
    return this.call(1);
  }

  private async call(count: number): Promise<boolean> {
    const slot = slotOf(this.invocation.clock.now());
    const wakes = Array.from(
      { length: count },
      (): Wake => ({ v: 1, slot, helper: `${this.drainId}-${this.helpers++}` }),
    );
    return (await this.writer.publish(wakes)).length > 0;
  }
}
