import type { ClaimedWorkflow } from "../../store/executions/claim.js";
import type { Clock } from "../clock.js";
import type { Job } from "./jobs.js";
import { sharedWidth } from "./next-action.js";
import type { QueueState } from "./state.js";
import {
  MAX_QUEUE_WAIT_MS,
  MIN_STUCK_AFTER_MS,
  PROMPT_MS,
  RATE_TOLERANCE,
  SPEED_SAMPLE_SHARE,
  STUCK_AFTER_REQUEST_TIMES,
} from "./tuning.js";

/** How a workflow, or all those of an origin, are getting on in this drain. */
interface Progress {
  /** For a workflow, this counts its requests in flight. For an origin, it counts its workflows that have any. */
  inFlight: number;
  /** When a job last started, or when one joined the queue while nothing was in flight. */
  movedAt: number;
  /** How long its last request took. */
  lastMs: number | null;
}

/** Starts jobs in the order they were claimed, up to the width, and notices workflows that are not moving. */
export class SendQueue {
  private waiting: Job[] = [];
  private readonly paced = new Map<Job, () => void>();
  private readonly inFlight = new Set<Job>();
  /** How many jobs of each workflow wait or are in flight. Counting them anew after each answer would slow a burst. */
  private readonly jobCounts = new Map<ClaimedWorkflow, number>();
  /** The keys are workflow ids and origins. */
  private readonly progress = new Map<string, Progress>();
  private bytes = 0;
  private finished = 0;
  private averageMs = 0;
  /**
   * The width at the last claim. If sender objects fail, the width falls, and the waiting jobs are handed back.
   * Otherwise they would queue for many seconds behind a few connections.
   */
  private widthAtClaim = 0;

  constructor(
    private readonly clock: Clock,
    private readonly width: () => number,
    /** Resolves to false if the job was not sent after all, and must wait again. */
    private readonly send: (job: Job) => Promise<boolean>,
    private readonly onChange: () => void,
  ) {}

  add(jobs: Job[], widthAtClaim: number): void {
    const now = this.clock.now();
    this.widthAtClaim = widthAtClaim;
    for (const job of jobs) {
      this.bytes += job.bytes;
      const delayMs = (job.sendAt ?? now) - now;
      if (delayMs > 0)
        this.paced.set(
          job,
          this.clock.after(delayMs, () => this.release(job)),
        );
      else this.enqueue(job);
    }
    this.fill();
  }

  state(): QueueState {
    const width = this.width();
    const withoutRoom = new Set<string>();
    let usable = width;
    if (this.inFlight.size >= sharedWidth(width)) {
      for (const workflow of this.jobCounts.keys()) {
        const hasNeverAnswered = this.progressToJudgeBy(workflow).lastMs === null && !this.hasRoom(workflow);
        if (!hasNeverAnswered && !this.isStuck(workflow)) continue;
        // One workflow that hangs says nothing about the others at its origin. If several hang, the whole origin is
        // passed over.
        withoutRoom.add(this.progressOf(workflow.origin).inFlight > 1 ? workflow.origin : workflow.id);
      }
      for (const { workflow } of withoutRoom.size > 0 ? this.inFlight : []) {
        if (withoutRoom.has(workflow.id) || withoutRoom.has(workflow.origin)) usable--;
      }
    }
    const knowsSpeed = this.finished >= this.speedSample();
    return {
      width,
      inFlight: this.inFlight.size,
      waiting: this.waiting.length,
      paced: this.paced.size,
      bytes: this.bytes,
      stranded: this.findStranded().length,
      withoutRoom: [...withoutRoom],
      startsPerSec: knowsSpeed ? (Math.max(usable, 0) * 1000) / Math.max(this.averageMs, 1) : null,
    };
  }

  /** Removes the jobs that will not start soon, or all that have not started. */
  takeStranded(all: boolean): Job[] {
    const stranded = new Set(all ? [...this.waiting, ...this.paced.keys()] : this.findStranded());
    this.waiting = this.waiting.filter((job) => !stranded.has(job));
    for (const job of stranded) {
      this.paced.get(job)?.();
      if (!this.paced.delete(job)) this.countJob(job, -1);
      this.bytes -= job.bytes;
    }
    return [...stranded];
  }

  private speedSample(): number {
    return this.width() * SPEED_SAMPLE_SHARE;
  }

