import type { Advance, FencedOutcome } from "../../store/executions/settle.js";
import type { Clock } from "../clock.js";
import type { BufferState } from "./state.js";
import { LAST_ADVANCE_WAITS_MS } from "./tuning.js";

/** The outcome and the advance that are waiting to be written for one execution. */
export interface Entry {
  outcome?: FencedOutcome;
  advance: Advance | null;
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
  /** The last advances of schedules whose requests are in flight, oldest first, by execution id. */
  private readonly lastAdvances = new Map<string, { advance: Advance; until: number }>();
  private cancelTimer = (): void => {};

  constructor(
    private readonly clock: Clock,
    private readonly onChange: () => void,
  ) {}

  /**
   * A schedule's last advance, such as a one-off's, has no next fire to hold back. So it waits for the outcome, and the
   * settle then updates the schedule once instead of twice.
   */
  addAdvance(advance: Advance): void {
    if (advance.next === null && !advance.pause_reason) {
      this.lastAdvances.set(advance.execution_id, { advance, until: this.clock.now() + LAST_ADVANCE_WAITS_MS });
      if (this.lastAdvances.size === 1) this.setTimer();
    } else this.addAdvanceNow(advance);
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
    if (this.lastAdvances.delete(outcome.id) && this.lastAdvances.size === 0) this.cancelTimer();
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

  takeBatch(): Entry[] {
    const batch = [...this.entries.values()];
    this.entries = new Map();
    this.state = null;
    for (const add of this.deferred.splice(0)) add();
    return batch;
  }

  private addAdvanceNow(advance: Advance): void {
    if (this.entries.get(advance.execution_id)?.outcome) this.deferred.push(() => this.addAdvanceNow(advance));
    else this.add(advance.execution_id, { advance });
  }

  /** One timer serves all the advances that wait, because on Workers a timer for each would cost noticeable CPU time. */
  private setTimer(): void {
    this.cancelTimer();
    const [oldest] = this.lastAdvances.values();
    if (oldest) this.cancelTimer = this.clock.after(oldest.until - this.clock.now(), () => this.endWaits());
  }

  private endWaits(): void {
    for (const [id, { advance, until }] of this.lastAdvances) {
      if (until > this.clock.now()) break;
      this.lastAdvances.delete(id);
      this.addAdvanceNow(advance);
    }
    this.setTimer();
    this.onChange();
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
