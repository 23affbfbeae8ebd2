import type { Advance, FencedOutcome } from "../../store/executions/settle.js";
import type { Clock } from "../clock.js";
import { FULL_AT_OUTCOMES } from "./next-action.js";
import type { BufferState } from "./state.js";

/** What is to be written of one execution. */
export interface Entry {
  outcome?: FencedOutcome;
  advance: Advance | null;
  /** Whether a batch has been written without it. */
  wasLeft?: boolean;
}

/** Gathers a drain's outcomes and advances, so that they are written in batches. */
export class OutcomeBuffer {
  state: BufferState | null = null;
  private entries = new Map<string, Entry>();
  /** A callback can end an attempt early, so a drain may hold two claims of one execution. A batch takes one outcome. */
  private readonly deferred: (() => void)[] = [];

  constructor(private readonly clock: Clock) {}

  addAdvance(advance: Advance): void {
    if (this.entries.get(advance.execution_id)?.outcome) this.deferred.push(() => this.addAdvance(advance));
    else this.add(advance.execution_id, { advance });
  }

  /** Give the advance again even if it was added before: that batch may have been dropped (P1). */
  addOutcome(
    outcome: FencedOutcome,
    advance: Advance | null,
    marks: { freesPlace?: boolean; isHandBack?: boolean },
  ): void {
    if (this.entries.get(outcome.id)?.outcome) {
      this.deferred.push(() => this.addOutcome(outcome, advance, marks));
      return;
    }
    const state = this.add(outcome.id, { outcome, advance });
    state.outcomes++;
    state.bytes += outcome.result?.length ?? 0;
    state.hasHandBacks ||= marks.isHandBack ?? false;
    if (marks.freesPlace) state.freedPlaceAt ??= this.clock.now();
  }

  /**
   * A one-off whose advance is written with its outcome costs one update of its schedule, not two. So a full batch
   * leaves the last advances of schedules that are still running to the next.
   */
  takeBatch(): Entry[] {
    const entries = [...this.entries.values()];
    const isFull = (this.state?.outcomes ?? 0) >= FULL_AT_OUTCOMES;
    this.entries = new Map();
    this.state = null;
    const batch = entries.filter(({ outcome, advance, wasLeft }) => {
      if (!isFull || outcome || wasLeft || advance?.next !== null) return true;
      this.add(advance.execution_id, { advance, wasLeft: true });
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
      hasAdvances: false,
      hasHandBacks: false,
      freedPlaceAt: null,
      soonestDue: never,
    };
    this.state.hasAdvances ||= entry.advance !== null;
    this.state.soonestDue = Math.min(
      this.state.soonestDue,
      entry.advance?.next ?? never,
      entry.outcome?.due_at ?? never,
    );
    return this.state;
  }
}
