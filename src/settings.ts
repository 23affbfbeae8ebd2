import { resolveZone } from "./calendar/syntax.js";
import { TicklessError } from "./contract/errors.js";
import type { WakeupsName } from "./contract/vocabulary.js";
import { bareHost, parseWebUrl } from "./core/destination.js";
import { parseUrl } from "./core/url.js";
import { BUDGETS, type Host } from "./engine/budget.js";
import { CLOCK_CLASS, type ObjectClass, type ObjectNamespace, SENDER_CLASS } from "./engine/durable-objects.js";
import type { ClockSettings, Settings, UpstashSettings } from "./engine/settings.js";
import { LOCATIONS, locationOf } from "./engine/wakeups/alarm/location.js";
import { isLoopback, isNeon } from "./store/drivers/address.js";
import type { Hyperdrive } from "./store/drivers/hyperdrive.js";
import { VARIABLE_GROUPS, VARIABLES, type VariableName, type VariableWith } from "./variables.js";

/** `process.env`, or a Worker's bindings. */
export type Environment = Record<string, unknown>;

export const BYPASS_HEADER = "x-vercel-protection-bypass";

export const UPSTASH_VARIABLES: readonly string[] = Object.keys(VARIABLE_GROUPS.upstash);

const MIN_SECRET_LENGTH = 32;
// QStash delivers 10 messages at once on its free plan and 100 on the paid one, and some must stay free for new slots.
const FREE_DRAINS = 6;
// Vercel may run every drain in one instance, which has 1,024 file descriptors.
// A timer's drains occupy nothing scarce, so only the ceiling on requests in flight should hold them back.
const PAID_DRAINS: Record<Host, number> = { cloudflare: 70, vercel: 16, node: 1000 };

/** Reads variables and gathers what is wrong with them, so that one start reports it all. Values are never quoted. */
class Reader {
  readonly faults: string[] = [];

  constructor(private readonly env: Environment) {}

  check(holds: unknown, name: string, fault: string): void {
    if (!holds && !this.faults.some((known) => known.startsWith(`${name} `))) this.faults.push(`${name} ${fault}`);
  }

