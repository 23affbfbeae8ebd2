/**
 * The drain claims, delivers, advances and settles until nothing is due or its budget is spent.
 *
 * - Only the claim decides who sends a request. Any number of drains may run at once.
 * - Each claimed row ends in exactly one outcome, unless the invocation dies and its lease brings it back.
 * - A schedule advances when its request starts, so a slow consumer never holds back the next fire.
 * - Webhooks run in the lanes. Every other call is made by the one loop below, so they need one connection.
 * - Work that the drain leaves behind gets a wake. If that is lost, the touch makes the next tick find it.
 */
import { type Claim, type ClaimedExecution, claimDueExecutions } from "../store/claim.js";
import type { Advance, Fate } from "../store/settle.js";
import { Allowance, MAX_CLAIM_BYTES } from "./allowance.js";
import { sleep } from "./clock.js";
import { Courier } from "./deliver.js";
import { FanOut } from "./fan-out.js";
import { advanceOf, ruleOn } from "./fates.js";
import type { Invocation } from "./invocation.js";
import { hex, randomBytes } from "./keyring.js";
import { type Job, Lanes } from "./lanes.js";
import { Ledger } from "./ledger.js";
import { describeError } from "./log.js";
import { Outlook } from "./outlook.js";
import { Tally } from "./tally.js";
import { TOO_NEAR_MS, type Writer } from "./writer.js";

const FIRST_FAN_OUT_AFTER_MS = 250;
const FAN_OUT_EVERY_MS = 1000;
const MAX_SUCCESSOR_DELAY_MS = 5000;
/** Counting the other drains costs more than a small claim, so a busy drain that found room does it only this often. */
const TRUST_ROOM_FOR_MS = 5000;
const BACKLOG_COUNT_LIMIT = 20_000;
/** How often waiting jobs are checked for being stuck. */
const POLL_MS = 100;

export interface DrainStart {
  cause: "slot" | "helper" | "tick";
  notBefore: number;
}

export function drain(invocation: Invocation, writer: Writer, start: DrainStart): Promise<void> {
  return new Drain(invocation, writer, start).run();
}

class Drain {
  private readonly id: string;
  private readonly began: number;
  private readonly lanes: Lanes;
  private readonly ledger: Ledger;
  private readonly courier: Courier;
  private readonly fanOut: FanOut;
  private readonly outlook: Outlook;
  private readonly tally: Tally;
  private readonly allowance: Allowance;
  private claims = 0;
  private handedBack = 0;
  private fanOutAt: number;
  private hasShared = false;
  private foundRoomAt = 0;
  private hasStopped = false;
  private succeedAt: number | null = null;
  private succeededAt: number | null = null;
  private failure: unknown;
  private resume: () => void = () => {};

  constructor(
    private readonly invocation: Invocation,
    private readonly writer: Writer,
    private readonly start: DrainStart,
  ) {
    const { clock, settings } = invocation;
    this.began = clock.now();
    this.id = `${Math.round(this.began).toString(36).padStart(9, "0")}${hex(randomBytes(6))}`;
    this.lanes = new Lanes(
      settings.budget.lanes,
      clock,
      (job) => this.deliver(job),
      () => this.resume(),
    );
    this.ledger = new Ledger(invocation, writer, () => this.outlook.backlog > 0);
    this.tally = new Tally(invocation.log);
    // A helper is one of many, and takes only what it can start at once.
    const firstClaimSize = start.cause === "helper" ? settings.budget.lanes - 1 : 4 * settings.budget.lanes;
    this.allowance = new Allowance(invocation, this.lanes, this.tally, firstClaimSize);
    this.courier = new Courier(invocation);
    this.fanOut = new FanOut(invocation, writer, this.id);
    this.outlook = new Outlook(this.began);
    this.fanOutAt = start.cause === "helper" ? Number.POSITIVE_INFINITY : this.began + FIRST_FAN_OUT_AFTER_MS;
  }

