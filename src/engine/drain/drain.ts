/**
 * The drain claims, delivers, advances and settles until nothing is due or its budget is spent. next-action.ts decides;
 * this file carries the decisions out.
 *
 * - Only the claim decides who sends a request. Any number of drains may run at once.
 * - Each claimed row ends in exactly one outcome, unless the invocation dies and its lease brings it back.
 * - A schedule advances when its request starts, so a slow consumer never holds back the next fire.
 * - The drain sends before it plans. An outcome is written only with its advance, or the schedule would end for good.
 * - Webhooks run in the send queue. The loop below makes all other calls one at a time, so those need one connection.
 * - Work that the drain leaves behind gets a wake. If the wake is lost, the next tick finds the work.
 */
import { ifQuick } from "../../calendar/stepping.js";
import {
  type Claim,
  type ClaimedExecution,
  type ClaimedWorkflow,
  type ClaimRequest,
  claimDueExecutions,
} from "../../store/executions/claim.js";
import type { Advance, FencedOutcome, Outcome } from "../../store/executions/settle.js";
import { sleep } from "../clock.js";
import { deliver } from "../delivery/deliver.js";
import type { Invocation } from "../invocation.js";
import { hex, randomBytes } from "../keyring.js";
import { describeError, tolerate } from "../log.js";
import { TOO_NEAR_MS } from "../wakeups/wakeups.js";
import { afterClaim, afterSettle, hasGivenUpOnLockedRows, unknownBacklog } from "./backlog.js";
import { readInboxPage } from "./inbox.js";
import { type Item, type Job, toJobs } from "./jobs.js";
import { MemoryShare } from "./memory-share.js";
import {
  type Action,
  hasRoomToSpare,
  isIdle,
  jobsWanted,
  nextAction,
  settleDeadline,
  startsNoMore,
} from "./next-action.js";
import { OutcomeBuffer } from "./outcome-buffer.js";
import { OutcomeCounts } from "./outcome-counts.js";
import { endPauses } from "./pauses.js";
import { Planner } from "./planner.js";
import { type Prechecked, precheck } from "./precheck.js";
import { SendQueue } from "./send-queue.js";
import type { Backlog, DrainState } from "./state.js";
import {
  BACKLOG_COUNT_LIMIT,
  BATCH_BYTES,
  FIRST_HELPERS_AFTER_MS,
  HELPERS_EVERY_MS,
  LEASE_MARGIN_MS,
  MAX_QUEUE_WAIT_MS,
  MAX_ROUND_TRIP_MS,
  PRECHECK_WITHIN_MS,
  PUT_OFF_COSTLY_MS,
  STAY_FOR_GATE_MS,
} from "./tuning.js";
import { Waiter } from "./waiter.js";
import { writeEntries, writeEntriesAndClaim } from "./write-entries.js";

interface Claimed {
  execution: ClaimedExecution;
  workflow: ClaimedWorkflow | undefined;
  token: string;
  claimedAt: number;
}

export interface DrainStart {
  cause: "slot" | "helper" | "tick";
  notBefore: number;
  /** Whether the drain begins one database round trip before `notBefore`, so that its first claim returns on time. */
  isEarly?: boolean;
  roundTripMs?: number;
}

export function drain(invocation: Invocation, start: DrainStart): Promise<void> {
  return new Drain(invocation, start).run();
}

class Drain {
  /**
   * The ids of drains sort by the time at which they began, which is how the claim tells older drains from younger
   * ones.
   */
  private readonly id: string;
  private readonly began: number;
  private readonly waiter: Waiter;
  private readonly queue: SendQueue;
  private readonly planner: Planner;
  private readonly buffer: OutcomeBuffer;
  private readonly outcomes: OutcomeCounts;
  private readonly memory: MemoryShare;
  private readonly helpers: DrainState["helpers"];
  private phase: DrainState["phase"] = "claiming";
  private backlog: Backlog;
  private claims = 0;
  private turn: number;
  private roundTripMs: number;
  private handedBack = 0;
  private entriesRead = 0;
  /** Whether it called a successor while it held no lease, so that nothing of its own can block that successor. */
  private hasHandedOver = false;
  private failure: unknown;

  constructor(
    private readonly invocation: Invocation,
    private readonly start: DrainStart,
  ) {
    const { clock, log, width } = invocation;
    const random = hex(randomBytes(6));
    this.began = clock.now();
    this.id = `${Math.round(this.began).toString(36).padStart(9, "0")}${random}`;
    this.turn = Number.parseInt(random.slice(0, 8), 16) | 0;
    this.roundTripMs = start.roundTripMs ?? 0;
    this.waiter = new Waiter(clock);
    this.queue = new SendQueue(clock, width, (job) => this.send(job), this.waiter.wake);
    this.planner = new Planner(invocation, this.waiter.wake);
    this.buffer = new OutcomeBuffer(clock, this.waiter.wake);
    this.outcomes = new OutcomeCounts(log);
    this.memory = new MemoryShare(invocation, this.id);
    this.helpers = { called: 0, nextAt: this.began + FIRST_HELPERS_AFTER_MS };
    this.backlog = unknownBacklog(this.began);
  }