  /** Consoles show values in quotes, and people paste them that way. */
  optional(name: VariableName): string | undefined {
    const text = String(this.env[name] ?? "").trim();
    return text.replace(/^(["'])(.*)\1$/, "$2") || undefined;
  }

  required(name: VariableName, what: string = VARIABLES[name].is): string {
    const value = this.optional(name);
    this.check(value, name, `is not set. It is ${what}.`);
    return value ?? "";
  }

  list(name: VariableName): string[] {
    return (this.optional(name) ?? "").split(/\s*,\s*/).filter(Boolean);
  }

  secret(name: VariableName): string {
    const advice = `${MIN_SECRET_LENGTH} or more characters, such as the output of: openssl rand -hex 32`;
    const value = this.required(name, `${VARIABLES[name].is}, of ${advice}`);
    this.check(value.length >= MIN_SECRET_LENGTH, name, `is too short. Use ${advice}.`);
    return value;
  }

  /** It travels in a header, where a broken paste would only fail each call, naming nothing. */
  token(name: VariableName): string {
    const what = VARIABLES[name].is;
    const value = this.required(name);
    this.check(/^[!-~]*$/.test(value), name, `holds a space, a line break or a symbol outside ASCII. It is ${what}.`);
    return value;
  }

  address(name: VariableName): string {
    const what = VARIABLES[name].is;
    const url = parseWebUrl(this.required(name));
    this.check(url && url.href === url.origin + url.pathname, name, `is not a plain https:// address. It is ${what}.`);
    return url?.href.replace(/\/+$/, "") ?? "";
  }

  integer(name: VariableWith<{ range: unknown; default: number }>): number {
    return this.integerOr(name, VARIABLES[name].default);
  }

  /** For a variable whose default depends on other settings. */
  integerOr(name: VariableWith<{ range: unknown }>, fallback: number): number {
    const [min, max] = VARIABLES[name].range;
    const text = this.optional(name) ?? String(fallback);
    const isValid = /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max;
    this.check(isValid, name, `must be a whole number from ${min} to ${max}.`);
    return isValid ? Number(text) : fallback;
  }

  objects({ binding, className }: ObjectClass): ObjectNamespace | undefined {
    const value = this.env[binding] as Partial<ObjectNamespace> | undefined;
    const fault = `is not a Durable Object binding. Declare it under \`durable_objects\` in the wrangler configuration, with the class ${className}.`;
    this.check(value === undefined || typeof value?.newUniqueId === "function", binding, fault);
    return value as ObjectNamespace | undefined;
  }

  zone(name: VariableName): string | undefined {
    const text = this.optional(name);
    try {
      return text && resolveZone(text, name);
    } catch (error) {
      this.check(false, name, `is wrong: ${(error as TicklessError).reason}`);
      return undefined;
    }
  }
}

/**
 * The only reading of the environment. Throws an error that names every wrong variable. `offered` is the arrangement that
 * the host has for a deployment without Upstash.
 */
export function readSettings(env: Environment, host: Host, offered?: WakeupsName): Settings {
  return checked(env, (read) => settingsOf(read, env, host, offered));
}

export interface ServerSettings extends Settings {
  listenHost: string;
  port: number;
  /** How long a stop waits for consumers to answer. */
  stopTimeoutSecs: number;
}

/** For `tickless start`. */
export function readServerSettings(env: Environment): ServerSettings {
  return checked(env, (read) => ({
    ...settingsOf(read, env, "node", "timer"),
    listenHost: read.optional("HOST") ?? VARIABLES.HOST.default,
    port: read.integer("PORT"),
    stopTimeoutSecs: read.integer("TICKLESS_STOP_TIMEOUT_SECS"),
  }));
}

function checked<T>(env: Environment, readAll: (read: Reader) => T): T {
  const read = new Reader(env);
  const values = readAll(read);
  if (read.faults.length > 0) throw new TicklessError("misconfigured", read.faults.join("\n"));
  return values;
}

function settingsOf(read: Reader, env: Environment, host: Host, offered: WakeupsName | undefined): Settings {
  const plan = read.optional("TICKLESS_PLAN")?.toLowerCase() ?? VARIABLES.TICKLESS_PLAN.default;
  read.check(plan === "free" || plan === "paid", "TICKLESS_PLAN", "must be free or paid.");
  const settings: Omit<Settings, "clockObjects"> = {
    url: read.address("TICKLESS_URL"),
    apiKey: read.secret("TICKLESS_API_KEY"),
    secret: read.secret("TICKLESS_SECRET"),
    previousSecrets: read.list("TICKLESS_SECRET_PREVIOUS"),
    cronSecret: read.optional("CRON_SECRET"),
    metricsToken: read.optional("TICKLESS_METRICS_TOKEN"),
    bypassHeaders: bypassHeaders(read),
    ...(host === "cloudflare" ? readWorkersDatabase(read, env.HYPERDRIVE) : { databaseUrl: databaseUrl(read) }),
    ...readWakeups(read, host, offered),
    ...readTimes(read),
    host,
    budget: BUDGETS[host][plan === "free" ? "free" : "paid"],
    senders: host === "cloudflare" ? read.objects(SENDER_CLASS) : undefined,
    maxInFlight: read.integer("TICKLESS_MAX_IN_FLIGHT"),
    maxDrains: read.integerOr(
      "TICKLESS_MAX_DRAINS",
      plan === "free" && host !== "node" ? FREE_DRAINS : PAID_DRAINS[host],
    ),
    defaultTimezone: read.zone("TICKLESS_DEFAULT_TIMEZONE"),
    retentionDays: read.integer("TICKLESS_RETENTION_DAYS"),
    alertWorkflow: read.optional("TICKLESS_ALERT_WORKFLOW"),
    allowedPrivateHosts: read.list("TICKLESS_ALLOWED_PRIVATE_HOSTS").map(bareHost),
  };
  read.check(
    !settings.secret.includes(","),
    "TICKLESS_SECRET",
    "must not hold a comma, which separates earlier secrets.",
  );
  read.check(
    settings.previousSecrets.every((secret) => secret.length >= MIN_SECRET_LENGTH),
    "TICKLESS_SECRET_PREVIOUS",
    "must list earlier values of TICKLESS_SECRET, separated by commas.",
  );
  read.check(
    settings.allowedPrivateHosts.every((name) => !/[/*\s]|^[^:]*:\d+$/.test(name)),
    "TICKLESS_ALLOWED_PRIVATE_HOSTS",
    "must list whole host names or addresses, separated by commas, with no scheme or port.",
  );
  return { ...settings, clockObjects: host === "cloudflare" ? readClock(read, settings) : undefined };
}

/** The names of the variables and bindings that a Worker reads. */
export function workerSettingNames(): Set<string> {
  const names = new Set(UPSTASH_VARIABLES);
  const env = new Proxy({}, { get: (_env, name) => void names.add(String(name)) });
  settingsOf(new Reader(env), env, "cloudflare", "alarm");
  return names;
}

/** For `migrate`, which needs nothing else. */
export function readDatabaseUrl(env: Environment): string {
  return checked(env, databaseUrl);
}

/** For commands that call a deployment, which may be behind Vercel's deployment protection. */
export function readBypassHeaders(env: Environment): Record<string, string> {
  return bypassHeaders(new Reader(env));
}

function bypassHeaders(read: Reader): Record<string, string> {
  const name = "VERCEL_AUTOMATION_BYPASS_SECRET";
  const secret = read.optional(name);
  return secret ? { [BYPASS_HEADER]: read.token(name) } : {};
}

const ENCODE_PASSWORD = "In the password, write # as %23, / as %2F and ? as %3F.";

function databaseUrl(read: Reader, what: string = VARIABLES.DATABASE_URL.is): string {
  const url = read.required("DATABASE_URL", what);
  const isValid = /^postgres(ql)?:\/\/[^@]+@[^/]+\/[^?]/.test(url) && parseUrl(url);
  read.check(isValid, "DATABASE_URL", `is not a connection string. It is ${what}. ${ENCODE_PASSWORD}`);
  return url;
}

/** A Neon address comes before the binding, which an app that mounts Tickless may have for a database of its own. */
function readWorkersDatabase(read: Reader, binding: unknown): Pick<Settings, "databaseUrl" | "hyperdrive"> {
  const address = parseUrl(read.optional("DATABASE_URL") ?? "");
  const isOnNeon = address && isNeon(address.href);
  if (binding === undefined || isOnNeon) {
    const otherwise = "For any other Postgres, bind a Hyperdrive configuration as HYPERDRIVE";
    const url = databaseUrl(read, `Neon's connection string, postgresql://user:password@host/database. ${otherwise}`);
    const isReachable = isOnNeon || isLoopback(address?.hostname ?? "");
    read.check(isReachable, "DATABASE_URL", `is not a Neon address, which a Worker needs. ${otherwise}.`);
    return { databaseUrl: url };
  }
  const hyperdrive = binding as Hyperdrive | null;
  if (typeof hyperdrive?.connect === "function") {
    // The binding's own host name differs from one instance to the next.
    return { databaseUrl: `postgres://hyperdrive/${hyperdrive.database}`, hyperdrive };
  }
  read.check(
    false,
    "HYPERDRIVE",
    "is not a Hyperdrive binding. Declare it under `hyperdrive` in the wrangler configuration.",
  );
  return { databaseUrl: "" };
}

/** One Upstash variable makes all of them required, so that a lost one never changes the arrangement in silence. */
function readWakeups(
  read: Reader,
  host: Host,
  offered: WakeupsName | undefined,
): Pick<Settings, "wakeups" | "upstash"> {
  const hasUpstash = UPSTASH_VARIABLES.some((name) => read.optional(name as VariableName));
  if (offered && !hasUpstash) return { wakeups: offered, upstash: undefined };
  read.check(
    hasUpstash || host !== "cloudflare",
    CLOCK_CLASS.binding,
    `is not bound. To run on Postgres alone, export the class ${CLOCK_CLASS.className} and bind it under that name, as docs/alarm.md shows. Otherwise set the Redis and QStash variables.`,
  );
  const upstash = readUpstash(read);
  // A timer is asked for by name, with `tickless start`. A binding may be there only for the day that Upstash goes.
  return offered === "timer" ? { wakeups: offered, upstash: undefined } : { wakeups: "qstash", upstash };
}

function readClock(
  read: Reader,
  { url, databaseUrl }: Pick<Settings, "url" | "databaseUrl">,
): ClockSettings | undefined {
  const namespace = read.objects(CLOCK_CLASS);
  const { host = "", pathname = "" } = parseUrl(databaseUrl) ?? {};
  const location = read.optional("TICKLESS_LOCATION")?.toLowerCase() ?? locationOf(host);
  read.check(
    !location || LOCATIONS.includes(location),
    "TICKLESS_LOCATION",
    `must be one of: ${LOCATIONS.join(", ")}.`,
  );
  // An object never moves, so another location needs another name.
  return namespace && { namespace, location, name: `${url} ${host}${pathname} ${location ?? "anywhere"}` };
}

function readUpstash(read: Reader): UpstashSettings {
  // Vercel's Upstash integration sets the second pair. Never one of each, which could be of two databases.
  const isIntegration = !read.optional("UPSTASH_REDIS_REST_URL") && read.optional("KV_REST_API_URL");
  const redis = isIntegration ? "KV_REST_API" : "UPSTASH_REDIS_REST";
  const upstash = {
    redis: {
      url: read.address(`${redis}_URL`),
      token: read.token(`${redis}_TOKEN`),
    },
    qstash: {
      url: read.address("QSTASH_URL"),
      token: read.token("QSTASH_TOKEN"),
      currentSigningKey: read.token("QSTASH_CURRENT_SIGNING_KEY"),
      nextSigningKey: read.token("QSTASH_NEXT_SIGNING_KEY"),
    },
  };
  read.check(
    !/\/v\d(\/|$)/.test(upstash.qstash.url),
    "QSTASH_URL",
    "must end with the host name, such as https://qstash-us-east-1.upstash.io. Remove the path.",
  );
  return upstash;
}

function readTimes(read: Reader): Pick<Settings, Extract<keyof Settings, `${string}Secs`>> {
  const tickIntervalSecs = read.integer("TICKLESS_TICK_INTERVAL_SECS");
  const horizonSecs = tickIntervalSecs + read.integer("TICKLESS_HOT_WINDOW_SECS");
  const warmWindowSecs = read.integerOr("TICKLESS_WARM_WINDOW_SECS", Math.max(300, horizonSecs));
  const idleSweepSecs = read.integerOr("TICKLESS_IDLE_SWEEP_SECS", Math.max(3600, warmWindowSecs));
  read.check(
    warmWindowSecs >= horizonSecs,
    "TICKLESS_WARM_WINDOW_SECS",
    `must be at least ${horizonSecs}: TICKLESS_TICK_INTERVAL_SECS plus TICKLESS_HOT_WINDOW_SECS.`,
  );
  read.check(
    idleSweepSecs >= warmWindowSecs,
    "TICKLESS_IDLE_SWEEP_SECS",
    `must be at least ${warmWindowSecs}, the value of TICKLESS_WARM_WINDOW_SECS.`,
  );
  return {
    tickIntervalSecs,
    horizonSecs,
    warmWindowSecs,
    idleSweepSecs,
    wakeLeadSecs: read.integer("TICKLESS_WAKE_LEAD_SECS"),
    staleThresholdSecs: read.integerOr("TICKLESS_STALE_THRESHOLD_SECS", 2 * tickIntervalSecs),
    nodeStaleThresholdSecs: read.integerOr("TICKLESS_NODE_STALE_THRESHOLD_SECS", 3 * tickIntervalSecs),
  };
}
