import type { ClaimedExecution, ClaimedWorkflow } from "../store/claim.js";
import type { Clock } from "./clock.js";

/** A claimed execution that waits for a lane. */
export interface Job {
  execution: ClaimedExecution;
  workflow: ClaimedWorkflow;
  token: string;
  claimedAt: number;
}

interface Queue {
  jobs: { job: Job; turn: number }[];
  inFlight: number;
  /** When a job last started, or the first of those now waiting came. */
  movedAt: number;
  /** How long its last request took. */
  lastMs: number | null;
}

/** A workflow that answers within this time may use every lane. Any other takes the last only as its first (P8). */
const PROMPT_MS = 1000;
const MIN_PATIENCE_MS = 400;
const MAX_PATIENCE_MS = 4000;
/** A lease allows 15 s beyond the timeout. A job that starts later than this might outlive it. */
const MAX_WAIT_MS = 10_000;

/** Runs jobs in the order they were claimed, a few at a time, and notices workflows whose jobs are not moving. */
export class Lanes {
  inFlight = 0;
  waiting = 0;
  waitingBytes = 0;
  private readonly queues = new Map<string, Queue>();
  private turns = 0;
  private averageMs: number | null = null;

  constructor(
    private readonly width: number,
    private readonly clock: Clock,
    private readonly run: (job: Job) => Promise<void>,
    private readonly onFinish: () => void,
  ) {}

  get isIdle(): boolean {
    return this.inFlight === 0 && this.waiting === 0;
  }

  add(jobs: Job[]): void {
    const now = this.clock.now();
    for (const job of jobs) {
      const queue = this.queues.get(job.workflow.id) ?? { jobs: [], inFlight: 0, movedAt: now, lastMs: null };
      this.queues.set(job.workflow.id, queue);
      if (queue.jobs.length === 0 && queue.inFlight === 0) queue.movedAt = now;
      queue.jobs.push({ job, turn: this.turns++ });
      this.count(job, 1);
    }
    this.fill();
  }

  /** Workflows that can start nothing here, and have not for a while. Claiming more for them would be in vain. */
  stuckWorkflows(): string[] {
    return [...this.queues].filter(([, queue]) => this.isStuck(queue)).map(([id]) => id);
  }

  /** Removes the jobs that will not start soon, or all that wait. */
  takeStranded(all: boolean): Job[] {
    const stranded: Job[] = [];
    for (const queue of this.queues.values()) {
      const [first] = queue.jobs;
      if (!first || !(all || this.isStuck(queue) || this.isTooOld(first.job))) continue;
      for (const { job } of queue.jobs.splice(0)) {
        this.count(job, -1);
        stranded.push(job);
      }
    }
    return stranded;
  }

  /** Lanes that no stuck workflow holds. */
  usable(): number {
    let usable = this.width;
    for (const queue of this.queues.values()) if (this.isStuck(queue)) usable -= queue.inFlight;
    return usable;
  }

  /** How many jobs can start in a second, or null before any has finished. */
  pace(): number | null {
    return this.averageMs === null ? null : (this.usable() * 1000) / Math.max(this.averageMs, 1);
  }

  private hasRoom(queue: Queue): boolean {
    const isPrompt = queue.lastMs !== null && queue.lastMs < PROMPT_MS;
    const mayTakeLastLane = isPrompt || queue.inFlight === 0;
    return this.inFlight < this.width - (mayTakeLastLane ? 0 : 1);
  }

  private isStuck(queue: Queue): boolean {
    const patience = Math.min(Math.max(2 * (queue.lastMs ?? 0), MIN_PATIENCE_MS), MAX_PATIENCE_MS);
    const isBusy = queue.inFlight > 0 || queue.jobs.length > 0;
    return isBusy && !this.hasRoom(queue) && this.clock.now() - queue.movedAt >= patience;
  }

  private isTooOld(job: Job): boolean {
    return this.clock.now() - job.claimedAt > MAX_WAIT_MS;
  }

  private fill(): void {
    while (this.inFlight < this.width) {
      let next: Queue | undefined;
      let earliest = Number.POSITIVE_INFINITY;
      for (const queue of this.queues.values()) {
        const [first] = queue.jobs;
        if (!first || first.turn > earliest || !this.hasRoom(queue) || this.isTooOld(first.job)) continue;
        next = queue;
        earliest = first.turn;
      }
      const job = next?.jobs.shift()?.job;
      if (!next || !job) return;
      void this.start(next, job);
    }
  }

  private async start(queue: Queue, job: Job): Promise<void> {
    const began = this.clock.now();
    this.count(job, -1);
    this.inFlight++;
    queue.inFlight++;
    queue.movedAt = began;
    await this.run(job);
    queue.lastMs = this.clock.now() - began;
    this.averageMs = 0.9 * (this.averageMs ?? queue.lastMs) + 0.1 * queue.lastMs;
    this.inFlight--;
    queue.inFlight--;
    this.fill();
    this.onFinish();
  }

  private count(job: Job, change: 1 | -1): void {
    this.waiting += change;
    this.waitingBytes += change * (job.execution.content?.length ?? 0);
  }
}
