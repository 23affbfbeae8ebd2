// The public types of `tickless`. This file imports nothing, so that no internal type reaches a user's compiler.

/** One line of the log. It holds ids and counts, never a secret, a payload or a consumer's answer. */
export interface LogEntry {
  level: "info" | "warn" | "error";
  event: string;
  [detail: string]: unknown;
}

export interface TicklessOptions {
  /** The settings, by the names of their variables. By default `process.env` on Node, and the bindings on Workers. */
  env?: object;
  /** Takes each line of the log. By default it goes to the console as JSON. */
  log?: (entry: LogEntry) => void;
}

/** Both functions may be passed on without their object. Only Workers read `bindings` and `context`. */
export interface Tickless {
  /**
   * Answers any request under `TICKLESS_URL`: the API, the dashboard, wakes, callbacks and the cron route.
   * It never throws. A wrong setting gives a problem that names the variable.
   */
  fetch(request: Request, bindings?: unknown, context?: unknown): Promise<Response>;
  /** Runs one tick. Call it every `TICKLESS_TICK_INTERVAL_SECS`, unless something requests `/engine/tick` instead. */
  tick(bindings?: unknown): Promise<void>;
}
