import type { Content } from "../contract/webhook.js";

export const DEFAULT_POLICY = {
  priority: 0,
  max_retries: null,
  retry_delay_secs: 10,
  overlap: "allow",
  catch_up: "latest",
  expires_after_secs: null,
  jitter_secs: 0,
  max_runs: null,
} as const;

/** The default of `max_retries` before release 3. Automatic retries are stored as this, for release 2 to read. */
export const FORMER_MAX_RETRIES = 3;

/** The settings that are stored as they are given, each in the column of its name. */
export const DEFAULT_PLAIN_SETTINGS = { label: null, tags: [] as string[], ...DEFAULT_POLICY };

export const EMPTY_CONTENT: Content = {
  params: {},
  task_text: null,
  target_node_id: null,
  initial_state: null,
  request_context: null,
  metadata: null,
};

export const DEFAULT_WORKFLOW = {
  description: null,
  method: "POST",
  body: "envelope",
  timeout_secs: 30,
  execution_timeout_secs: 3600,
  max_concurrency: null,
  batch: null,
} as const;

/** For each field that has a default: what is given, or else the current value. Null restores the default. */
export function overlay<T extends object>(
  defaults: T,
  current: T | undefined,
  given: { [K in keyof T]?: T[K] | null },
): T {
  const entries = (Object.keys(defaults) as (keyof T)[]).map((field) => {
    return [field, given[field] === undefined ? (current ?? defaults)[field] : (given[field] ?? defaults[field])];
  });
  return Object.fromEntries(entries) as T;
}
