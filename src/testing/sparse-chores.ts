import type { Clock } from "../engine/clock.js";
import type { Settings } from "../engine/settings.js";
import type { Sparing } from "../engine/wakeups/timer/watchdog.js";

/** A call can leave work for several ticks, as the edit of a calendar does. */
const BUSY_TICKS = 10;

/**
 * Decides when the chores run. They cost as much as a webhook does, and a virtual month has 43,200 ticks. What they do
 * shows only through the API, so they can wait for the next call of it. Alerts are the exception.
 */
export class SparseChores implements Sparing {
  /** No wake is ever lost here, so a sweep is needed only to look further ahead. */
  readonly restSecs = 30 * 86_400;
  #calledIn = Number.NEGATIVE_INFINITY;
  #doneIn: number;
  #catchingUp: Promise<unknown> | undefined;

  constructor(
    private readonly time: Clock,
    private readonly settings: Settings,
    private readonly tick: () => Promise<unknown>,
  ) {
    this.#doneIn = this.#tickNumber();
  }

  wantsChores(): boolean {
    const isWanted = Boolean(this.settings.alertWorkflow) || this.#tickNumber() - this.#calledIn <= BUSY_TICKS;
    if (isWanted) this.#doneIn = this.#tickNumber();
    return isWanted;
  }

  /** Makes up for the ticks that were left out, so that the call finds retention and the metrics up to date. */
  async beforeCall(): Promise<void> {
    this.#calledIn = this.#tickNumber();
    if (this.#doneIn < this.#calledIn) {
      this.#doneIn = this.#calledIn;
      // A tick that fails has logged its error.
      this.#catchingUp = this.tick().catch(() => {});
    }
    await this.#catchingUp;
  }

  #tickNumber(): number {
    return Math.floor(this.time.now() / (this.settings.tickIntervalSecs * 1000));
  }
}
