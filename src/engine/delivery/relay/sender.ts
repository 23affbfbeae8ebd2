// This sender chooses, for each webhook, between a direct connection and the relay. protocol.ts explains the relay.

import { describeError } from "../../log.js";
import { latestStartOf, type Sender, SenderError, type WebhookRequest } from "../sender.js";
import { callRelay, type Pending, type RelayCaller } from "./call.js";
import { AVOID_AFTER_FAILURE_MS, FAST_MS, GROUP_SIZE, SLOW_ANSWERS_FORGIVEN, STALLED_AFTER_MS } from "./tuning.js";

/** The invocations of an isolate share this, so that each need not discover for itself that the relay is failing. */
export interface RelayHealth {
  failedAt: number;
}

export class RelaySender implements Sender {
  /** Requests to fast origins wait here for a direct connection. */
  private fast: Pending[] = [];
  private others: Pending[] = [];
  /** The fast origins, each with the number of slow answers that it has just given in a row. */
  private readonly fastOrigins = new Map<string, number>();
  private directCalls = 0;
  private relayCalls = 0;
  private answeredAt = 0;
  private isGathering = false;
  private cancelStallCheck: (() => void) | null = null;

  constructor(
    private readonly caller: RelayCaller,
    private readonly health: RelayHealth,
  ) {}

  width(): number {
    const { budget } = this.caller.settings;
    // Direct requests that began while the relay was avoided may still hold every connection, leaving none to call it.
    return this.isAvoidingRelay() || this.directCalls >= budget.connections ? budget.connections : budget.width;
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

  private isAvoidingRelay(): boolean {
    return this.caller.clock.now() - this.health.failedAt < AVOID_AFTER_FAILURE_MS;
  }

  /**
   * Dispatches on the next turn of the event loop. A claim's requests arrive one by one as they are signed, and only
   * their total shows whether they need the relay.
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
    const { connections } = this.caller.settings.budget;
    const isAvoidingRelay = this.isAvoidingRelay();
    this.giveBackLate();
    // Without the relay these requests would wait here behind hanging ones, so they go back to the send queue.
    if (isAvoidingRelay && this.directCalls + this.fast.length + this.others.length > connections) {
      for (const { reject } of [...this.fast.splice(0), ...this.others.splice(0)]) reject(relayFailure());
    }
    // Direct requests may hang, so one connection is kept free for calling the relay.
    const maxDirect = isAvoidingRelay ? connections : connections - 1;
    while (this.directCalls + this.relayCalls < connections) {
      const others = this.isGathering ? 0 : this.others.length;
      // One request always goes directly, or the sender would never learn that its origin is fast.
      const fits = isAvoidingRelay || this.directCalls === 0 || this.directCalls + others <= maxDirect;
      if (others > 0 && fits) void this.sendDirectly(this.others.shift() as Pending);
      else if (others > 0) void this.relay(this.others.splice(0, GROUP_SIZE));
      else if (this.fast.length > 0 && this.directCalls < maxDirect)
        void this.sendDirectly(this.fast.shift() as Pending);
      else break;
    }
    this.watchForStall();
  }

  /** A request that started now could outlast its lease. The oldest stand first, so most calls look at only two. */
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

  private async relay(group: Pending[]): Promise<void> {
    const { clock, log } = this.caller;
    this.relayCalls++;
    try {
      await callRelay(this.caller, group);
    } catch (cause) {
      if (!this.isAvoidingRelay()) log({ level: "warn", event: "relay_failed", error: describeError(cause) });
      this.health.failedAt = clock.now();
      for (const { reject } of group) reject(relayFailure());
    }
    this.relayCalls--;
    this.dispatch();
  }
}

function relayFailure(): SenderError {
  return new SenderError("the relay does not work");
}

/** Addresses are stored in normal form and always have a path, so the origin can be cut out without parsing them. */
function originOf(url: string): string {
  return url.slice(0, url.indexOf("/", "https://".length));
}
