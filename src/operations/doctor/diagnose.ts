import type { Check, Diagnosis } from "../../contract/doctor.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { iso } from "../../core/time.js";
import type { Invocation } from "../../engine/invocation.js";
import { describeError } from "../../engine/log.js";
import { readIsCopy } from "../../store/database-identity.js";
import { isNeon } from "../../store/drivers/address.js";
import { readFunctionsChecksum, readSchemaVersion, SCHEMA_VERSION } from "../../store/migrate.js";
import { findSealedUnder, findWorkflow } from "../../store/workflows/workflows.js";
import { authorize, type Call } from "../caller.js";
import { COPY_REASON, COPY_REMEDY } from "../database-copy.js";
import { checkQstash } from "./qstash.js";
import { checkQueryCache } from "./query-cache.js";
import { checkRelay } from "./relay.js";

const SEALS_TRIED = 50;

/** The root key is checked without I/O, so this answers whichever service is broken. No secret is ever quoted. */
export async function diagnose(call: Call): Promise<Diagnosis> {
  authorize(call, "admin");
  call.warmWindow.allowDistance();
  const [schema, redis, qstash] = await Promise.all([checkSchema(call), checkRedis(call), checkQstash(call)]);
  const hasSchema = schema.status === "ok";
  const copy = hasSchema ? await checkCopy(call) : [];
  const tick: Check =
    redis.status === "ok"
      ? await checkTick(call, hasSchema && copy.length === 0)
      : { name: "tick", status: "skipped", detail: "Its heartbeat is kept in Redis." };
  const stored = hasSchema
    ? [...(await checkQueryCache(call)), ...(await checkSecret(call)), ...(await checkAlertWorkflow(call))]
    : [];
  return {
    url: call.settings.url,
    checks: [schema, ...copy, ...stored, redis, ...qstash, tick, ...(await checkRelay(call))],
  };
}

async function checkSchema({ database, settings }: Invocation): Promise<Check> {
  const name = "schema";
  const { host, pathname } = new URL(settings.databaseUrl);
  const where = `The database at ${host}${pathname}`;
  let version = 0;
  let hasFunctions = false;
  try {
    version = await readSchemaVersion(database);
    hasFunctions = (await readFunctionsChecksum(database)) !== null;
  } catch (error) {
    const isOurs = error instanceof TicklessError;
    if (!isOurs || error.code !== "schema_outdated") {
      const detail = `${where} failed: ${describeError(isOurs ? error.cause : error)}`;
      return {
        name,
        status: "failed",
        detail,
        fix: howToReach(settings),
      };
    }
  }
  const hasTables = version >= SCHEMA_VERSION;
  if (hasTables && hasFunctions) return { name, status: "ok", detail: `${where} is at version ${version}.` };
  const behind =
    version === 0 ? "has had no migration" : `is at version ${version}, and this release needs ${SCHEMA_VERSION}`;
  const state = hasTables ? "lacks this release's functions" : behind;
  const fix = "Run `npx tickless migrate` with that database's DATABASE_URL.";
  return { name, status: "failed", detail: `${where} ${state}.`, fix };
}

function howToReach({ databaseUrl, hyperdrive }: Invocation["settings"]): string {
  if (hyperdrive)
    return "Check that the database is up, and the connection string that HYPERDRIVE's configuration has.";
  if (isNeon(databaseUrl)) return "Copy DATABASE_URL from Neon's console, and check its quota there.";
  return "Check DATABASE_URL, and that the database takes connections from where Tickless runs.";
}

async function checkCopy({ database, settings }: Invocation): Promise<Check[]> {
  if (!(await readIsCopy(database, settings.url))) return [];
  return [{ name: "copy", status: "failed", detail: COPY_REASON, fix: COPY_REMEDY }];
}

async function checkSecret({ database, keyring }: Invocation): Promise<Check[]> {
  for (const { id, sealed } of await findSealedUnder(database, await keyring.sealPrefix(), "", SEALS_TRIED)) {
    if (await keyring.open(id, sealed).catch(() => false)) continue;
    const detail = `The workflow ${quote(id)} was encrypted under another TICKLESS_SECRET, so it cannot be sent.`;
    return [{ name: "secret", status: "failed", detail, fix: "Put the earlier secret in TICKLESS_SECRET_PREVIOUS." }];
  }
  return [];
}

async function checkAlertWorkflow({ database, settings: { alertWorkflow } }: Invocation): Promise<Check[]> {
  if (!alertWorkflow || (await findWorkflow(database, alertWorkflow))) return [];
  const detail = `TICKLESS_ALERT_WORKFLOW names ${quote(alertWorkflow)}, and there is no such workflow.`;
  return [
    { name: "alerts", status: "warning", detail, fix: "Create it with PUT /workflows/:id, or correct the name." },
  ];
}

async function checkRedis({ clock, settings, warmWindow }: Invocation): Promise<Check> {
  const where = `Redis at ${new URL(settings.redis.url).host}`;
  try {
    // A write, because the console offers a read-only token too.
    await warmWindow.markProbed("redis", clock.now());
    return { name: "redis", status: "ok", detail: `${where} takes writes.` };
  } catch (error) {
    const fix =
      "Copy UPSTASH_REDIS_REST_URL and UPSTASH_REDIS_REST_TOKEN (not the read-only one) from Upstash's console.";
    return { name: "redis", status: "failed", detail: `${where} failed: ${describeError(error)}`, fix };
  }
}

async function checkTick({ clock, settings, warmWindow }: Invocation, isDatabaseReady: boolean): Promise<Check> {
  const name = "tick";
  const heartbeat = await warmWindow.readHeartbeat().catch(() => undefined);
  if (heartbeat === undefined) return { name, status: "skipped", detail: "Redis did not give its heartbeat." };
  const ageSecs = heartbeat === null ? Number.POSITIVE_INFINITY : Math.round((clock.now() - heartbeat) / 1000);
  if (ageSecs <= settings.nodeStaleThresholdSecs) {
    return { name, status: "ok", detail: `The last tick was ${ageSecs} s ago.` };
  }
  if (!isDatabaseReady) return { name, status: "skipped", detail: "No tick can finish until the database works." };
  const detail =
    heartbeat === null
      ? "No tick has ever run: the cron trigger is missing, or has not fired yet."
      : `No tick has finished since ${iso(heartbeat)}: the cron trigger has stopped, or is too slow.`;
  const fix = [
    `It must fire every ${settings.tickIntervalSecs} s, the value of TICKLESS_TICK_INTERVAL_SECS.`,
    "Cloudflare: add `crons` under `triggers` in the wrangler configuration. A new trigger can take 15 minutes to start.",
    `Vercel Pro: add /engine/tick to \`crons\` in vercel.json${settings.cronSecret ? "" : ", and set CRON_SECRET"}.`,
    "Vercel Hobby: run `npx tickless tick-schedule`, and wait for its first tick.",
  ].join("\n");
  return { name, status: "failed", detail, fix };
}
