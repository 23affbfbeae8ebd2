import type { Clock } from "../clock.js";

/**
 * Lets a drain sleep until a time, or until something changes. A busy drain is woken by every answer, and on Workers a
 * new timer for each wait would cost a tenth as much CPU time as the request. So the timer is left running, and a
 * wait may end early. The drain then just decides again.
 */
export class Waiter {
  private timer: { at: number; cancel: () => void } | null = null;
  private resolve = (): void => {};

  constructor(private readonly clock: Clock) {}

  wait(until: number): Promise<void> {
    if (until < (this.timer?.at ?? Number.POSITIVE_INFINITY)) {
      this.close();
      const ring = (): void => {
        this.timer = null;
        this.wake();
      };
      this.timer = { at: until, cancel: this.clock.after(until - this.clock.now(), ring) };
    }
    return new Promise((resolve) => {
      this.resolve = resolve;
    });
  }

  wake = (): void => this.resolve();

  close(): void {
    this.timer?.cancel();
    this.timer = null;
  }
}
