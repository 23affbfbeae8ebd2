// This file is the clock's side. protocol.ts explains the clock and its runners.
import { slotOf } from "../../../core/time.js";
import type { Invocation } from "../../invocation.js";
import { cleanWindow, DIRTY_FOR_MS, isStillCopy, type WarmState, type Window } from "../cron-tick.js";
import type { Snapshot } from "../metrics-snapshot.js";
import type { CopyCheck } from "../wakeups.js";
import { Launcher } from "./launcher.js";
import type { Answer, Argument, ClockCalls, Job, ObjectStorage } from "./protocol.js";

/** An alarm may ring a little early, and must then not be set again for the few milliseconds that are left. */
const EARLY_MS = 50;
/** Objects may share a thread, so starting a runner on the second would delay the webhooks that another sends then. */
const PAST_THE_SECOND_MS = 150;
/** A slot is remembered for this long after its second, so that a call that was slow to arrive does not start it again. */
const REMEMBER_STARTED_MS = 10_000;
const PROBES_KEPT = 10;

/** It is all one row, which is written when it changes. So rows follow the seconds that have work, and not the fires. */
interface State extends WarmState {
  /** The slots that await their runner, in order. The window's own list is left empty. */
  waiting: number[];
  started: number[];
  probes: { id: string; isStarted?: true; arrivedAt?: number }[];
}

type Handlers = { [Name in keyof ClockCalls]: (argument: Argument<Name>) => Answer<Name> | Promise<Answer<Name>> };

export class ClockObject implements Handlers {
  private readonly launcher: Launcher;
  private readonly state: State;
  private stored: string;
  /** Null whenever the alarm may not be set. */
  private alarmAt: number | null = null;

  private constructor(
    private readonly storage: ObjectStorage,
    private readonly host: Pick<Invocation, "clock" | "log" | "settings">,
    state: State | undefined,
  ) {
    const unknown = { heartbeat: null, copyCheck: null, window: null };
    this.state = state ?? { ...unknown, dirtyUntil: 0, waiting: [], started: [], probes: [] };
    this.stored = JSON.stringify(this.state);
    this.launcher = new Launcher(host);
  }

  static async open(storage: ObjectStorage, host: ClockObject["host"]): Promise<ClockObject> {
    return new ClockObject(storage, host, (await storage.get("state")) as State | undefined);
  }

  /** Each call also starts the slots whose time has come, so any call makes up for an alarm that is late or lost. */
  async answer<Name extends keyof ClockCalls>(name: Name, argument: Argument<Name>): Promise<Answer<Name>> {
    const jobs = this.takeDue();
    const answer = await (this as Handlers)[name](argument);
    await this.commit([...jobs, ...this.takeDue()]);
    return answer;
  }

  async ring(): Promise<void> {
    this.alarmAt = null;
    const probes = this.state.probes.filter(({ isStarted }) => !isStarted);
    for (const probe of probes) probe.isStarted = true;
    const notBefore = this.host.clock.now();
    await this.commit([...this.takeDue(), ...probes.map(({ id }): Job => ({ cause: "probe", probe: id, notBefore }))]);
  }

  write({ touches, slots }: Argument<"write">): number {
    if (touches) this.touch();
    return this.add(slots);
  }

  callHelpers(count: number): null {
    const now = this.touch();
    for (let called = 0; called < count; called++)
      this.launcher.start({ cause: "helper", notBefore: now, touchedAt: now });
    return null;
  }

  read(): WarmState {
    const { heartbeat, copyCheck, dirtyUntil, window } = this.state;
    return { heartbeat, copyCheck, dirtyUntil, window };
  }

  beginTick(): Answer<"beginTick"> {
    const { clock, settings } = this.host;
    this.alarmAt = null;
    if (isStillCopy(this.state, clock.now(), settings)) return "copy";
    if (!cleanWindow(this.state, clock.now(), settings)) return "sweep";
    this.state.heartbeat = clock.now();
    return "idle";
  }

