import type { Settings } from "../engine/settings.js";
import type { Database } from "../store/database.js";
import { sweepSlots } from "../store/executions/sweep.js";
import type { VirtualClock } from "./virtual-clock.js";

/** The cron trigger, less the ticks that would find nothing to do. A quiet month has 43,200 of those. */
export class SparseTicks {
  #isPlanned = false;
  #wasUsed = false;
  #lastAt = Number.NEGATIVE_INFINITY;
  #until: number;
  #cancel = (): void => {};

  constructor(
    private readonly time: VirtualClock,
    private readonly database: Database,
    private readonly settings: Settings,
    private readonly tick: () => Promise<unknown>,
  ) {
    this.#until = time.now();
  }

  /** The scheduler has used the database, so something else may be due next. */
  noteQuery(): void {
    this.#isPlanned = false;
    this.#wasUsed = true;
  }

  /** The last tick before a test looks is never skipped, so that it finds the heartbeat and the chores up to date. */
  noteAdvance(until: number): void {
    this.#until = until;
    this.#isPlanned = false;
  }

  /** Call it before time moves. */
  plan(): Promise<void> | undefined {
    // A plan costs a query, so it waits until the clock is about to reach a tick.
    if (this.#isPlanned || Math.min(this.time.nextTimerAt, this.#until) < this.#soonest()) return undefined;
    this.#isPlanned = true;
    return this.#nextTickAt().then((at) => {
      this.#cancel();
      this.#cancel = at === undefined ? () => {} : this.time.after(at - this.time.now(), () => this.#fire());
    });
  }

  #fire(): void {
    this.#lastAt = this.time.now();
    this.#isPlanned = false;
    // A platform carries on after a failed tick, which has logged its error.
    this.tick()
      .catch(() => {})
      .finally(() => {
        this.#wasUsed = false;
      });
  }

  /** The time of the last tick, skipped or not, up to this instant. */
  readonly #lastBy = (instant: number): number => {
    const interval = this.settings.tickIntervalSecs * 1000;
    return Math.floor(instant / interval) * interval;
  };

  #soonest(): number {
    return this.#lastBy(Math.max(this.time.now() - 1, this.#lastAt)) + this.settings.tickIntervalSecs * 1000;
  }

  async #nextTickAt(): Promise<number | undefined> {
    const { tickIntervalSecs, wakeLeadSecs, alertWorkflow } = this.settings;
    const now = this.time.now();
    const interval = tickIntervalSecs * 1000;
    const lastBy = this.#lastBy;
    const soonest = this.#soonest();
    const until = this.#until + 2 * interval;
    const { is_due, slots, look_at } = await sweepSlots(this.database, now, until, 1, Boolean(alertWorkflow));
    // Alerts are a chore of the tick that follows a failure.
    if (is_due || (alertWorkflow && this.#wasUsed && this.#lastAt < now)) return soonest;

    // One tick arms a slot. If it is too late for that, the slot is armed, or else a tick after it finds the work.
    const forSlots = slots.flatMap((slot) => [
      lastBy((slot - wakeLeadSecs - 1) * 1000),
      lastBy(slot * 1000) + interval,
    ]);
    const forLook = look_at === null ? [] : [lastBy(look_at - 1) + interval];
    const wanted = [...forSlots, ...forLook, lastBy(this.#until)].filter((at) => at >= soonest);
    return wanted.length > 0 ? Math.min(...wanted) : undefined;
  }
}
