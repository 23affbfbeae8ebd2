import { RequestBudget } from "./calendar/stepping.js";
import { type Host, Meter } from "./engine/budget.js";
import { type Clock, systemClock, withTimeout } from "./engine/clock.js";
import { directSender, type Sender } from "./engine/delivery/sender.js";
import { OverflowSender } from "./engine/delivery/senders/overflow.js";
import { newFleet } from "./engine/delivery/senders/pool.js";
import type { Hmac } from "./engine/hmac.js";
import type { InboxReader, Invocation } from "./engine/invocation.js";
import { Keyring } from "./engine/keyring.js";
import type { Log, LogEntry } from "./engine/log.js";
import type { Settings } from "./engine/settings.js";
import type { Arrangement } from "./engine/wakeups/arrangement.js";
import { qstashArrangement } from "./engine/wakeups/qstash/index.js";
import type { TickReport, Wakeups } from "./engine/wakeups/wakeups.js";
import { createApp } from "./http/app.js";
import { type Environment, readSettings } from "./settings.js";
import type { OutsideCall } from "./store/database.js";
import { connect, type Driver } from "./store/drivers/driver.js";
import { hyperdriveDriver } from "./store/drivers/hyperdrive.js";
import { neonDriver } from "./store/drivers/neon.js";
import { type MigrationReport, migrate, type Schema } from "./store/migrate.js";

const DATABASE_TIMEOUT_MS = 15_000;
const MIGRATION_TIMEOUT_MS = 600_000;

export interface SchedulerOptions {
  env: Environment;
  /** Whose budget applies. */
  host: Host;
  /** What wakes the engine in place of QStash, if the settings choose it. */
  arrangement?: Arrangement;
  /** Sends webhooks. */
  fetch?: Invocation["fetch"];
  /** Calls Neon, Redis and QStash, in place of the global fetch. */
  serviceFetch?: typeof fetch;
  /** Reaches the database at `DATABASE_URL`. It is called once. The default is Neon over HTTP. */
  openDriver?: (url: string, serviceFetch?: typeof fetch) => Driver;
  hmac?: Hmac;
  signatureTime?: Invocation["signatureTime"];
  log?: Log;
  clock?: Clock;
  random?: () => number;
}

export interface Scheduler {
  fetch(request: Request): Promise<Response>;
  /** Call it from the platform's cron trigger. */
  tick(): Promise<TickReport>;
  /** Begins an invocation, for an arrangement whose wakes are not requests. */
  invoke(): Invocation;
  migrate(schema: Schema): Promise<MigrationReport>;
}

/** The only wiring. Throws if a setting is wrong. */
export function createScheduler(options: SchedulerOptions): Scheduler {
  const settings = readSettings(options.env, options.host, options.arrangement?.name);
  // The settings lack Upstash only if the host has offered an arrangement.
  const arrangement = settings.upstash ? qstashArrangement(settings.upstash) : (options.arrangement as Arrangement);
  const { clock = systemClock, random = Math.random, log = logAsJson } = options;
  const driverForInvocation = chooseDriver(settings, options);
  const keyring = new Keyring(settings.secret, settings.previousSecrets, options.hmac);

  const directFetch: Sender["fetch"] = (url, request) => (options.fetch ?? fetch)(url, request);
  const fleet = settings.senders && newFleet(settings.senders);

  function createSender(): Sender {
    const { budget } = settings;
    if (!fleet || budget.width <= budget.connections) return directSender(budget.connections, directFetch);
    return new OverflowSender({ budget, clock, directFetch, log }, fleet);
  }

  function invoke(databaseTimeoutMs: number = DATABASE_TIMEOUT_MS): Invocation {
    const meter = new Meter(settings.budget.subrequests);
    const sender = createSender();
    const within =
      (timeoutMs: number): OutsideCall =>
      async (work) => {
        meter.spend();
        return withTimeout(clock, timeoutMs, work);
      };
    const invocation: Invocation = {
      settings,
      clock,
      signatureTime: options.signatureTime ?? (() => clock.now()),
      random,
      log,
      keyring,
      meter,
      calendarBudget: new RequestBudget(),
      database: connect(driverForInvocation(), within(databaseTimeoutMs)),
      get wakeups(): Wakeups {
        return wakeups;
      },
      inbox: lazyInboxReader(() => invocation),
      fetch: (url, request) => sender.fetch(url, request),
      width: () => sender.width(),
    };
    const wakeups = arrangement.open(invocation, { within, fetch: options.serviceFetch });
    return invocation;
  }

  const app = createApp(settings);
  return {
    fetch: async (request) => app.fetch(request, invoke()),
    tick: () => invoke().wakeups.tick(),
    invoke: () => invoke(),
    migrate: (schema) => migrate(invoke(MIGRATION_TIMEOUT_MS).database, schema),
  };
}

/** A Worker may not share a connection between requests, so with Hyperdrive each invocation gets a driver of its own. */
function chooseDriver({ databaseUrl, hyperdrive }: Settings, options: SchedulerOptions): () => Driver {
  if (hyperdrive) return () => hyperdriveDriver(hyperdrive);
  const shared = (options.openDriver ?? neonDriver)(databaseUrl, options.serviceFetch);
  return () => shared;
}

let inboxModule: Promise<typeof import("./operations/inbox/read.js")> | undefined;

/**
 * The reader loads on first use, so that a wake with an empty inbox spends no CPU time on the API's schemas. A host with
 * a virtual clock calls this first, or its time would run on during the load.
 */
export function loadInboxReader(): NonNullable<typeof inboxModule> {
  inboxModule ??= import("./operations/inbox/read.js");
  return inboxModule;
}

function lazyInboxReader(invocation: () => Invocation): InboxReader {
  const load = async (): Promise<InboxReader> => (await loadInboxReader()).inboxReader(invocation());
  return {
    readPage: async (maxEntries) => (await load()).readPage(maxEntries),
    catchUp: async (awaited) => (await load()).catchUp(awaited),
  };
}

function logAsJson(entry: LogEntry): void {
  console[entry.level](JSON.stringify(entry));
}
