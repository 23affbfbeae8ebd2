import type { Check, Diagnosis } from "../../contract/doctor.js";
import { quote, TicklessError } from "../../contract/errors.js";
import type { Invocation } from "../../engine/invocation.js";
import type { Keyring } from "../../engine/keyring.js";
import { describeError } from "../../engine/log.js";
import type { Database } from "../../store/database.js";
import { readIsCopy } from "../../store/database-identity.js";
import { isNeon } from "../../store/drivers/address.js";
import { readFunctionsChecksum, readSchemaVersion, SCHEMA_VERSION } from "../../store/migrate.js";
import { findSealedUnder, findWorkflow } from "../../store/workflows/workflows.js";
import { authorize, type Call } from "../caller.js";
import { COPY_REASON, COPY_REMEDY } from "../database-copy.js";
import { checkInbox } from "./inbox.js";
import { checkQueryCache } from "./query-cache.js";
import { checkSenders } from "./senders.js";

const SEALS_TRIED = 50;

/** The root key is checked without I/O, so this answers whichever service is broken. No secret is ever quoted. */
export async function diagnose(call: Call): Promise<Diagnosis> {
  authorize(call, "admin");
  const database = checkDatabase(call);
  const isDatabaseReady = database.then(
    (checks) => checks.every(({ status }) => status === "ok"),
    () => false,
  );
  const [ofDatabase, ofWakeups] = await Promise.all([database, call.wakeups.monitor.diagnose(isDatabaseReady)]);
  const hasSchema = ofDatabase[0].status === "ok";
  const stored = hasSchema
    ? [
        ...(await checkQueryCache(call)),
        ...(await checkSecret(call)),
        ...(await checkAlertWorkflow(call)),
        ...(await checkInbox(call)),
      ]
    : [];
  return {
    url: call.settings.url,
    wakeups: call.settings.wakeups,
    checks: [...ofDatabase, ...stored, ...ofWakeups, ...(await checkSenders(call))],
  };
}

async function checkDatabase(invocation: Invocation): Promise<[schema: Check, ...copy: Check[]]> {
  const schema = await checkSchema(invocation);
  return [schema, ...(schema.status === "ok" ? await checkCopy(invocation) : [])];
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
  const id = await findUnreadableWorkflow(database, keyring);
  if (id === undefined) return [];
  const detail = `The workflow ${quote(id)} was encrypted under another TICKLESS_SECRET, so it cannot be sent.`;
  return [{ name: "secret", status: "failed", detail, fix: "Put the earlier secret in TICKLESS_SECRET_PREVIOUS." }];
}

/** The id of a workflow whose credentials none of the keyring's secrets can open. */
export async function findUnreadableWorkflow(database: Database, keyring: Keyring): Promise<string | undefined> {
  for (const { id, sealed } of await findSealedUnder(database, await keyring.sealPrefix(), "", SEALS_TRIED)) {
    if (!(await keyring.open(id, sealed).catch(() => false))) return id;
  }
  return undefined;
}

async function checkAlertWorkflow({ database, settings: { alertWorkflow } }: Invocation): Promise<Check[]> {
  if (!alertWorkflow || (await findWorkflow(database, alertWorkflow))) return [];
  const detail = `TICKLESS_ALERT_WORKFLOW names ${quote(alertWorkflow)}, and there is no such workflow.`;
  return [
    { name: "alerts", status: "warning", detail, fix: "Create it with PUT /workflows/:id, or correct the name." },
  ];
}
