// Chooses, for each webhook, between a connection of this invocation and the relay. See protocol.ts.

import { describeError } from "../../log.js";
import { type Sender, SenderError, type WebhookRequest } from "../sender.js";
import { callRelay, type Pending, type RelayCaller } from "./call.js";
import { GROUP_SIZE } from "./protocol.js";

/** An origin that answers this soon gets more through a few direct connections, at half the relay's CPU time. */
const PROMPT_MS = 20;
/** One pause of the event loop makes every request in flight look slow. */
const SLOW_ANSWERS_FORGIVEN = 8;
const STALLED_AFTER_MS = 150;
const REST_AFTER_FAILURE_MS = 60_000;

/** Shared by an isolate's invocations, so that each need not find out anew. */
export interface RelayHealth {
  failedAt: number;
}

export class RelaySender implements Sender {
  /** Requests to origins that have answered promptly, which wait for a direct connection. */
  private prompt: Pending[] = [];
  private others: Pending[] = [];
  /** The prompt origins, each with its slow answers in a row. */
  private readonly promptOrigins = new Map<string, number>();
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
    // Requests made during a rest may still hold every connection after it.
    return this.isResting() || this.directCalls >= budget.connections ? budget.connections : budget.width;
  }

  fetch(url: string, request: WebhookRequest): Promise<Response> {
    return new Promise((resolve, reject) => {
      const pending = { url, request, resolve, reject };
      const mayWait = this.mayWait(pending);
      (mayWait ? this.prompt : this.others).push(pending);
      if (mayWait) this.dispatch();
      else this.gather();
    });
  }

  private mayWait({ url, request }: Pending): boolean {
    return !request.isPaced && this.promptOrigins.has(originOf(url));
  }

  private isResting(): boolean {
    return this.caller.clock.now() - this.health.failedAt < REST_AFTER_FAILURE_MS;
  }

  /** A batch's requests are signed one by one, and only together show whether they need the relay. */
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
    const isResting = this.isResting();
    // Their timeouts are running, and the drain can keep them without one.
    if (isResting && this.directCalls + this.prompt.length + this.others.length > connections) {
      for (const { reject } of [...this.prompt.splice(0), ...this.others.splice(0)]) reject(relayFailure());
    }
    // Direct requests may hang, so they leave one connection to the relay.
    const maxDirect = isResting ? connections : connections - 1;
    while (this.directCalls + this.relayCalls < connections) {
      const others = this.isGathering ? 0 : this.others.length;
      // One goes directly in any case, to learn whether its origin is prompt.
      const fits = isResting || this.directCalls === 0 || this.directCalls + others <= maxDirect;
      if (others > 0 && fits) void this.sendDirectly(this.others.shift() as Pending);
      else if (others > 0) void this.relay(this.others.splice(0, GROUP_SIZE));
      else if (this.prompt.length > 0 && this.directCalls < maxDirect)
        void this.sendDirectly(this.prompt.shift() as Pending);
      else break;
    }
    this.watchForStall();
  }

  private watchForStall(): void {
    const { clock } = this.caller;
    if (this.prompt.length === 0) {
      this.cancelStallCheck?.();
      this.cancelStallCheck = null;
      return;
    }
    const since = clock.now();
    const check = (): void => {
      this.cancelStallCheck = null;
      if (this.answeredAt <= since) {
        this.promptOrigins.clear();
        this.sortQueues();
      }
      this.dispatch();
    };
    // In two halves, so that answers can come in after a long computation has held up the first.
    this.cancelStallCheck ??= clock.after(STALLED_AFTER_MS / 2, () => {
      this.cancelStallCheck = clock.after(STALLED_AFTER_MS / 2, check);
    });
  }

  private async sendDirectly({ url, request, resolve, reject }: Pending): Promise<void> {
    const { clock, directFetch } = this.caller;
    const began = clock.now();
    this.directCalls++;
    await directFetch(url, request).then(resolve, reject);
    this.directCalls--;
    this.answeredAt = clock.now();
    this.learn(originOf(url), this.answeredAt - began < PROMPT_MS);
    this.dispatch();
  }

  private learn(origin: string, wasPrompt: boolean): void {
    const slowAnswers = this.promptOrigins.get(origin);
    if (wasPrompt) this.promptOrigins.set(origin, 0);
    else if (slowAnswers !== undefined && slowAnswers < SLOW_ANSWERS_FORGIVEN)
      this.promptOrigins.set(origin, slowAnswers + 1);
    else this.promptOrigins.delete(origin);
    if (this.promptOrigins.has(origin) !== (slowAnswers !== undefined)) this.sortQueues();
  }

  private sortQueues(): void {
    const all = [...this.prompt, ...this.others];
    this.prompt = all.filter((pending) => this.mayWait(pending));
    this.others = all.filter((pending) => !this.mayWait(pending));
  }

  private async relay(group: Pending[]): Promise<void> {
    const { clock, log } = this.caller;
    this.relayCalls++;
    try {
      // One whose timeout ended while it waited here is on record as failed.
      await callRelay(
        this.caller,
        group.filter(({ request }) => !request.signal?.aborted),
      );
    } catch (cause) {
      if (!this.isResting()) log({ level: "warn", event: "relay_failed", error: describeError(cause) });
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

/** Addresses are stored in normal form, with a path. */
function originOf(url: string): string {
  return url.slice(0, url.indexOf("/", "https://".length));
}