  async run(): Promise<void> {
    const { clock, log } = this.invocation;
    while (!this.lanes.isIdle || this.ledger.writeAt !== null || this.expectsWork()) {
      try {
        await this.step();
      } catch (error) {
        this.failure ??= error;
      }
    }
    await this.handOn();
    log({
      level: this.failure ? "error" : "info",
      event: "drain",
      cause: this.start.cause,
      ...this.tally.counts,
      helpers: this.fanOut.helpers,
      duration_ms: clock.now() - this.began,
      error: this.failure ? describeError(this.failure) : undefined,
    });
    if (this.failure) throw this.failure;
  }

  private get isClaiming(): boolean {
    return !this.hasStopped && !this.failure;
  }

  private expectsWork(): boolean {
    return this.isClaiming && this.outlook.lookAt(this.lanes.stuckWorkflows(), this.lanes.isIdle) !== null;
  }

  /** Does the one most urgent thing, or waits until there may be one. */
  private async step(): Promise<void> {
    const { allowance, lanes, outlook } = this;
    const now = this.invocation.clock.now();
    for (const job of lanes.takeStranded(Boolean(this.failure))) this.handBack(job);

    const writeAt = allowance.writeAt(this.ledger);
    if (writeAt !== null && (writeAt <= now || lanes.isIdle || this.handedBack > 0)) return this.settle();
    if (this.isClaiming && allowance.isSpent(now - this.began)) return this.stopClaiming();
    if (this.succeedAt !== null && this.succeedAt <= now) return this.succeed();

    const stuck = lanes.stuckWorkflows();
    const lookAt = this.isClaiming && allowance.hasRoomToClaim() ? outlook.lookAt(stuck, lanes.isIdle) : null;
    if (lookAt !== null && lookAt <= now) return this.claim(stuck);
    // The first fan-out does not wait for a claim. Later ones follow claims, which count the backlog afresh.
    const shareAt = this.isClaiming && !this.hasShared && outlook.backlog > 0 ? this.fanOutAt : null;
    if (shareAt !== null && shareAt <= now) return void (await this.share());

    const pollAt = lanes.waiting > 0 ? now + POLL_MS : null;
    const times = [writeAt, lookAt, shareAt, pollAt, this.succeedAt].filter((time) => time !== null);
    await this.pause(Math.min(...times) - now);
  }

  private async pause(forMs: number): Promise<void> {
    let cancel = (): void => {};
    await new Promise<void>((resolve) => {
      this.resume = resolve;
      if (Number.isFinite(forMs)) cancel = this.invocation.clock.after(forMs, resolve);
    });
    cancel();
  }

  private async stopClaiming(): Promise<void> {
    const { clock, settings } = this.invocation;
    const now = clock.now();
    this.hasStopped = true;
    // A successor would come before these are due, and leave.
    await this.writer.arm(this.outlook.takeLaterThan(now));
    if (!this.outlook.mayHaveLeftWork) return;
    if (this.start.cause !== "helper") await this.share();
    // While this drain holds leases its successor may be turned away, so a slow helper lets its requests end first.
    const isSlowHelper = this.start.cause === "helper" && (this.lanes.pace() ?? 0) < settings.budget.lanes;
    this.succeedAt = now + (isSlowHelper ? MAX_SUCCESSOR_DELAY_MS : 0);
  }

  private async succeed(): Promise<void> {
    this.succeedAt = null;
    this.succeededAt = this.invocation.clock.now();
    await this.fanOut.succeed();
  }

  /** Leaves no work behind without a wake. */
  private async handOn(): Promise<void> {
    const now = this.invocation.clock.now();
    if (this.outlook.gaveUp) await this.writer.arm([now]);
    const mayHaveBeenTurnedAway = this.succeededAt !== null && now - this.succeededAt > FAN_OUT_EVERY_MS;
    if (this.succeedAt !== null || mayHaveBeenTurnedAway) await this.succeed();
  }