  endTick(window: Window): number {
    const { clock, settings } = this.host;
    const { state } = this;
    state.heartbeat = clock.now();
    if (state.window && state.window.sweptAt > window.sweptAt) return 0;
    state.window = { ...window, slots: [] };
    state.copyCheck = { isCopy: false, at: window.sweptAt };
    // A far slot that the sweep did not see has been cancelled, and would wake Postgres for nothing. A near one may come
    // from a write that followed the sweep.
    const near = slotOf(clock.now() + settings.horizonSecs * 1000);
    state.waiting = state.waiting.filter((slot) => slot <= near || window.slots.includes(slot));
    return this.add(window.slots);
  }

  storeCopyCheck(check: CopyCheck): null {
    this.state.copyCheck = check;
    return null;
  }

  async readSnapshot(): Promise<Answer<"readSnapshot">> {
    const snapshot = (await this.storage.get("metrics")) as Snapshot | undefined;
    return { snapshot: snapshot ?? null, heartbeat: this.state.heartbeat };
  }

  async storeSnapshot(snapshot: Snapshot): Promise<null> {
    await this.storage.put("metrics", snapshot);
    return null;
  }

  sendProbe(id: string): null {
    this.state.probes = [...this.state.probes, { id }].slice(-PROBES_KEPT);
    return null;
  }

  markProbed(id: string): null {
    for (const probe of this.state.probes) if (probe.id === id) probe.arrivedAt = this.host.clock.now();
    return null;
  }

  readProbe(id: string): number | null {
    return this.state.probes.find((probe) => probe.id === id)?.arrivedAt ?? null;
  }

  /** Returns the time. The mark is rounded, so that all the touches of a second cost one row. */
  private touch(): number {
    const now = this.host.clock.now();
    this.state.dirtyUntil = Math.max(this.state.dirtyUntil ?? 0, slotOf(now + DIRTY_FOR_MS) * 1000);
    return now;
  }

  private add(slots: number[]): number {
    const { waiting, started } = this.state;
    const known = new Set([...waiting, ...started]);
    const added = [...new Set(slots)].filter((slot) => !known.has(slot));
    this.state.waiting = [...waiting, ...added].sort((a, b) => a - b);
    return added.length;
  }

  private ringsAt(slot: number): number {
    const { wakeLeadSecs } = this.host.settings;
    return (slot - wakeLeadSecs) * 1000 + (wakeLeadSecs > 0 ? PAST_THE_SECOND_MS : 0);
  }

  /** The touch makes the next tick sweep, which finds the work of a runner that never began or did not finish. */
  private takeDue(): Job[] {
    const { state } = this;
    const now = this.host.clock.now();
    const due = state.waiting.filter((slot) => this.ringsAt(slot) <= now + EARLY_MS);
    if (due.length === 0) return [];
    state.waiting = state.waiting.slice(due.length);
    state.started = [...state.started, ...due].filter((slot) => slot * 1000 > now - REMEMBER_STARTED_MS);
    const touchedAt = this.touch();
    // One drain serves all the slots that have passed.
    const served = due.filter((_, index) => (due[index + 1] ?? Infinity) * 1000 > now);
    return served.map((slot) => ({ cause: "slot", notBefore: slot * 1000, touchedAt }));
  }

  private async commit(jobs: Job[]): Promise<void> {
    const { state, storage } = this;
    const writes: Promise<void>[] = [];
    const text = JSON.stringify(state);
    if (text !== this.stored) writes.push(storage.put("state", state));
    this.stored = text;
    const [next] = state.waiting;
    const hasProbe = state.probes.some(({ isStarted }) => !isStarted);
    const alarmAt = hasProbe ? this.host.clock.now() : next && this.ringsAt(next);
    if (alarmAt && alarmAt !== this.alarmAt) writes.push(storage.setAlarm(alarmAt));
    this.alarmAt = alarmAt ?? null;
    await Promise.all(writes);
    for (const job of jobs) this.launcher.start(job);
  }
}