  async run(): Promise<void> {
    const { clock, log, stopSignal } = this.invocation;
    if (stopSignal?.aborted) return;
    const leave = (): void => {
      if (this.phase !== "failed") this.phase = "leaving";
      this.waiter.wake();
    };
    stopSignal?.addEventListener("abort", leave);
    for (let action = nextAction(this.state()); action.do !== "finish"; action = nextAction(this.state())) {
      try {
        await this.carryOut(action);
      } catch (error) {
        this.failure ??= error;
        this.phase = "failed";
      }
    }
    stopSignal?.removeEventListener("abort", leave);
    this.waiter.close();
    await this.leaveNothingBehind();
    this.memory.release();
    log({
      level: this.failure ? "error" : "info",
      event: "drain",
      cause: this.start.cause,
      ...this.outcomes.counts,
      helpers: this.helpers.called,
      duration_ms: clock.now() - this.began,
      error: this.failure ? describeError(this.failure) : undefined,
    });
    if (this.failure) throw this.failure;
  }

  private state(): DrainState {
    const { clock, meter, settings } = this.invocation;
    const { backlog, claims, helpers, phase } = this;
    const { claimed, handed_back = 0 } = this.outcomes.counts;
    const now = clock.now();
    const share = this.memory.fraction();
    const [queue, buffer] = [this.queue.state(), this.buffer.state];
    return {
      ...{ now, phase, claims, helpers, backlog },
      isHelper: this.start.cause === "helper",
      left: {
        calls: meter.remaining,
        // This budget stands in for CPU time, and a row that was handed back has used almost none. Costly
        // calendar work counts as one execution for each millisecond, and so does an entry of the inbox.
        executions: settings.budget.executions - claimed + handed_back - this.planner.cpuMs - this.entriesRead,
        claimingMs: this.began + settings.budget.claimForMs - now,
      },
      maxDrains: settings.maxDrains,
      executionsPerDrain: settings.budget.executions,
      queue: { ...queue, bytes: queue.bytes / share },
      planning: this.planner.pending,
      buffer: buffer && { ...buffer, bytes: buffer.bytes / share },
    };
  }

  private carryOut(action: Exclude<Action, { do: "finish" }>): Promise<void> | void {
    switch (action.do) {
      case "claim":
        return this.claim(action);
      case "settle":
        return this.settle();
      case "hand_back":
        return this.handBack();
      case "stop_claiming":
        return this.stopClaiming();
      case "call_helpers":
        this.helpers.nextAt = this.invocation.clock.now() + HELPERS_EVERY_MS;
        this.backlog = { ...this.backlog, isCounted: false };
        return this.callHelpers(action.count);
      case "wait":
        return this.waiter.wait(action.until);
    }
  }

  private async claim({ rows, countsBacklog, settlesFirst }: Extract<Action, { do: "claim" }>): Promise<void> {
    const { clock, database, settings } = this.invocation;
    const width = this.invocation.width();
    const state = this.state();
    const wanted = jobsWanted(state);
    await this.invocation.wakeups.beforeWrite();
    const sentAt = clock.now();
    const request: ClaimRequest = {
      // A timer can fire a millisecond early, and the slot's rows would then wait for the next tick.
      now: Math.max(sentAt, this.start.notBefore),
      token: `${this.id}-${this.claims}`,
      drain_id: this.id,
      tickless_url: settings.url,
      lease_margin_secs: LEASE_MARGIN_MS / 1000,
      max_rows: rows,
      max_rows_with_batches: state.left.executions,
      max_bytes: Math.ceil(BATCH_BYTES * this.memory.fraction()),
      turn: this.turn,
      is_early: this.claims++ === 0 && this.start.isEarly === true,
      travel_ms: this.roundTripMs,
      passed_over: this.queue.state().withoutRoom,
      max_drains: settings.maxDrains,
      max_in_flight: settings.maxInFlight,
      count_up_to: countsBacklog ? BACKLOG_COUNT_LIMIT : 0,
      overdue_before: sentAt - settings.staleThresholdSecs * 1000,
    };
    const { claim, due } = settlesFirst
      ? await writeEntriesAndClaim(this.invocation, this.buffer.takeBatch(), request)
      : { claim: await claimDueExecutions(database, request), due: [] };
    if (!claim) return this.lookOrArm([request.now, ...due]);
    this.roundTripMs = Math.min(clock.now() - sentAt, MAX_ROUND_TRIP_MS);
    this.turn = claim.turn;
    const { items, costly } = this.precheckAll(claim, request);
    const jobs = toJobs(this.invocation, items);
    const answer = { requests: items.length + costly.length, answeredAt: clock.now() };
    this.backlog = afterClaim(this.backlog, request, claim, answer);
    while (clock.now() < request.now) await sleep(clock, request.now - clock.now());
    for (const job of jobs.slice(wanted)) job.isSurplus = true;
    this.queue.add(jobs, width);
    for (const claimed of costly) this.precheckLater(claimed, width);
    if (due.length > 0) await this.lookOrArm(due);
    if (claim.has_ended_pause) {
      const resumed = await tolerate(this.invocation.log, "postgres", endPauses(this.invocation, request.now));
      // Only one page of ended pauses was resumed, so the drain claims again to learn whether there are more.
      if (resumed) await this.lookOrArm([request.now, ...resumed.due]);
    }
    if (claim.has_unread_entries) await this.readInbox(request.now);

    const gateAt = claim.backlog.next_gate_at;
    if (gateAt === null || gateAt <= request.now) return;
    const stays = this.queue.state().paced > 0 && gateAt <= request.now + STAY_FOR_GATE_MS;
    if (stays) this.backlog = { ...this.backlog, lookAt: [...this.backlog.lookAt, gateAt] };
    else await this.lookOrArm([gateAt]);
  }