  private async claim(excludedWorkflows: string[]): Promise<void> {
    const { clock, database, settings } = this.invocation;
    await this.writer.touch();
    // A timer can fire a millisecond early, and the slot's rows would then wait for the next tick.
    const now = Math.max(clock.now(), this.start.notBefore);
    const counts = this.start.cause !== "helper" && (this.claims === 0 || now >= this.fanOutAt);
    const token = `${this.id}-${this.claims++}`;
    const wasIdle = this.lanes.isIdle;
    const checksCrowd = wasIdle || now - this.foundRoomAt >= TRUST_ROOM_FOR_MS;
    const claim = await claimDueExecutions(database, {
      now,
      token,
      drainId: this.id,
      limit: this.allowance.claimSize(),
      maxBytes: MAX_CLAIM_BYTES,
      excludedWorkflows,
      maxDrains: checksCrowd ? settings.maxDrains : null,
      countLimit: counts ? BACKLOG_COUNT_LIMIT : 1,
    });
    if (checksCrowd) this.foundRoomAt = claim.crowded ? 0 : now;
    while (clock.now() < now) await sleep(clock, now - clock.now());
    this.outlook.learn(claim, { at: now, excludedWorkflows, counted: counts, wasIdle });
    this.dispatch(claim, token, now);
    if (counts && now >= this.fanOutAt) await this.share();
  }

  private dispatch(claim: Claim, token: string, claimedAt: number): void {
    const workflows = new Map(claim.workflows.map((workflow) => [workflow.id, workflow]));
    const jobs: Job[] = [];
    for (const execution of claim.executions) {
      const workflow = workflows.get(execution.workflow_id);
      const ruling = ruleOn(this.invocation, execution, workflow, claimedAt);
      if (ruling) {
        const counts = ruling.fate.status !== "skipped" && ruling.fate.status !== "missed";
        this.record(execution, token, ruling.fate, advanceOf(execution, counts, ruling.missed));
      } else if (workflow) {
        jobs.push({ execution, workflow, token, claimedAt });
      }
    }
    this.tally.counts.claimed += claim.executions.length;
    this.allowance.lastClaimWasRuled = jobs.length * 2 < claim.executions.length;
    this.lanes.add(jobs);
  }

  private async deliver({ execution, workflow, token }: Job): Promise<void> {
    const delivered = this.courier.deliver(execution, workflow);
    const advance = advanceOf(execution, true);
    if (advance) this.ledger.advance(advance);
    this.record(execution, token, await delivered, advance);
    this.lookAgainIfLast();
  }

  /** While this drain and others held leases, later wakes may have been turned away. Nobody else comes back for those. */
  private lookAgainIfLast(): void {
    const { lanes, outlook } = this;
    const now = this.invocation.clock.now();
    const hadCompany = this.start.cause === "helper" || outlook.otherDrains > 0;
    const isLast = lanes.inFlight === 1 && lanes.waiting === 0;
    if (hadCompany && isLast && now - outlook.learnedAt > FAN_OUT_EVERY_MS) outlook.expect(now);
  }

  private handBack({ execution, token, claimedAt }: Job): void {
    this.handedBack++;
    const due_at = Math.min(execution.ready_at, claimedAt);
    this.record(execution, token, { status: "pending", unstarted: true, due_at }, null);
  }

  private record(execution: ClaimedExecution, claim_token: string, fate: Fate, advance: Advance | null): void {
    const { id, schedule_id, workflow_id, attempt } = execution;
    const outcome = { id, schedule_id, workflow_id, attempt, claim_token, at: this.invocation.clock.now(), ...fate };
    this.ledger.record(outcome, advance);
    this.tally.add(outcome);
  }

  private async settle(): Promise<void> {
    const { handedBack } = this;
    this.handedBack = 0;
    const due = await this.ledger.write();
    const now = this.invocation.clock.now();
    const soon = due.filter((time) => time <= now + TOO_NEAR_MS);
    for (const time of soon) this.outlook.expect(time);
    this.outlook.backlog += handedBack;
    // What is due too soon to arm, this drain claims itself, unless it cannot start it.
    const isStuck = handedBack > 0 || this.lanes.stuckWorkflows().length > 0;
    const isCovered = this.isClaiming && (!isStuck || (this.start.cause !== "helper" && (await this.share())));
    await this.writer.arm(isCovered ? due.filter((time) => !soon.includes(time)) : due);
  }

  private share(): Promise<boolean> {
    const { backlog, otherDrains } = this.outlook;
    this.hasShared = true;
    this.fanOutAt = this.invocation.clock.now() + FAN_OUT_EVERY_MS;
    const pace = this.lanes.stuckWorkflows().length > 0 ? 0 : (this.lanes.pace() ?? 0);
    return this.fanOut.share({ rows: backlog, otherDrains, pace });
  }
}
