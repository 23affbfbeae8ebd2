// What `migrate --transactional` and `--grant` do once the schema is in place.
import { describeError } from "../../engine/log.js";
import { connect } from "../../sdk/api.js";
import { readBypassHeaders, readDatabaseUrl } from "../../settings.js";
import { readInboxStatus, setUpInbox } from "../../store/inbox.js";
import { CommandError, type Context, EXIT, variable } from "../context.js";
import { openDatabase } from "../database.js";

const TIMEOUT_MS = 60_000;
const NUDGE_TIMEOUT_MS = 5000;

const IS_ON =
  "Timers in transactions are on. Every tick now looks for them, which keeps the database awake: on Neon, its compute " +
  "is billed around the clock. To undo this, run `npx tickless migrate --no-transactional`.";
const IS_OFF = "Timers in transactions are off. Those that have committed are still set.";
const NOT_TOLD =
  "A deployment that is already running learns of this at its next write, or at its next idle sweep (hourly by default).";

/** With `wanted` undefined, the feature stays on or off as it is. Returns nothing if nothing was asked for. */
export async function setUpTransactions(
  context: Context,
  wanted: boolean | undefined,
  roles: string[],
): Promise<{ report: { transactional: boolean; granted: string[] }; lines: string[] } | undefined> {
  if (wanted === undefined && roles.length === 0) return undefined;
  const database = openDatabase(context, readDatabaseUrl(context.env), TIMEOUT_MS);
  const isOn = wanted ?? (await readInboxStatus(database)).is_on;
  if (!isOn && roles.length > 0) throw new CommandError("--grant is for timers in transactions. Add --transactional.");
  // Postgres reads this name as every role, even in quotes.
  if (roles.includes("public"))
    throw new CommandError("--grant public would let every role set timers. Name one role.");
  await setUpInbox(database, isOn, roles).catch((error) => {
    const reason = `The schema is in place, but timers in transactions are as they were: ${describeError(error.cause ?? error)}`;
    throw new CommandError(reason, "migration_failed", EXIT.failed);
  });
  const lines = [isOn ? IS_ON : IS_OFF];
  for (const role of roles)
    lines.push(`The role ${role} may call tickless.schedule, tickless.cancel and tickless.signal.`);
  if (wanted && !(await tellDeployment(context))) lines.push(NOT_TOLD);
  return { report: { transactional: isOn, granted: roles }, lines };
}

/** An idle deployment leaves its database asleep, so it would not see the change for up to an hour. */
async function tellDeployment(context: Context): Promise<boolean> {
  const [url, apiKey] = [variable(context, "TICKLESS_URL"), variable(context, "TICKLESS_API_KEY")];
  try {
    const ask = connect({ url, apiKey, fetch: context.fetch, headers: readBypassHeaders(context.env) });
    await ask("POST", "/inbox/nudge", { timeoutMs: NUDGE_TIMEOUT_MS });
    return true;
  } catch {
    return false;
  }
}
