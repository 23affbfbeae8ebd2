// This sender chooses, for each webhook, between a direct connection and a sender object. protocol.ts explains those.
import type { Budget } from "../../budget.js";
import type { Clock } from "../../clock.js";
import { describeError, type Log } from "../../log.js";
import { latestStartOf, type Sender, SenderError, type WebhookRequest } from "../sender.js";
import { greet, type Pending, postGroup, readEvents } from "./call.js";
import { type Fleet, Pool, type SenderObject } from "./pool.js";
import {
  AVOID_AFTER_FAILURE_MS,
  FAST_MS,
  GROUP_SIZE,
  PROVEN_FOR_MS,
  SLOW_ANSWERS_FORGIVEN,
  STALLED_AFTER_MS,
} from "./tuning.js";

interface Caller {
  budget: Budget;
  clock: Clock;
  log: Log;
  directFetch: Sender["fetch"];
}

export class OverflowSender implements Sender {
  private readonly pool: Pool;
  /** Requests to fast origins wait here for a direct connection. */
  private fast: Pending[] = [];
  private others: Pending[] = [];
  /** The fast origins, each with the number of slow answers that it has just given in a row. */
  private readonly fastOrigins = new Map<string, number>();
  private directCalls = 0;
  private objectCalls = 0;
  private answeredAt = 0;
  private isGathering = false;
  private cancelStallCheck: (() => void) | null = null;

  constructor(
    private readonly caller: Caller,
    private readonly fleet: Fleet,
  ) {
    this.pool = new Pool(fleet);
  }

  width(): number {
    const { budget } = this.caller;
    // Direct requests that began while objects were avoided may still hold every connection, leaving none to call one.
    return this.isAvoidingObjects() || this.directCalls >= budget.connections ? budget.connections : budget.width;
  }

  fetch(url: string, request: WebhookRequest): Promise<Response> {
    return new Promise((resolve, reject) => {
      const pending = { url, request, resolve, reject };
      const mayWait = this.mayWait(pending);
      (mayWait ? this.fast : this.others).push(pending);
      if (mayWait) this.dispatch();
      else this.gather();
    });
  }

  private mayWait({ url, request }: Pending): boolean {
    return !request.isPaced && this.fastOrigins.has(originOf(url));
  }

  private isAvoidingObjects(): boolean {
    return this.caller.clock.now() - this.fleet.failedAt < AVOID_AFTER_FAILURE_MS;
  }

  /**
   * Dispatches on the next turn of the event loop. A claim's requests arrive one by one as they are signed, and only
   * their total shows whether they need objects.
   */
  private gather(): void {
    if (this.isGathering) return;
    this.isGathering = true;
    this.caller.clock.after(0, () => {
      this.isGathering = false;
      this.dispatch();
    });
  }

  private dispatch(): void {
    const { connections } = this.caller.budget;
    const isAvoidingObjects = this.isAvoidingObjects();
    this.giveBackLate();
    // Without objects these requests would wait here behind hanging ones, so they go back to the send queue.
    if (isAvoidingObjects && this.directCalls + this.fast.length + this.others.length > connections) {
      for (const { reject } of [...this.fast.splice(0), ...this.others.splice(0)]) reject(noObjects());
    }
    // Direct requests may hang, so one connection is kept free for calling objects.
    const maxDirect = isAvoidingObjects ? connections : connections - 1;
    while (this.directCalls + this.objectCalls < connections) {
      const others = this.isGathering ? 0 : this.others.length;
      // One request always goes directly, or the sender would never learn that its origin is fast.
      const fits = isAvoidingObjects || this.directCalls === 0 || this.directCalls + others <= maxDirect;
      if (others > 0 && fits) void this.sendDirectly(this.others.shift() as Pending);
      else if (others > 0) void this.sendGroup(this.others.splice(0, GROUP_SIZE));
      else if (this.fast.length > 0 && this.directCalls < maxDirect)
        void this.sendDirectly(this.fast.shift() as Pending);
      else break;
    }
    this.watchForStall();
  }

  /**
   * Returns to the send queue the requests that could outlast their lease if they started now. Each queue has its
   * oldest request first, so the check stops at the first one that still has time.
   */
  private giveBackLate(): void {
    const now = this.caller.clock.now();
    for (const queue of [this.fast, this.others]) {
      while (queue[0] && now > latestStartOf(queue[0].request)) {
        queue.shift()?.reject(new SenderError("no connection was free in time"));
      }
    }
  }

