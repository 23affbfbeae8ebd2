// This file finds a free runner for each of the clock's jobs. protocol.ts explains the clock and its runners.
import { withTimeout } from "../../clock.js";
import type { Invocation } from "../../invocation.js";
import { tolerate } from "../../log.js";
import { callObject, type Job } from "./protocol.js";

/** The standing runners are asked in turn, since one that exists starts sooner than a new one. */
const STANDING_RUNNERS = 32;
/** A runner that has not answered by then is passed over, early enough for another to be on time. */
const STANDING_TIMEOUT_MS = 1000;
const NEW_TIMEOUT_MS = 5000;
/** Helpers come by the dozen, and may use only this many of the clock's six connections. The others are for slots. */
const HELPER_LANES = 4;

export class Launcher {
  private turn = 0;
  private readonly helpers: Job[] = [];
  private lanes = 0;

  constructor(private readonly host: Pick<Invocation, "clock" | "log" | "settings">) {}

  /** Nobody waits for this, or a runner that hangs would delay the next alarm. */
  start(job: Job): void {
    if (job.cause !== "helper") void this.launch(job);
    else if (this.helpers.push(job) > 0 && this.lanes < HELPER_LANES) void this.runLane();
  }

  private async runLane(): Promise<void> {
    this.lanes++;
    for (let job = this.helpers.shift(); job; job = this.helpers.shift()) await this.launch(job);
    this.lanes--;
  }

  /** A runner that fails to answer may still have taken the job. Two drains for one slot do no harm. */
  private async launch(job: Job): Promise<void> {
    const { clock, log, settings } = this.host;
    const objects = settings.clockObjects;
    // An alarm can still ring after a deploy has removed the binding.
    if (!objects) return;
    const offer = (id: unknown, offered: Job, timeoutMs: number): Promise<boolean | undefined> =>
      tolerate(
        log,
        "runner",
        withTimeout(clock, timeoutMs, (signal) => callObject(objects, id, "take", offered, signal)),
      );
    const standing = objects.namespace.idFromName(`${objects.name} runner ${this.turn++ % STANDING_RUNNERS}`);
    if (await offer(standing, job, STANDING_TIMEOUT_MS)) return;
    await offer(objects.namespace.newUniqueId(), { ...job, isLast: true }, NEW_TIMEOUT_MS);
  }
}
