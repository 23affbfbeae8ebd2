import { TicklessError } from "../../contract/errors.js";
import { describeError } from "../../engine/log.js";
import { readSchema } from "../../schema/index.js";
import { readDatabaseUrl } from "../../settings.js";
import { type MigrationReport, migrate } from "../../store/migrate.js";
import { type Action, CommandError, type Context, EXIT } from "../context.js";
import { openDatabase } from "../database.js";
import { adviceOnSenders } from "./senders-advice.js";
import { setUpTransactions } from "./transactional.js";

/** A statement is cancelled when its caller gives up, so a shorter wait could keep a large index from ever being built. */
const TIMEOUT_MS = 6 * 3_600_000;

export const runMigrate: Action = async (context, { transactional, grant = [] }) => {
  const { report, summary } = await migrateDatabase(context);
  const inbox = await setUpTransactions(context, transactional, grant);
  context.output.result({ ...report, ...inbox?.report }, [summary, ...(inbox?.lines ?? [])]);
  context.output.note(...adviceOnSenders(context, report.applied));
};

export async function migrateDatabase(
  context: Context,
): Promise<{ report: MigrationReport & { database: string }; summary: string }> {
  const { env, output } = context;
  const url = readDatabaseUrl(env);
  const { host, pathname } = new URL(url);
  const database = host + pathname;
  output.progress(`Migrating ${database}`);
  const connection = openDatabase(context, url, TIMEOUT_MS);
  const report = await migrate(connection, readSchema()).catch((error) => {
    throw explain(error, database);
  });
  const { applied, version, installed_functions } = report;
  const otherwise = installed_functions ? `Installed the functions of ${installed_functions}` : "Nothing to apply";
  const done = applied.length > 0 ? `Applied migration ${applied.join(", ")}` : otherwise;
  return { report: { ...report, database }, summary: `${done}. ${database} is at version ${version}.` };
}

/** The store words its errors for callers of the API. Whoever migrates needs the database's own words. */
function explain(error: unknown, database: string): CommandError {
  const isTranslated = error instanceof TicklessError;
  const failure = `Cannot migrate ${database}: ${describeError(isTranslated ? error.cause : error)}`;
  if (isTranslated && error.code === "database_unavailable") {
    const remedy = "Check DATABASE_URL, and that this machine can reach the database.";
    return new CommandError(`${failure}\n${remedy}`, error.code, EXIT.unavailable);
  }
  const remedy = "A migration is applied whole or not at all, so it is safe to run this again.";
  return new CommandError(`${failure}\n${remedy}`, "migration_failed", EXIT.failed);
}
