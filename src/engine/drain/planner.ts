// The planner does a drain's calendar work between its other work, so that no search holds up a request (P10).
import { ifQuick, STEP_LIMITS, STEPS_PER_MS, stepsTaken } from "../../calendar/stepping.js";
import type { Invocation } from "../invocation.js";

/** After a costly task, the instance is left to its network calls for this share of the time that the task took. */
const REST_SHARE = 0.25;

/** While requests follow each other this closely, a burst is going out, and costly advances wait for its end. */
const BURST_GAP_MS = 300;
/** They wait this long for each that is in line, and no longer than the most, because their leases are running. */
const PATIENCE_MS = { each: 100, most: 2000 };
/** An instance with this many costly tasks in line has a few seconds of work ahead of it. */
const FULL_AT_TASKS = 100;
/** A drain that the host killed never finishes its tasks, so they stop counting after this long. */
const FORGET_AFTER_MS = 60_000;

/** A task computes without side effects, so it can be tried twice. The function that it returns uses the result. */
type Task = () => () => void;

interface CostlyTask {
  task: Task;
  since: number;
}

interface Instance {
  restsUntil: number;
  lastRequestAt: number;
  /** The costly tasks of all its drains, oldest first. */
  inLine: Set<CostlyTask>;
}

/**
 * An instance's drains share one thread, so if each rested by itself, another would fill the pause. The key is the
 * settings object, because all the invocations of an instance share it.
 */
const instances = new WeakMap<object, Instance>();

export class Planner {
  private readonly untried: Task[] = [];
  private readonly beforeSending: CostlyTask[] = [];
  private readonly costly: CostlyTask[] = [];
  private readonly instance: Instance;
  private timer: { at: number; cancel: () => void } | null = null;

  constructor(
    private readonly invocation: Invocation,
    private readonly onChange: () => void,
  ) {
    this.instance = instances.get(invocation.settings) ?? { restsUntil: 0, lastRequestAt: 0, inLine: new Set() };
    instances.set(invocation.settings, this.instance);
  }

  get pending(): number {
    return this.untried.length + this.beforeSending.length + this.costly.length;
  }

  /** About how much CPU time the invocation's costly calendar work has taken, and what is waiting may still take. */
  get cpuMs(): number {
    const reserved = (this.beforeSending.length + this.costly.length) * STEP_LIMITS.search;
    return Math.floor((this.invocation.calendarBudget.spent + reserved) / STEPS_PER_MS);
  }

  /** Whether a further costly task might wait until its lease has ended, so that its request would be sent again. */
  get isFull(): boolean {
    const { inLine } = this.instance;
    for (const oldest of inLine) {
      if (oldest.since > this.invocation.clock.now() - FORGET_AFTER_MS) break;
      inLine.delete(oldest);
    }
    return inLine.size >= FULL_AT_TASKS;
  }

  /** Every task first gets a few steps, so an ordinary rule never waits in line behind costly ones. */
  add<Result>(compute: () => Result, use: (result: Result) => void): void {
    this.instance.lastRequestAt = this.invocation.clock.now();
    this.untried.push(taskOf(compute, use));
    this.wakeUp();
  }

  /** For costly work that a request is waiting for. */
  addBeforeSending<Result>(compute: () => Result, use: (result: Result) => void): void {
    this.lineUp(this.beforeSending, taskOf(compute, use));
    this.wakeUp();
  }

  private lineUp(line: CostlyTask[], task: Task): void {
    const costly = { task, since: this.invocation.clock.now() };
    line.push(costly);
    this.instance.inLine.add(costly);
  }

  private wakeUp(): void {
    if (this.pending === 0) return;
    const { clock } = this.invocation;
    const now = clock.now();
    const at = this.untried.length > 0 ? now : Math.max(this.nextCostlyAt(), now);
    if (this.timer && this.timer.at <= at) return;
    this.timer?.cancel();
    // Only a timer lets the requests go out first. A promise would run ahead of the network.
    this.timer = { at, cancel: clock.after(at - now, () => this.takeTurn()) };
  }

  private nextCostlyAt(): number {
    const { restsUntil, lastRequestAt } = this.instance;
    const [oldest] = this.costly;
    if (!oldest || this.beforeSending.length > 0) return restsUntil;
    const patienceMs = Math.min(this.costly.length * PATIENCE_MS.each, PATIENCE_MS.most);
    return Math.max(restsUntil, Math.min(lastRequestAt + BURST_GAP_MS, oldest.since + patienceMs));
  }

  private takeTurn(): void {
    this.timer = null;
    if (this.untried.length > 0) this.tryQuickly();
    else this.runCostlyTask();
    this.wakeUp();
    this.onChange();
  }

  private tryQuickly(): void {
    const stopAt = stepsTaken() + STEP_LIMITS.search;
    while (this.untried.length > 0 && stepsTaken() < stopAt) {
      const task = this.untried.shift() as Task;
      const finish = ifQuick(task);
      if (finish) finish();
      else this.lineUp(this.costly, task);
    }
  }

  private runCostlyTask(): void {
    const { calendarBudget, clock } = this.invocation;
    const [began, stepsBefore] = [clock.now(), stepsTaken()];
    if (began < this.nextCostlyAt()) return;
    const next = (this.beforeSending.shift() ?? this.costly.shift()) as CostlyTask;
    this.instance.inLine.delete(next);
    const finish = calendarBudget.within(STEP_LIMITS.schedule, next.task);
    // The clock shows more than the steps do on a busy machine, and nothing on a Worker.
    const tookMs = Math.max((stepsTaken() - stepsBefore) / STEPS_PER_MS, clock.now() - began);
    this.instance.restsUntil = clock.now() + Math.ceil(tookMs * REST_SHARE);
    finish();
  }
}

function taskOf<Result>(compute: () => Result, use: (result: Result) => void): Task {
  return () => {
    const result = compute();
    return () => use(result);
  };
}
