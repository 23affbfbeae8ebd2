import type { WakeupsName } from "../contract/vocabulary.js";
import type { Hyperdrive } from "../store/drivers/hyperdrive.js";
import type { Budget, Host } from "./budget.js";
import type { ObjectNamespace } from "./durable-objects.js";

export interface UpstashSettings {
  redis: { url: string; token: string };
  qstash: { url: string; token: string; currentSigningKey: string; nextSigningKey: string };
}

export interface ClockSettings {
  namespace: ObjectNamespace;
  /** The clock's name. It holds the address and the database, so that no two deployments share hints. */
  name: string;
  /** Cloudflare's name for the part of the world where Postgres is. */
  location: string | undefined;
}

/** The checked settings. docs/settings.md explains each. */
export interface Settings {
  /** The deployment's public address, with no final slash. */
  url: string;
  apiKey: string;
  secret: string;
  previousSecrets: string[];
  cronSecret: string | undefined;
  metricsToken: string | undefined;
  /**
   * The headers that get a request through the host's deployment protection. They are secret, so they go to QStash and
   * never to a consumer.
   */
  bypassHeaders: Record<string, string>;
  /** Under Hyperdrive this only names the database, and the binding reaches it. */
  databaseUrl: string;
  hyperdrive?: Hyperdrive;
  /** What wakes the engine. */
  wakeups: WakeupsName;
  /** Present when that is QStash. */
  upstash: UpstashSettings | undefined;
  /** Present when `TICKLESS_CLOCK` is bound, whatever wakes the engine. */
  clockObjects: ClockSettings | undefined;
  host: Host;
  budget: Budget;
  /** The binding of sender objects. Without it, a Worker's width is its connections. */
  senders: ObjectNamespace | undefined;
  maxDrains: number;
  /** The ceiling on requests in flight for a workflow with no concurrency of its own. */
  maxInFlight: number;
  tickIntervalSecs: number;
  /** How far ahead slots are armed: a tick and the hot window. */
  horizonSecs: number;
  warmWindowSecs: number;
  idleSweepSecs: number;
  wakeLeadSecs: number;
  staleThresholdSecs: number;
  nodeStaleThresholdSecs: number;
  defaultTimezone: string | undefined;
  retentionDays: number;
  alertWorkflow: string | undefined;
  allowedPrivateHosts: string[];
}