  /** After a page the drain claims again, to start what has become due and to learn whether there are more entries. */
  private async readInbox(now: number): Promise<void> {
    const count = await readInboxPage(this.invocation, Math.max(this.state().left.executions, 1));
    this.entriesRead += count;
    if (count > 0) this.backlog = { ...this.backlog, lookAt: [...this.backlog.lookAt, now] };
  }

  /** Returns what is to be sent of a claim, and the executions whose precheck takes too long to make the others wait. */
  private precheckAll(claim: Claim, { token, now: claimedAt }: ClaimRequest): { items: Item[]; costly: Claimed[] } {
    const workflows = new Map(claim.workflows.map((workflow) => [workflow.id, workflow]));
    this.outcomes.counts.claimed += claim.executions.length;
    const costly: Claimed[] = [];
    const items = claim.executions.flatMap((execution) => {
      const claimed = { execution, workflow: workflows.get(execution.workflow_id), token, claimedAt };
      const prechecked = ifQuick(() => precheck(this.invocation, execution, claimed.workflow, claimedAt));
      if (this.planner.isFull && execution.claimed_for !== "lapsed" && !isQuickToPlan(prechecked)) {
        const unstarted = execution.claimed_for === "deliver";
        this.record(claimed, { status: "pending", unstarted, due_at: claimedAt + PUT_OFF_COSTLY_MS }, null);
        return [];
      }
      if (!prechecked) costly.push(claimed);
      return prechecked ? this.afterPrecheck(claimed, prechecked) : [];
    });
    return { items, costly };
  }

  private precheckLater(claimed: Claimed, width: number): void {
    const { execution, workflow, claimedAt } = claimed;
    // Handing back a lapsed row would lose the failure of its attempt.
    const isTooLate = (): boolean =>
      execution.claimed_for !== "lapsed" && this.invocation.clock.now() - claimedAt > PRECHECK_WITHIN_MS;
    this.planner.addBeforeSending(
      () => (isTooLate() ? null : precheck(this.invocation, execution, workflow, claimedAt)),
      (prechecked) => {
        if (prechecked) this.queue.add(toJobs(this.invocation, this.afterPrecheck(claimed, prechecked)), width);
        else this.handBackOne(claimed);
      },
    );
  }

  /** Returns the execution as an item if it is to be sent. Otherwise it records the outcome, after planning any advance. */
  private afterPrecheck(claimed: Claimed, { outcome, planAdvance }: Prechecked): Item[] {
    const { workflow } = claimed;
    if (!outcome) return workflow ? [{ ...claimed, workflow, planAdvance }] : [];
    if (planAdvance) this.planner.add(planAdvance, (advance) => this.record(claimed, outcome, advance));
    else this.record(claimed, outcome, null);
    return [];
  }

  private async send(job: Job): Promise<boolean> {
    const finishers = job.items.map((item) => this.planBeside(item));
    const outcomes = await deliver(this.invocation, job, job.claimedAt + MAX_QUEUE_WAIT_MS);
    for (const [index, finish] of finishers.entries()) finish(outcomes?.[index] ?? null);
    return outcomes !== null;
  }

