import type { Advance, FencedOutcome } from "../../store/executions/settle.js";
import type { Clock } from "../clock.js";
import type { BufferState } from "./state.js";
import { BATCH_ROWS } from "./tuning.js";

/** The outcome and the advance that are waiting to be written for one execution. */
export interface Entry {
  outcome?: FencedOutcome;
  advance: Advance | null;
  /** Whether this entry has been left out of a batch already. That may happen only once. */
  wasLeftOut?: boolean;
}

/** Gathers a drain's outcomes and advances, so that they are written in batches. */
export class OutcomeBuffer {
  state: BufferState | null = null;
  private entries = new Map<string, Entry>();
  /**
   * A callback can end an attempt early, so a drain may hold two claims of one execution. A batch can take only one
   * outcome for each execution, so the second waits here for the next batch instead of overwriting the first.
   */
  private readonly deferred: (() => void)[] = [];

  constructor(private readonly clock: Clock) {}

  addAdvance(advance: Advance): void {
    if (this.entries.get(advance.execution_id)?.outcome) this.deferred.push(() => this.addAdvance(advance));
    else this.add(advance.execution_id, { advance });
  }

  /**
   * Callers give the advance again even if they added it before. Its earlier batch may have been dropped, and the
   * schedule would then never move on (P1).
   */
  addOutcome(
    outcome: FencedOutcome,
    advance: Advance | null,
    marks: { freesConcurrency?: boolean; isHandBack?: boolean; settleBy?: number },
  ): void {
    if (this.entries.get(outcome.id)?.outcome) {
      this.deferred.push(() => this.addOutcome(outcome, advance, marks));
      return;
    }
    const state = this.add(outcome.id, { outcome, advance });
    state.outcomes++;
    state.bytes += outcome.result?.length ?? 0;
    state.hasHandBacks ||= marks.isHandBack ?? false;
    state.settleBy = Math.min(state.settleBy, marks.settleBy ?? state.settleBy);
    if (marks.freesConcurrency) state.freedConcurrencyAt ??= this.clock.now();
  }

  /**
   * Empties the buffer. A full batch leaves behind the final advance of a schedule whose request is still in flight:
   * written later with its outcome, it costs one update of the schedule instead of two.
   */
  takeBatch(): Entry[] {
    const entries = [...this.entries.values()];
    const isFull = (this.state?.outcomes ?? 0) >= BATCH_ROWS;
    this.entries = new Map();
    this.state = null;
    const batch = entries.filter(({ outcome, advance, wasLeftOut }) => {
      if (!isFull || outcome || wasLeftOut || advance?.next !== null) return true;
      this.add(advance.execution_id, { advance, wasLeftOut: true });
      return false;
    });
    for (const add of this.deferred.splice(0)) add();
    return batch;
  }

  private add(id: string, entry: Entry): BufferState {
    const never = Number.POSITIVE_INFINITY;
    this.entries.set(id, entry);
    this.state ??= {
      oldestAt: this.clock.now(),
      outcomes: 0,
      bytes: 0,
      hasHandBacks: false,
      freedConcurrencyAt: null,
      soonestDue: never,
      settleBy: never,
    };
    this.state.soonestDue = Math.min(
      this.state.soonestDue,
      entry.advance?.next ?? never,
      entry.outcome?.due_at ?? never,
    );
    return this.state;
  }
}
