/**
 * The timer's tick. It sweeps every few seconds, which finds the writes of other processes, the leases of dead ones, and
 * all that fell due while Postgres was away. So nothing depends on a notification arriving.
 */
import { sweepUnlessCopy } from "../../../store/executions/sweep.js";
import { takeChoresTurn } from "../../../store/timer-state.js";
import { doChores } from "../../chores/index.js";
import type { Invocation } from "../../invocation.js";
import { describeError } from "../../log.js";
import type { Settings } from "../../settings.js";
import type { CopyCheck, Status, TickReport } from "../wakeups.js";
import type { Process } from "./process.js";
import type { Slots } from "./slots.js";

export const SWEEP_EVERY_MS = 2000;
/** Sweeps run between the seconds, or each would take a slot that is just being claimed for overdue work. */
const SWEEP_OFFSET_MS = 500;
/** Slots are armed this far ahead, which outlasts a sweep that hangs until the database's timeout. */
const REACH_MS = 30_000;
/** A lone process does its chores for this long after a write. The metrics count an outcome only once it is 25 s old. */
const BUSY_FOR_MS = 50_000;
const NEVER = Number.POSITIVE_INFINITY;

/** Lets a lone process on a virtual clock do less than the settings ask for. */
export interface Sparing {
  /** Takes the place of `idleSweepSecs`. */
  restSecs: number;
  /** Asked each time that the chores are due. If it says no, they are left out. */
  wantsChores(): boolean;
}

export class Watchdog {
  copyCheck: CopyCheck | null = null;
  private heartbeat: number | null = null;
  private isFailing = false;
  private isStarted = false;
  private isSweeping = false;
  private isDoingChores = false;
  private next = { at: NEVER, cancel: (): void => {} };
  private choresAt = 0;
  private busyUntil = 0;

  constructor(
    private readonly process: Process,
    private readonly slots: Slots,
    private readonly isAlone: boolean,
    private readonly sparing: Sparing | undefined,
  ) {}

  /** How far ahead a time is armed. A sweep arms the later ones in good time. */
  reachMs(settings: Settings): number {
    return this.isAlone ? this.restMs(settings) + settings.horizonSecs * 1000 : REACH_MS;
  }

  status(): Status {
    // A lone process that has nothing to sweep for is well, however long ago it swept.
    const isResting = this.isAlone && this.isStarted && !this.isFailing && this.heartbeat !== null;
    const { clock, isStopping } = this.process;
    return { heartbeat: isResting ? clock.now() : this.heartbeat, copyCheck: this.copyCheck, isStopping };
  }

  start(): void {
    this.isStarted = true;
    this.sweepBy(this.process.clock.now());
  }

  stop(): void {
    this.next.cancel();
  }

  /** A write may leave work for the chores, and a lone process would otherwise not sweep for it. */
  noteWrite(settings: Settings): void {
    const now = this.process.clock.now();
    this.busyUntil = now + BUSY_FOR_MS;
    this.choresAt = Math.min(this.choresAt, nextTick(now, settings));
    if (this.isAlone) this.sweepBy(this.choresAt);
  }

  sweepSoon(): void {
    this.sweepBy(nextSweep(this.process.clock.now()));
  }

  /** A tick that a caller asks for. It does the chores whoever's turn it is. */
  async tick(invocation: Invocation): Promise<TickReport> {
    const report = await this.sweep(invocation);
    if (report.path === "swept") await doChores(invocation);
    return report;
  }

  private sweepBy(at: number): void {
    if (!this.isStarted || this.process.isStopping || at >= this.next.at) return;
    const { clock } = this.process;
    this.next.cancel();
    const cancel = clock.after(at - clock.now(), () => {
      this.next = { at: NEVER, cancel: () => {} };
      if (this.isSweeping) this.sweepSoon();
      else this.process.run("tick", (invocation) => this.patrol(invocation));
    });
    this.next = { at, cancel };
  }

