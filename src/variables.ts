/** Every variable that a deployment reads. `settings.ts` can read no other, and the manual's tables are made from these. */

export interface Variable {
  /** What its value is, in words that can follow "It is". Errors use them too. */
  is: string;
  /** Further sentences, for the manual. */
  more?: string;
  /** The value that applies when it is unset, or words that say how that value is found. */
  default?: number | string;
  /** The least and the greatest whole number that it takes. */
  range?: [number, number];
}

const IN_CONSOLE = "shown in the Upstash console";

const required = {
  TICKLESS_URL: {
    is: "the public address of this deployment, such as https://cron.example.com",
    more: "Include the mount path if there is one. QStash and callbacks call this address, so it must not redirect.",
  },
  TICKLESS_API_KEY: { is: "the root key", more: "It may do everything, and has 32 or more characters." },
  TICKLESS_SECRET: {
    is: "the master secret",
    more: "It encrypts the secrets of workflows, and signs tokens. It has 32 or more characters, and no comma.",
  },
  DATABASE_URL: {
    is: "the database's connection string, postgresql://user:password@host/database",
    more: "A Worker takes only Neon's, and reaches any other Postgres through the binding HYPERDRIVE.",
  },
} satisfies Record<string, Variable>;

const upstash = {
  UPSTASH_REDIS_REST_URL: { is: `the REST address of the Redis database, ${IN_CONSOLE}` },
  UPSTASH_REDIS_REST_TOKEN: {
    is: `the REST token of the Redis database, ${IN_CONSOLE}`,
    more: "The read-only one will not do.",
  },
  KV_REST_API_URL: {
    is: `the REST address of the Redis database, ${IN_CONSOLE}`,
    more: "Vercel's Upstash integration sets this pair, which serves in place of the pair above.",
  },
  KV_REST_API_TOKEN: { is: `the REST token of the Redis database, ${IN_CONSOLE}` },
  QSTASH_URL: { is: `the address of your QStash region, ${IN_CONSOLE}`, more: "Take all four from one region." },
  QSTASH_TOKEN: { is: `QStash's token, ${IN_CONSOLE}` },
  QSTASH_CURRENT_SIGNING_KEY: { is: `QStash's current signing key, ${IN_CONSOLE}` },
  QSTASH_NEXT_SIGNING_KEY: { is: `QStash's next signing key, ${IN_CONSOLE}` },
} satisfies Record<string, Variable>;

const behaviour = {
  TICKLESS_DEFAULT_TIMEZONE: {
    is: "the IANA zone for schedules that give none",
    more: "Without it, a schedule that reads a wall clock must give one.",
  },
  TICKLESS_RETENTION_DAYS: {
    is: "the age at which finished executions, finished schedules and events are deleted",
    default: 30,
    range: [1, 36_500],
  },
  TICKLESS_ALERT_WORKFLOW: { is: "the id of the workflow that is told when runs fail, are missed or are skipped" },
  TICKLESS_METRICS_TOKEN: { is: "the bearer token of /metrics", more: "Without it, that route is off." },
  TICKLESS_ALLOWED_PRIVATE_HOSTS: {
    is: "a list of the hosts that webhooks may reach although they are private, or over plain http",
    more: "Give whole names or addresses, separated by commas.",
  },
  TICKLESS_SECRET_PREVIOUS: { is: "a list of earlier values of TICKLESS_SECRET, separated by commas" },
} satisfies Record<string, Variable>;

const host = {
  TICKLESS_PLAN: {
    is: "the plan that you have at your host, free or paid",
    more: "It sets the capacity.",
    default: "paid",
  },
  TICKLESS_MAX_IN_FLIGHT: {
    is: "the most requests that a workflow has open at once, unless it sets a concurrency of its own",
    default: 1000,
    range: [1, 100_000],
  },
  TICKLESS_MAX_DRAINS: {
    is: "the most invocations that share a backlog",
    more: "Keep it below what QStash delivers at once, which is 10 on its free plan and 100 on the paid one.",
    default: "6 on a free plan, 70 on Cloudflare, 16 on Vercel, and 1,000 on a server",
    range: [1, 1000],
  },
  TICKLESS_LOCATION: { is: "the place where the alarm's objects run, such as enam or weur", default: "Neon's region" },
  CRON_SECRET: { is: "the bearer token of /engine/tick", more: "Vercel's cron needs it, and Cloudflare's does not." },
  VERCEL_AUTOMATION_BYPASS_SECRET: {
    is: "the secret of Protection Bypass for Automation",
    more: "Vercel sets it. It lets wakes pass deployment protection.",
  },
} satisfies Record<string, Variable>;

const server = {
  PORT: { is: "the port to listen on", default: 8787, range: [0, 65_535] },
  HOST: { is: "the address to listen at", default: "0.0.0.0" },
  TICKLESS_STOP_TIMEOUT_SECS: { is: "how long a stop waits for consumers to answer", default: 25, range: [0, 3600] },
} satisfies Record<string, Variable>;

const timing = {
  TICKLESS_TICK_INTERVAL_SECS: {
    is: "how often the cron trigger fires",
    more: "This only tells Tickless, and does not change the trigger.",
    default: 60,
    range: [1, 3600],
  },
  TICKLESS_HOT_WINDOW_SECS: {
    is: "how far past the next tick wakes are arranged",
    more: "A tick may be this late without delaying any run.",
    default: 60,
    range: [0, 3600],
  },
  TICKLESS_WARM_WINDOW_SECS: {
    is: "how far ahead Redis lists what is due",
    more: "It must be at least a tick plus the hot window, since a tick arranges wakes that far ahead.",
    default: "300, or that sum if it is more",
    range: [1, 86_400],
  },
  TICKLESS_IDLE_SWEEP_SECS: {
    is: "the longest time without reading Postgres",
    more: "It is also the worst delay if Redis and QStash both fail one write. It must be at least the warm window.",
    default: "3600, or the warm window if that is more",
    range: [1, 86_400],
  },
  TICKLESS_WAKE_LEAD_SECS: {
    is: "how early a wake is called, to start the function and rouse Neon",
    more: "Raise it if the first run after a quiet spell is late.",
    default: 2,
    range: [0, 10],
  },
  TICKLESS_STALE_THRESHOLD_SECS: {
    is: "the lateness past which an occurrence is overdue, so that catch_up applies",
    default: "two ticks",
    range: [1, 31_536_000],
  },
  TICKLESS_NODE_STALE_THRESHOLD_SECS: {
    is: "how long after the last tick /health begins to fail",
    default: "three ticks",
    range: [1, 86_400],
  },
} satisfies Record<string, Variable>;

export const VARIABLE_GROUPS = { required, upstash, behaviour, host, server, timing };

export const VARIABLES = { ...required, ...upstash, ...behaviour, ...host, ...server, ...timing };

export type VariableName = keyof typeof VARIABLES;

/** The names of the variables whose entries have this shape. */
export type VariableWith<Shape> = {
  [Name in VariableName]: (typeof VARIABLES)[Name] extends Shape ? Name : never;
}[VariableName];
