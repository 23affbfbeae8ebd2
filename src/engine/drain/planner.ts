// The planner does a drain's calendar work between its other work, so that no search holds up a request (P10).
import { ifQuick, STEP_LIMITS, STEPS_PER_MS, stepsTaken } from "../../calendar/steps.js";
import type { Invocation } from "../invocation.js";

/** After a costly task, the instance is left to its network calls for this share of the time that the task took. */
const REST_SHARE = 0.25;

/**
 * When each instance may begin its next costly task. Its drains share one thread, so if each rested by itself, another
 * would fill the pause. The key is the settings object, because all the invocations of an instance share it.
 */
const restsUntil = new WeakMap<object, number>();

/** A task computes without side effects, so it can be tried twice. The function that it returns uses the result. */
type Task = () => () => void;

export class Planner {
  private readonly untried: Task[] = [];
  private readonly beforeSending: Task[] = [];
  private readonly costly: Task[] = [];
  private timer: { at: number; cancel: () => void } | null = null;

  constructor(
    private readonly invocation: Invocation,
    private readonly onChange: () => void,
  ) {}

  get pending(): number {
    return this.untried.length + this.beforeSending.length + this.costly.length;
  }

  /** About how much CPU time the invocation's costly calendar work has taken, and what is waiting may still take. */
  get cpuMs(): number {
    const reserved = (this.beforeSending.length + this.costly.length) * STEP_LIMITS.search;
    return Math.floor((this.invocation.calendarBudget.spent + reserved) / STEPS_PER_MS);
  }

  /** Every task first gets a few steps, so an ordinary rule never waits in line behind costly ones. */
  add<Result>(compute: () => Result, use: (result: Result) => void): void {
    this.untried.push(taskOf(compute, use));
    this.wakeUp();
  }

  /** For costly work that a request is waiting for. */
  addBeforeSending<Result>(compute: () => Result, use: (result: Result) => void): void {
    this.beforeSending.push(taskOf(compute, use));
    this.wakeUp();
  }

  private wakeUp(): void {
    if (this.pending === 0) return;
    const { clock, settings } = this.invocation;
    const now = clock.now();
    const at = this.untried.length > 0 ? now : Math.max(restsUntil.get(settings) ?? now, now);
    if (this.timer && this.timer.at <= at) return;
    this.timer?.cancel();
    // Only a timer lets the requests go out first. A promise would run ahead of the network.
    this.timer = { at, cancel: clock.after(at - now, () => this.takeTurn()) };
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
      else this.costly.push(task);
    }
  }

  private runCostlyTask(): void {
    const { calendarBudget, clock, settings } = this.invocation;
    if (clock.now() < (restsUntil.get(settings) ?? 0)) return;
    const task = (this.beforeSending.shift() ?? this.costly.shift()) as Task;
    const before = stepsTaken();
    const finish = calendarBudget.within(STEP_LIMITS.schedule, task);
    const tookMs = Math.min(stepsTaken() - before, STEP_LIMITS.schedule) / STEPS_PER_MS;
    restsUntil.set(settings, clock.now() + Math.ceil(tookMs * REST_SHARE));
    finish();
  }
}

function taskOf<Result>(compute: () => Result, use: (result: Result) => void): Task {
  return () => {
    const result = compute();
    return () => use(result);
  };
}
