// The planner does a drain's calendar work between its other work, so that no search holds up a request (P10).
import { ifQuick, STEP_LIMITS, STEPS_PER_MS, stepsTaken } from "../../calendar/stepping.js";
import type { Invocation } from "../invocation.js";
import {
  BURST_GAP_MS,
  FORGET_COSTLY_TASK_AFTER_MS,
  GAP_AFTER_COSTLY_SHARE,
  MAX_COSTLY_TASKS,
  WAIT_FOR_BURST_MS,
} from "./tuning.js";

/** A task computes without side effects, so it can be tried twice. The function that it returns uses the result. */
type Task = () => () => void;

interface CostlyTask {
  task: Task;
  since: number;
}

interface Instance {
  /** No costly task starts before this time, so that network calls can run between two of them. */
  gapEndsAt: number;
  lastRequestAt: number;
  /** The costly tasks of all its drains, oldest first. */
  costlyTasks: Set<CostlyTask>;
}

/**
 * The gap after a costly task is kept for the whole instance. Its drains share one thread, so a gap that only one of
 * them kept would be filled by another's task. The key is the settings object, because all the invocations of an
 * instance share it.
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
    this.instance = instances.get(invocation.settings) ?? { gapEndsAt: 0, lastRequestAt: 0, costlyTasks: new Set() };
    instances.set(invocation.settings, this.instance);
  }

  get pending(): number {
    return this.untried.length + this.beforeSending.length + this.costly.length;
  }

  /** Estimates the CPU time of the invocation's costly calendar work, including what the waiting tasks may take. */
  get cpuMs(): number {
    const reserved = (this.beforeSending.length + this.costly.length) * STEP_LIMITS.search;
    return Math.floor((this.invocation.calendarBudget.spent + reserved) / STEPS_PER_MS);
  }

  /** Whether a further costly task might wait until its lease has ended, so that its request would be sent again. */
  get isFull(): boolean {
    const { costlyTasks } = this.instance;
    for (const oldest of costlyTasks) {
      if (oldest.since > this.invocation.clock.now() - FORGET_COSTLY_TASK_AFTER_MS) break;
      costlyTasks.delete(oldest);
    }
    return costlyTasks.size >= MAX_COSTLY_TASKS;
  }

  /** Every task first gets a few steps, so an ordinary rule never waits behind costly ones. */
  add<Result>(compute: () => Result, use: (result: Result) => void): void {
    this.instance.lastRequestAt = this.invocation.clock.now();
    this.untried.push(taskOf(compute, use));
    this.setTimer();
  }

  /** Adds costly work that a request waits for. It runs before any costly advance, and does not wait for a burst. */
  addBeforeSending<Result>(compute: () => Result, use: (result: Result) => void): void {
    this.enqueueCostly(this.beforeSending, taskOf(compute, use));
    this.setTimer();
  }

  private enqueueCostly(queue: CostlyTask[], task: Task): void {
    const costly = { task, since: this.invocation.clock.now() };
    queue.push(costly);
    this.instance.costlyTasks.add(costly);
  }

  private setTimer(): void {
    if (this.pending === 0) return;
    const { clock } = this.invocation;
    const now = clock.now();
    const at = this.untried.length > 0 ? now : Math.max(this.nextCostlyAt(), now);
    if (this.timer && this.timer.at <= at) return;
    this.timer?.cancel();
    // Only a timer lets the requests go out first. A promise would run ahead of the network.
    this.timer = { at, cancel: clock.after(at - now, () => this.runNext()) };
  }

  private nextCostlyAt(): number {
    const { gapEndsAt, lastRequestAt } = this.instance;
    const [oldest] = this.costly;
    if (!oldest || this.beforeSending.length > 0) return gapEndsAt;
    const longestWaitMs = Math.min(this.costly.length * WAIT_FOR_BURST_MS.perTask, WAIT_FOR_BURST_MS.max);
    return Math.max(gapEndsAt, Math.min(lastRequestAt + BURST_GAP_MS, oldest.since + longestWaitMs));
  }

  private runNext(): void {
    this.timer = null;
    if (this.untried.length > 0) this.tryQuickly();
    else this.runCostlyTask();
    this.setTimer();
    this.onChange();
  }

  private tryQuickly(): void {
    const stopAt = stepsTaken() + STEP_LIMITS.search;
    while (this.untried.length > 0 && stepsTaken() < stopAt) {
      const task = this.untried.shift() as Task;
      const finish = ifQuick(task);
      if (finish) finish();
      else this.enqueueCostly(this.costly, task);
    }
  }

  private runCostlyTask(): void {
    const { calendarBudget, clock } = this.invocation;
    const [began, stepsBefore] = [clock.now(), stepsTaken()];
    if (began < this.nextCostlyAt()) return;
    const next = (this.beforeSending.shift() ?? this.costly.shift()) as CostlyTask;
    this.instance.costlyTasks.delete(next);
    const finish = calendarBudget.within(STEP_LIMITS.schedule, next.task);
    // The time is the larger of two measures. On a busy machine the steps understate it, and on a Worker the clock
    // stands still during a computation.
    const tookMs = Math.max((stepsTaken() - stepsBefore) / STEPS_PER_MS, clock.now() - began);
    this.instance.gapEndsAt = clock.now() + Math.ceil(tookMs * GAP_AFTER_COSTLY_SHARE);
    finish();
  }
}

function taskOf<Result>(compute: () => Result, use: (result: Result) => void): Task {
  return () => {
    const result = compute();
    return () => use(result);
  };
}
