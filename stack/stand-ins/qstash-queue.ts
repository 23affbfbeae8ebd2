import { createHash, createHmac } from "node:crypto";
import { type Clock, withTimeout } from "../../src/engine/clock.js";
import { backoffMs, DAY_MS, type Message } from "./qstash-message.js";

export interface QueueOptions {
  clock: Clock;
  fetch: typeof fetch;
  signingKey: string;
  signatureTime(): number;
  parallelism: number;
  onRetry(): void;
}

export interface QueuedMessage extends Message {
  messageId: string;
  createdAt: number;
  retried: number;
  /** Stops the timer or the request that the message is waiting on. */
  stop?: () => void;
}

/** Calls back once the clock has reached `instant`: a system timer alone can be early, and overflows after 24 days. */
export function callAt(clock: Clock, instant: number, callback: () => void): () => void {
  const arm = (): (() => void) =>
    clock.after(Math.min(Math.max(instant - clock.now(), 0), DAY_MS), () => {
      if (clock.now() >= instant) callback();
      else cancel = arm();
    });
  let cancel = arm();
  return () => cancel();
}

/** Holds accepted messages and delivers them: signed, a limited number at once, with retries. */
export class MessageQueue {
  readonly #options: QueueOptions;
  readonly #messages = new Map<string, QueuedMessage>();
  readonly #due = new Set<QueuedMessage>();
  #inFlight = 0;
  #accepted = 0;

  constructor(options: QueueOptions) {
    this.#options = options;
  }

  add(message: Message): string {
    const messageId = `msg_${++this.#accepted}`;
    const queued = { ...message, messageId, createdAt: this.#options.clock.now(), retried: 0 };
    this.#messages.set(messageId, queued);
    this.#holdUntil(message.notBefore, queued);
    return messageId;
  }

  get(messageId: string): QueuedMessage | undefined {
    return this.#messages.get(messageId);
  }

  get inFlight(): number {
    return this.#inFlight;
  }

  ids(): string[] {
    return [...this.#messages.keys()];
  }

  cancel(messageId: string): boolean {
    const message = this.#messages.get(messageId);
    if (!message) return false;
    message.stop?.();
    this.#due.delete(message);
    return this.#messages.delete(messageId);
  }

  #holdUntil(instant: number, message: QueuedMessage): void {
    message.stop = callAt(this.#options.clock, instant, () => {
      this.#due.add(message);
      this.#dispatch();
    });
  }

  #dispatch(): void {
    for (const message of this.#due) {
      if (this.#inFlight >= this.#options.parallelism) return;
      this.#due.delete(message);
      this.#inFlight++;
      void this.#attempt(message).finally(() => {
        this.#inFlight--;
        this.#dispatch();
      });
    }
  }

  async #attempt(message: QueuedMessage): Promise<void> {
    const { clock, onRetry } = this.#options;
    if (message.retried > 0) onRetry();
    const response = await withTimeout(clock, message.timeoutMs, (signal) => this.#send(message, signal)).catch(
      () => undefined,
    );
    if (!this.#messages.has(message.messageId)) return;
    const refused = response?.status === 489 && response.headers.get("upstash-nonretryable-error") === "true";
    if (response?.ok || refused || message.retried >= message.maxRetries) {
      this.#messages.delete(message.messageId);
      return;
    }
    const waitMs = retryAfterMs(response, clock.now()) ?? backoffMs(message, message.retried);
    message.retried++;
    this.#holdUntil(clock.now() + Math.min(waitMs, DAY_MS), message);
  }

  async #send(message: QueuedMessage, timeout: AbortSignal): Promise<Response> {
    const { fetch, signingKey, signatureTime } = this.#options;
    const controller = new AbortController();
    message.stop = () => controller.abort();
    timeout.addEventListener("abort", message.stop);
    const response = await fetch(message.url, {
      method: message.method,
      headers: {
        ...message.headers,
        "user-agent": "Upstash-QStash",
        "upstash-message-id": message.messageId,
        "upstash-retried": String(message.retried),
        "upstash-signature": sign(message, signingKey, signatureTime()),
        ...(message.scheduleId && { "upstash-schedule-id": message.scheduleId }),
      },
      body: message.body || undefined,
      redirect: "manual",
      signal: controller.signal,
    });
    await response.arrayBuffer();
    return response;
  }
}

function retryAfterMs(response: Response | undefined, now: number): number | undefined {
  const text = response?.headers.get("retry-after") ?? "";
  const waitMs = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - now;
  return Number.isNaN(waitMs) ? undefined : waitMs;
}

function sign({ url, body, messageId, retried }: QueuedMessage, key: string, now: number): string {
  const issuedAt = Math.floor(now / 1000);
  const claims = {
    iss: "Upstash",
    sub: url,
    iat: issuedAt,
    nbf: issuedAt,
    exp: issuedAt + 300,
    jti: `jwt_${messageId}_${retried}`,
    // QStash pads the hash, so a verifier must not compare it as it stands.
    body: `${createHash("sha256").update(body).digest("base64url")}=`,
  };
  const signed = [{ alg: "HS256", typ: "JWT" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${createHmac("sha256", key).update(signed).digest("base64url")}`;
}
