import type { Database } from "../store/database.js";
import type { Budget, Meter } from "./budget.js";
import type { Clock } from "./clock.js";
import type { HotWheel } from "./hot-wheel.js";
import type { Keyring } from "./keyring.js";
import type { Log } from "./log.js";
import type { WarmWindow } from "./warm-window.js";

/** The checked settings. docs/settings.md explains each. */
export interface Settings {
  /** With no final slash. */
  url: string;
  apiKey: string;
  secret: string;
  previousSecrets: string[];
  cronSecret: string | undefined;
  /** What a request needs to pass the host's deployment protection. Secret: for QStash only, never for consumers. */
  bypassHeaders: Record<string, string>;
  databaseUrl: string;
  redis: { url: string; token: string };
  qstash: { url: string; token: string; currentSigningKey: string; nextSigningKey: string };
  budget: Budget;
  maxDrains: number;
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

/** All that one request or tick works with. Workers forbid sharing I/O between requests, so each gets its own. */
export interface Invocation {
  settings: Settings;
  clock: Clock;
  random: () => number;
  log: Log;
  keyring: Keyring;
  meter: Meter;
  database: Database;
  warmWindow: WarmWindow;
  hotWheel: HotWheel;
  /** Sends webhooks, and nothing else. */
  fetch: (url: string, init: RequestInit) => Promise<Response>;
}