  private watchForStall(): void {
    const { clock } = this.caller;
    if (this.fast.length === 0) {
      this.cancelStallCheck?.();
      this.cancelStallCheck = null;
      return;
    }
    const since = clock.now();
    const check = (): void => {
      this.cancelStallCheck = null;
      if (this.answeredAt <= since) {
        this.fastOrigins.clear();
        this.sortQueues();
      }
      this.dispatch();
    };
    // The wait has two halves. If a long computation delays the first timer, the answers that it also delayed can
    // arrive during the second, and are not mistaken for a stall.
    this.cancelStallCheck ??= clock.after(STALLED_AFTER_MS / 2, () => {
      this.cancelStallCheck = clock.after(STALLED_AFTER_MS / 2, check);
    });
  }

  private async sendDirectly({ url, request, resolve, reject }: Pending): Promise<void> {
    const { clock, directFetch } = this.caller;
    const began = clock.now();
    this.directCalls++;
    request.onStart?.();
    await directFetch(url, request).then(resolve, reject);
    this.directCalls--;
    this.answeredAt = clock.now();
    this.learn(originOf(url), this.answeredAt - began < FAST_MS);
    this.dispatch();
  }

  private learn(origin: string, wasFast: boolean): void {
    const slowAnswers = this.fastOrigins.get(origin);
    if (wasFast) this.fastOrigins.set(origin, 0);
    else if (slowAnswers !== undefined && slowAnswers < SLOW_ANSWERS_FORGIVEN)
      this.fastOrigins.set(origin, slowAnswers + 1);
    else this.fastOrigins.delete(origin);
    if (this.fastOrigins.has(origin) !== (slowAnswers !== undefined)) this.sortQueues();
  }

  private sortQueues(): void {
    const all = [...this.fast, ...this.others];
    this.fast = all.filter((pending) => this.mayWait(pending));
    this.others = all.filter((pending) => !this.mayWait(pending));
  }

  private async sendGroup(requests: Pending[]): Promise<void> {
    const { clock } = this.caller;
    const object = this.pool.take(requests.length);
    const group = requests.map((pending) => onceSettled(pending, () => this.pool.freeConnection(object)));
    this.objectCalls++;
    // A failed call costs each of its requests an attempt. So unless objects have just worked, an empty call goes
    // first.
    if (clock.now() < this.fleet.provenUntil || (await this.prove(object))) {
      const fail = (cause: unknown): void => this.failInDoubt(object, group, cause);
      await postGroup(clock, this.fleet.namespace, object.id, group).then((events) => {
        this.fleet.provenUntil = clock.now() + PROVEN_FOR_MS;
        for (const { request } of group) request.onStart?.();
        readEvents(clock, events, group).catch(fail);
      }, fail);
    } else for (const { reject } of group) reject(noObjects());
    this.objectCalls--;
    this.dispatch();
  }

  private async prove(object: SenderObject): Promise<boolean> {
    const { clock, log } = this.caller;
    try {
      await greet(clock, this.fleet.namespace, object.id);
      return true;
    } catch (cause) {
      if (!this.isAvoidingObjects()) log({ level: "warn", event: "senders_unavailable", error: describeError(cause) });
      this.fleet.failedAt = clock.now();
      this.pool.discard(object);
      return false;
    }
  }

  /** Each request without an answer may have been sent, so it fails as an attempt, and its schedule's retries apply. */
  private failInDoubt(object: SenderObject, group: Pending[], cause: unknown): void {
    this.caller.log({ level: "warn", event: "sender_failed", error: describeError(cause) });
    this.fleet.provenUntil = 0;
    this.pool.discard(object);
    const error = new Error("its sender object failed, and the request may have arrived", { cause });
    for (const { reject } of group) reject(error);
  }
}

/** Wraps a request so that `callback` is called once, when the request first gets an answer or an error. */
function onceSettled(pending: Pending, callback: () => void): Pending {
  const watched = { ...pending };
  new Promise<Response>((resolve, reject) => Object.assign(watched, { resolve, reject }))
    .finally(callback)
    .then(pending.resolve, pending.reject);
  return watched;
}

function noObjects(): SenderError {
  return new SenderError("sender objects cannot be reached");
}

/** Addresses are stored in normal form and always have a path, so the origin can be cut out without parsing them. */
function originOf(url: string): string {
  return url.slice(0, url.indexOf("/", "https://".length));
}
