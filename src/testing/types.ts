import type { ScheduleFired } from "../contract/webhook.js";
import type { LogEntry } from "../engine/log.js";
import type { TicklessClient } from "../sdk/client-types.js";

/** Such as "90s" or "30d", or milliseconds. */
export type Duration = string | number;
/** An ISO 8601 time with an offset, a Date, or milliseconds since the Unix epoch. */
export type Instant = string | number | Date;

/** What `serve` returns. */
export interface TestApp {
  fetch(request: Request, env?: unknown, context?: unknown): Promise<Response>;
  sync(options?: { url?: string }): Promise<unknown>;
}

export interface TestSchedulerOptions {
  /** Where the clock starts. By default, the present second. */
  now?: Instant;
  /** Each is synced at the start, and receives its workflows' webhooks. */
  apps?: TestApp[];
  /** What the apps get as their `env`, as a Worker gets its bindings. */
  bindings?: object;
  /** Answers webhooks to any other address. By default they get 200. */
  fetch?(request: Request): Response | Promise<Response>;
  /**
   * The PostgreSQL that the app's tests use, if the app sets timers in its own transactions. The scheduler then lives in
   * that database, and replaces the one that an earlier test left there.
   */
  databaseUrl?: string;
  /** Settings of the scheduler, such as TICKLESS_DEFAULT_TIMEZONE. The process's variables are not read. */
  env?: Record<string, string>;
}

export interface SentWebhook {
  at: Date;
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string;
}

export interface TestScheduler {
  /** Has the root key. */
  client: TicklessClient;
  /** The `data` of each `schedule.fired` webhook and each item of a batch, in order. A retry is one more. */
  deliveries: ScheduleFired["data"][];
  /** Every webhook as it was sent, also alerts and those with no envelope. */
  requests: SentWebhook[];
  logs: LogEntry[];
  now(): Date;
  /** Moves the clock on, and resolves once all that was due up to and including then has happened. */
  advance(duration: Duration): Promise<void>;
  advanceTo(instant: Instant): Promise<void>;
  /** For a mock that takes time: it lets the clock move while a run waits. */
  sleep(duration: Duration): Promise<void>;
  /** Calls the scheduler's REST API, by a path or a whole address such as a `callback_url`. */
  fetch(url: string, init?: RequestInit): Promise<Response>;
  close(): Promise<void>;
}
