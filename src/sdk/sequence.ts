/**
 * Runs a workflow's function as a sequence. A step that is stored is answered from the store, and any other is carried
 * out and stored before its promise settles. Where the attempt must end, at a sleep or after a failure, the step's
 * promise never settles, so that no `catch` in the function can swallow the stop.
 */
import { quote } from "../contract/errors.js";
import type { StepReport } from "../contract/sequences.js";
import { kindConflict, SEQUENCE_LIMITS, type StepKind, type StoredStep, stepFailure } from "../contract/steps.js";
import { TicklessApiError } from "./api-error.js";
import { messageOf, type Outcome, Snoozed, StepError } from "./outcome.js";
import type { StepStore } from "./step-store.js";

/** How many turns of the microtask queue the function gets to ask for its next step, before the attempt ends. */
const QUIET_TURNS = 100;
const YIELD: Outcome = { status: "snoozed", retryAfter: "0" };

/** What there is to store of a step that has been carried out. */
export type Performed = Omit<StepReport, "name" | "count" | "kind"> & { thrown?: unknown };

export interface StepRequest {
  name: string;
  kind: StepKind;
  /** What it throws fails the run at once. */
  perform(count: number): Performed | Promise<Performed | Snoozed>;
  /** Turns the stored result into what the function gets. */
  read(result: unknown): unknown;
}

interface Asked extends StepRequest {
  count: number;
  failuresBefore: number;
  /** Steps that the function asks for without an `await` between them have the same group. */
  group: Group;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** The stored steps of a group, which are answered together. */
type Group = { order: number; answer(): Promise<void> }[];

export class Sequence {
  private readonly counts = new Map<string, number>();
  private readonly unfinished = new Set<Asked>();
  private group: Group | undefined;
  /** How many steps have thrown a StepError to the function. */
  private failures = 0;
  private busy = 0;
  private changes = 0;
  /** Why the attempt must end, if it must end before the function does. */
  private halt: Outcome | undefined;
  private ending: Outcome | undefined;
  private isWaiting = false;
  private isOver = false;
  private finish: (outcome: Outcome) => void = () => {};

  constructor(
    private readonly store: StepStore,
    private readonly hungUp: AbortSignal,
  ) {}

  /** Resolves once the function has ended or can get no further, and every step that has begun is stored. */
  async run(start: () => Promise<Outcome>): Promise<Outcome> {
    try {
      if (!this.store.hasSteps) await this.store.refresh();
    } catch (error) {
      return haltAfter(error, "The stored steps could not be read");
    }
    return new Promise((resolve) => {
      this.finish = resolve;
      void start().then((outcome) => {
        this.ending = outcome;
        if (this.busy === 0) this.end();
      });
    });
  }

  ask(request: StepRequest): Promise<unknown> {
    const promise = new Promise((resolve, reject) => {
      if (this.isOver || this.ending) return;
      const count = (this.counts.get(request.name) ?? 0) + 1;
      this.counts.set(request.name, count);
      const asked = { ...request, count, failuresBefore: this.failures, group: this.openGroup(), resolve, reject };
      const stored = this.store.find(asked);
      if (stored && stored.status !== "waiting") {
        asked.group.push({ order: stored.order, answer: () => this.answer(asked, stored) });
      } else
        this.track(this.carryOut(asked).catch((error) => this.stop(haltAfter(error, `Step ${quote(asked.name)}`))));
    });
    // The function may not await this promise until later, and a stored failure must not end the process meanwhile.
    promise.catch(() => {});
    return promise;
  }

  /** Ends the run without a retry, whatever the function catches. */
  refuse(error: string): Promise<never> {
    this.stop({ status: "failed", error, retry: false, thrown: new Error(error) });
    this.track(Promise.resolve());
    return new Promise(() => {});
  }

  /** Stored steps are answered in the order in which they ended, so that a race has the same winner in each replay. */
  private openGroup(): Group {
    if (this.group) return this.group;
    const group: Group = [];
    this.group = group;
    const answerAll = async (): Promise<void> => {
      this.group = undefined;
      await Promise.all(group.sort((a, b) => a.order - b.order).map(({ answer }) => answer()));
    };
    this.track(Promise.resolve().then(answerAll));
    return group;
  }

