/** One attempt's view of the steps that Tickless has stored, and the calls that keep it up to date. */
import type { StepReceipt, StepReport, StoredSteps } from "../contract/sequences.js";
import type { StoredStep } from "../contract/steps.js";
import type { ScheduleFired } from "../contract/webhook.js";
import type { CallbackOptions } from "./callback.js";
import { currentTime } from "./test-host.js";
import { send } from "./transport.js";

/** What Tickless said longer ago than this is asked again before a step begins. */
const FRESH_MS = 3000;
const CALL_TIMEOUT_MS = 10_000;
const REMEMBERED_ATTEMPTS = 1000;

type Delivered = Pick<ScheduleFired["data"], "callback_url" | "attempt" | "steps">;
type StepName = Pick<StoredStep, "name" | "count">;

export class StepStore {
  /** Whether Tickless has said that no further step may begin in this webhook. */
  mustYield = false;
  private readonly steps = new Map<string, StoredStep & { order: number }>();
  private readonly startedAt = currentTime();
  private heardAt: number;
  private isInDoubt: boolean;
  private hasRun = false;
  private refreshing: Promise<void> | undefined;
  private yieldAt = Number.POSITIVE_INFINITY;

  /** `ageMs` is how long ago the webhook was sent. */
  constructor(
    private readonly delivery: Delivered,
    webhook: Request,
    private readonly options: CallbackOptions,
    private readonly seen: SeenAttempts,
  ) {
    this.heardAt = this.startedAt - (Date.now() - Number(webhook.headers.get("webhook-timestamp")) * 1000);
    // After a rollback, a Tickless that knows no steps wakes a sequence without them. Its first step must not run again.
    this.isInDoubt = delivery.steps === undefined && delivery.attempt > 1;
    this.learn(delivery.steps ?? []);
  }

  /** False if the list was too long for the webhook. */
  get hasSteps(): boolean {
    return this.delivery.steps !== null;
  }

  get isShortOfTime(): boolean {
    return currentTime() >= this.yieldAt;
  }

  find({ name, count }: StepName): (StoredStep & { order: number }) | undefined {
    return this.steps.get(`${count}:${name}`);
  }

  /**
   * Call it before a step's code runs. A webhook may come late or twice, and its steps are then out of date, as is the
   * word that the sequence is still wanted. Ordinarily it makes no request, as Tickless has only just answered.
   */
  async makeSure(): Promise<void> {
    if (!this.hasRun && !this.seen.isNew(this.delivery.callback_url)) this.isInDoubt = true;
    this.hasRun = true;
    if (this.isInDoubt || currentTime() - this.heardAt > FRESH_MS) await this.refresh();
  }

  refresh(): Promise<void> {
    this.refreshing ??= this.call<StoredSteps>("GET").then(({ steps }) => {
      this.learn(steps);
      this.isInDoubt = false;
      this.refreshing = undefined;
    });
    return this.refreshing;
  }

  async report(report: StepReport): Promise<StoredStep> {
    const { step, timeout_secs } = await this.call<StepReceipt>("POST", report);
    // With half of the time left, any step fits that takes under half of timeout_secs.
    this.yieldAt = this.startedAt + (timeout_secs * 1000) / 2;
    return step;
  }

  private learn(steps: StoredStep[]): void {
    for (const [order, step] of steps.entries()) this.steps.set(`${step.count}:${step.name}`, { ...step, order });
  }

  private async call<Answer extends { yield: boolean }>(method: string, body?: StepReport): Promise<Answer> {
    const url = `${this.delivery.callback_url}/steps`;
    const call = { timeoutMs: CALL_TIMEOUT_MS, ...this.options, method, url, body, repeatable: true };
    const answer = await send<Answer>(call);
    this.heardAt = currentTime();
    this.mustYield ||= answer.yield;
    return answer;
  }
}

/** The latest attempts that have run a step in this process, by which a webhook that comes twice is known. */
export class SeenAttempts {
  private readonly callbackUrls = new Set<string>();

  isNew(callbackUrl: string): boolean {
    const { callbackUrls } = this;
    if (callbackUrls.has(callbackUrl)) return false;
    callbackUrls.add(callbackUrl);
    if (callbackUrls.size > REMEMBERED_ATTEMPTS) callbackUrls.delete(callbackUrls.values().next().value as string);
    return true;
  }
}