  /** The next sweep does not wait for the chores, which can take long. */
  private async patrol(invocation: Invocation): Promise<void> {
    const { clock, log, settings } = invocation;
    this.isSweeping = true;
    const isChoresTime = !this.isDoingChores && this.choresAt <= clock.now();
    if (isChoresTime) this.choresAt = this.nextChores(clock.now(), settings);
    const report = await this.sweep(invocation).catch(() => null);
    this.isSweeping = false;
    if (!report && isChoresTime) this.choresAt = 0;
    if (this.isAlone && report && this.choresAt > clock.now()) this.sweepBy(this.choresAt);
    else this.sweepSoon();
    if (!isChoresTime || !report || this.sparing?.wantsChores() === false) return;
    // Only the sweeps that lead to chores are logged, so the log has one a minute as in the other arrangements.
    log({ level: report.path === "copy" ? "warn" : "info", event: "tick", ...report });
    if (report.path === "swept") await this.doChoresInTurn(invocation);
  }

  private restMs({ idleSweepSecs }: Settings): number {
    return (this.sparing?.restSecs ?? idleSweepSecs) * 1000;
  }

  private nextChores(now: number, settings: Settings): number {
    return this.isAlone && now >= this.busyUntil ? now + this.restMs(settings) : nextTick(now, settings);
  }

  private async sweep({ clock, database, log, settings }: Invocation): Promise<TickReport> {
    const now = clock.now();
    // A lone process sweeps again within a tick of serving a slot, so it never runs out of listed ones.
    const maxSlots = this.isAlone ? settings.warmWindowSecs : REACH_MS / 1000;
    const range = [
      now,
      now + this.reachMs(settings),
      maxSlots,
      this.isAlone && Boolean(settings.alertWorkflow),
    ] as const;
    const swept = await sweepUnlessCopy(database, settings.url, ...range).catch((error) => {
      // An outage is logged as it begins and as it ends, and not every two seconds in between.
      if (!this.isFailing) log({ level: "error", event: "tick_failed", error: describeError(error) });
      this.isFailing = true;
      throw error;
    });
    if (this.isFailing) log({ level: "info", event: "tick_recovered" });
    this.isFailing = false;
    this.copyCheck = { isCopy: !swept, at: now };
    if (!swept) return { path: "copy", armed: 0, found_due: false };

    this.heartbeat = clock.now();
    const { is_due, slots, look_at } = swept;
    const armed = this.slots.arm(slots.map((slot) => slot * 1000)).length;
    if (is_due) this.slots.drainNow("tick");
    if (this.isAlone) {
      if (is_due) this.sweepSoon();
      // A lease ends then, or an alert falls due, with no write to tell of it.
      if (look_at !== null) this.choresAt = Math.min(this.choresAt, nextTick(Math.max(look_at - 1, now), settings));
    }
    return { path: "swept", armed, found_due: is_due };
  }

  private async doChoresInTurn(invocation: Invocation): Promise<void> {
    const { clock, database, log, settings } = invocation;
    const now = clock.now();
    const next = nextTick(now, settings);
    this.isDoingChores = true;
    try {
      const tooFar = next + 2 * settings.tickIntervalSecs * 1000;
      if (this.isAlone || (await takeChoresTurn(database, now, next, tooFar))) await doChores(invocation);
    } catch (error) {
      log({ level: "error", event: "chore_failed", chore: "turn", error: describeError(error) });
    } finally {
      this.isDoingChores = false;
    }
  }
}

function nextTick(now: number, { tickIntervalSecs }: Settings): number {
  return nextMultiple(now, tickIntervalSecs * 1000);
}

function nextSweep(now: number): number {
  return nextMultiple(now - SWEEP_OFFSET_MS, SWEEP_EVERY_MS) + SWEEP_OFFSET_MS;
}

function nextMultiple(time: number, step: number): number {
  return (Math.floor(time / step) + 1) * step;
}