  private findStranded(): Job[] {
    if (this.width() < this.widthAtClaim) return this.waiting;
    const now = this.clock.now();
    const stuck = new Set([...this.jobCounts.keys()].filter((workflow) => this.isStuck(workflow)));
    return this.waiting.filter((job) => isTooLate(job, now) || (stuck.size > 0 && stuck.has(job.workflow)));
  }

  private release(job: Job): void {
    this.paced.delete(job);
    this.enqueue(job);
    this.fill();
    this.onChange();
  }

  private enqueue(job: Job): void {
    for (const name of [job.workflow.id, job.workflow.origin]) {
      const progress = this.progressOf(name);
      if (progress.inFlight === 0) progress.movedAt = this.clock.now();
    }
    this.waiting.push(job);
    this.countJob(job, 1);
  }

  private countJob({ workflow }: Job, change: 1 | -1): void {
    const count = (this.jobCounts.get(workflow) ?? 0) + change;
    if (count > 0) this.jobCounts.set(workflow, count);
    else this.jobCounts.delete(workflow);
  }

  private progressOf(name: string): Progress {
    const progress = this.progress.get(name) ?? { inFlight: 0, movedAt: this.clock.now(), lastMs: null };
    this.progress.set(name, progress);
    return progress;
  }

  /**
   * A workflow with at most one request in flight is judged by its origin. Otherwise a thousand workflows on one
   * hanging host would each look harmless (P8).
   */
  private progressToJudgeBy({ id, origin }: ClaimedWorkflow): Progress {
    const own = this.progressOf(id);
    return own.inFlight > 1 ? own : this.progressOf(origin);
  }

  private hasRoom({ id, origin }: ClaimedWorkflow): boolean {
    const width = this.width();
    if (this.inFlight.size < sharedWidth(width)) return true;
    const { inFlight, lastMs } = this.progressOf(id);
    const isPrompt = lastMs !== null && lastMs < PROMPT_MS;
    const isFirst = inFlight === 0 && this.progressOf(origin).inFlight <= 1;
    return this.inFlight.size < width && (isPrompt || isFirst);
  }

  private isStuck(workflow: ClaimedWorkflow): boolean {
    const { lastMs, movedAt } = this.progressToJudgeBy(workflow);
    const stuckAfterMs = Math.min(
      Math.max(STUCK_AFTER_REQUEST_TIMES * (lastMs ?? 0), MIN_STUCK_AFTER_MS),
      MAX_QUEUE_WAIT_MS,
    );
    return this.clock.now() - movedAt >= stuckAfterMs && !this.hasRoom(workflow);
  }

  private fill(): void {
    const now = this.clock.now();
    for (let index = 0; index < this.waiting.length && this.inFlight.size < this.width(); ) {
      const job = this.waiting[index] as Job;
      if (this.hasRoom(job.workflow) && !isTooLate(job, now)) {
        this.waiting.splice(index, 1);
        void this.start(job);
      } else index++;
    }
  }

  private async start(job: Job): Promise<void> {
    const began = this.clock.now();
    const own = this.progressOf(job.workflow.id);
    const origin = this.progressOf(job.workflow.origin);
    this.inFlight.add(job);
    if (own.inFlight++ === 0) origin.inFlight++;
    own.movedAt = origin.movedAt = began;
    const wasSent = await this.send(job);
    this.inFlight.delete(job);
    if (--own.inFlight === 0) origin.inFlight--;
    if (wasSent) {
      const tookMs = this.clock.now() - began;
      own.lastMs = origin.lastMs = tookMs;
      this.averageMs += (tookMs - this.averageMs) / Math.min(++this.finished, this.speedSample());
      this.bytes -= job.bytes;
      this.countJob(job, -1);
    } else this.waiting.push(job);
    this.fill();
    this.onChange();
  }
}

function isTooLate({ claimedAt, isSurplus, sendAt, workflow }: Job, now: number): boolean {
  if (sendAt === null) return now - claimedAt > (isSurplus ? MIN_STUCK_AFTER_MS : MAX_QUEUE_WAIT_MS);
  const toleranceMs = (workflow.shortest_per_secs ?? 1) * 1000 * RATE_TOLERANCE;
  return now - claimedAt > MAX_QUEUE_WAIT_MS || now - sendAt > toleranceMs;
}