  /**
   * The request and the planning run side by side, and whichever ends last records the outcome. Returns the function
   * that takes the request's outcome, which is null if it was not sent.
   */
  private planBeside(item: Item): (outcome: Outcome | null) => void {
    let advance: Advance | null | undefined = item.planAdvance ? undefined : null;
    let outcome: Outcome | null | undefined;
    if (item.planAdvance) {
      this.planner.add(item.planAdvance, (planned) => {
        advance = planned;
        if (outcome === undefined) this.buffer.addAdvance(planned);
        else if (outcome) this.record(item, outcome, planned);
      });
    }
    return (given) => {
      outcome = given;
      if (outcome && advance !== undefined) this.record(item, outcome, advance);
    };
  }

  private handBack(): void {
    for (const { items } of this.queue.takeStranded(startsNoMore(this.phase))) {
      for (const item of items) this.handBackOne(item);
    }
  }

  private handBackOne(claimed: Claimed): void {
    const { execution, claimedAt } = claimed;
    const due_at = Math.min(execution.ready_at, claimedAt);
    const unstarted = execution.claimed_for === "deliver";
    this.handedBack++;
    this.record(claimed, { status: "pending", unstarted, due_at }, null, { isHandBack: true });
  }

  private record(
    { execution, token, workflow, claimedAt }: Claimed,
    outcome: Outcome,
    advance: Advance | null,
    marks: Parameters<OutcomeBuffer["addOutcome"]>[2] = { freesConcurrency: workflow?.has_concurrency },
  ): void {
    const { id, schedule_id, workflow_id, attempt } = execution;
    const at = this.invocation.clock.now();
    const fenced: FencedOutcome = { id, schedule_id, workflow_id, attempt, claim_token: token, at, ...outcome };
    if (outcome.unstarted) fenced.send_at = execution.send_at;
    const timeoutSecs = execution.claimed_for === "deliver" ? (workflow?.timeout_secs ?? 0) : 0;
    this.buffer.addOutcome(fenced, advance, { ...marks, settleBy: settleDeadline(claimedAt, timeoutSecs) });
    this.outcomes.add(fenced);
  }

  private async settle(): Promise<void> {
    const { clock, settings } = this.invocation;
    const { handedBack } = this;
    this.handedBack = 0;
    const { due, is_any_due } = await writeEntries(this.invocation, this.buffer.takeBatch());
    const mayHaveBlockedOthers =
      this.start.cause === "helper" || this.backlog.otherDrains > 0 || settings.maxDrains === 1;
    const now = clock.now();
    this.backlog = afterSettle(this.backlog, { now, handedBack, isAnyDue: is_any_due, mayHaveBlockedOthers });
    await this.lookOrArm(due);
  }

  /**
   * Makes sure that something claims at each of these times. This drain takes those that are too near to arm. If it is
   * busy it arms them as well, or they would wait behind its slow requests.
   */
  private async lookOrArm(times: number[]): Promise<void> {
    const soonest = this.invocation.clock.now() + TOO_NEAR_MS;
    this.backlog = { ...this.backlog, lookAt: [...this.backlog.lookAt, ...times.filter((time) => time <= soonest)] };
    await this.invocation.wakeups.wakeAt(hasRoomToSpare(this.state()) ? times.filter((time) => time > soonest) : times);
  }

  private async stopClaiming(): Promise<void> {
    const now = this.invocation.clock.now();
    const { lookAt, isAnyDue } = this.backlog;
    this.phase = "stopped";
    if (isAnyDue || lookAt.some((time) => time <= now)) {
      this.hasHandedOver = isIdle(this.state()) && this.buffer.state === null;
      await this.callHelpers(1);
    }
    // Future times need wakes of their own, because the successor would arrive before they are due and find nothing.
    await this.invocation.wakeups.wakeAt(lookAt.filter((time) => time > now));
  }

  private async leaveNothingBehind(): Promise<void> {
    if (this.phase === "leaving") return this.invocation.wakeups.wakeAt(this.backlog.lookAt);
    if (hasGivenUpOnLockedRows(this.backlog)) await this.invocation.wakeups.wakeAt([this.invocation.clock.now()]);
    // While this drain held leases it counted against the limit on drains, so its successor or a later wake may have
    // been allowed to claim nothing. Without one more helper, the rows that are left would wait for the tick.
    if (this.phase === "stopped" && this.backlog.isAnyDue && !this.hasHandedOver) await this.callHelpers(1);
  }

  private async callHelpers(count: number): Promise<void> {
    const ids = Array.from({ length: count }, () => `${this.id}-${this.helpers.called++}`);
    await this.invocation.wakeups.callHelpers(ids);
  }
}

function isQuickToPlan(prechecked: Prechecked | undefined): boolean {
  return prechecked !== undefined && (!prechecked.planAdvance || ifQuick(prechecked.planAdvance) !== undefined);
}