  private async carryOut(asked: Asked): Promise<void> {
    const { name, count, kind } = asked;
    checkCanBegin(asked, this.unfinished);
    this.unfinished.add(asked);
    if (kind === "run" && this.mayBegin(kind)) await this.store.makeSure();
    const known = this.store.find(asked);
    if (known && (known.status !== "waiting" || known.kind !== kind)) return this.answer(asked, known);
    if (!this.mayBegin(kind)) return this.stop(YIELD);

    const end = await asked.perform(count);
    if (end instanceof Snoozed) return this.stop({ status: "snoozed", retryAfter: String(end.seconds) });
    const { thrown, ...performed } = end;
    const stored = await this.store.report({ name, count, kind, failures_before: asked.failuresBefore, ...performed });
    if (stored.status === "waiting") this.isWaiting = true;
    else if (stored.status !== "retrying") await this.answer(asked, stored, thrown);
    else this.stop({ status: "failed", error: stepFailure(name, stored.error ?? ""), thrown });
  }

  private mayBegin(kind: StepKind): boolean {
    if (this.halt || this.store.mustYield || this.hungUp.aborted) return false;
    // A sleep or a wait takes no time here, so it need not be left for a further webhook.
    return kind !== "run" || !this.store.isShortOfTime;
  }

  private async answer(asked: Asked, stored: StoredStep, thrown?: unknown): Promise<void> {
    if (stored.kind !== asked.kind) return void this.refuse(kindConflict(asked.name, stored.kind, asked.kind));
    this.unfinished.delete(asked);
    if (stored.status === "failed") {
      this.failures++;
      return asked.reject(new StepError(asked.name, stored.error ?? "", thrown));
    }
    try {
      const value = asked.read(stored.result);
      asked.resolve(value instanceof Promise ? await value : value);
    } catch (error) {
      asked.reject(error);
    }
  }

  /** The first reason to stop stands, unless a later one outranks it. */
  private stop(outcome: Outcome): void {
    if (!this.halt || rankOf(outcome) > rankOf(this.halt)) this.halt = outcome;
  }

  private track(work: Promise<void>): void {
    this.busy++;
    this.changes++;
    void work.then(async () => {
      this.busy--;
      const changes = ++this.changes;
      if (this.busy > 0 || !(this.ending || this.halt || this.isWaiting)) return;
      for (let turn = 0; turn < QUIET_TURNS && changes === this.changes; turn++) await undefined;
      if (changes === this.changes) this.end();
    });
  }

  private end(): void {
    this.isOver = true;
    // A function that has failed for good would only do so again, so a sibling's retries must not keep the run going.
    const isLost = this.ending?.retry === false && this.halt !== YIELD && this.halt?.retry !== false;
    this.finish((isLost ? this.ending : (this.halt ?? this.ending)) ?? { status: "waiting" });
  }
}

function rankOf(halt: Outcome): number {
  if (halt.status === "snoozed") return halt === YIELD ? 0 : 1;
  return halt.retry === false ? 3 : 2;
}

function checkCanBegin({ name, count, group }: Asked, unfinished: Set<Asked>): void {
  if (count > SEQUENCE_LIMITS.steps)
    throw new RangeError("A sequence has at most 1,000 steps. Go on in a new schedule.");
  // Which branch got which count would depend on their timing, and a replay could hand one the other's result.
  if ([...unfinished].some((other) => other.name === name && other.group !== group)) {
    throw new TypeError("A parallel branch is in a step of the same name. Give each branch's steps their own names.");
  }
}

/** `error` comes from the SDK or from Tickless, never from the step's own code. */
function haltAfter(error: unknown, subject: string): Outcome {
  const refusal = error instanceof TicklessApiError ? error : undefined;
  // Tickless will ignore the answer to an attempt that is over.
  if (refusal?.code === "superseded") return YIELD;
  const retry = refusal !== undefined && ![400, 413].includes(refusal.status) && refusal.code !== "wrong_state";
  const message = `${subject}: ${messageOf(error)}`;
  return { status: "failed", error: message, retry, thrown: new Error(message, { cause: error }) };
}
