import { TicklessError } from "../contract/errors.js";
import { type Database, StaleReadError } from "./database.js";
import { FUNCTION_SET, FUNCTION_SET_NUMBER, nameOfFunctionSet } from "./function-set.js";
import { raw, type Sql, sql } from "./sql.js";

/** The last migration of this release. */
export const SCHEMA_VERSION = 4;

/** A migration is never undone, so the previous release must keep running on its result: see docs/maintainers/architecture.md. */
export interface Migration {
  version: number;
  name: string;
  /** The statements share one transaction. */
  statements: string[];
  /** The indexes are built one by one before the statements run, without blocking writes. */
  indexes?: Index[];
}

interface Index {
  name: string;
  text: string;
}

export interface Schema {
  migrations: Migration[];
  functions: { statements: string[]; checksum: string };
}

export interface MigrationReport {
  /** The versions that this run applied. */
  applied: number[];
  /** The database's version, which a newer release may have taken past this one's. */
  version: number;
  /** The name of the set of functions, if installing it was all that this run did. */
  installed_functions?: string;
}

// Racing runs take turns on this lock. Its number is "tickless" in ASCII.
const takeTurn = sql`select pg_advisory_xact_lock(8388345051283354483)`;
// A migration that waits for a lock blocks every query behind it, so it gives up soon and tries again. The timeout is
// below Postgres's deadlock timeout, so that in a deadlock the migration fails rather than a user's request.
const giveWaySoon = sql`set local lock_timeout = '200ms'`;
const pause = sql`select pg_sleep(0.5)`;
const readVersion = sql`select coalesce(max(version), 0) as version from tickless.migrations`;

const MAX_TRIES = 600;
// These are the codes of a lock timeout and of a deadlock.
const GAVE_WAY_CODES = ["55P03", "40P01"];
// These codes mean that another run made or dropped the index first.
const RACED_CODES = ["42P07", "23505", "XX000"];

/** Applies what is missing, and installs this release's functions beside the previous one's. Safe to race. */
export async function migrate(database: Database, { migrations, functions }: Schema): Promise<MigrationReport> {
  const results = await database.batch([
    takeTurn,
    sql`create schema if not exists tickless`,
    sql`create table if not exists tickless.migrations (
      version integer primary key, name text not null, applied_at timestamptz not null default now())`,
    readVersion,
  ]);
  const found = Number(results.at(-1)?.[0]?.version);
  const report: MigrationReport = { applied: [], version: found };
  for (const migration of migrations) {
    const { version, name } = migration;
    if (version <= report.version) continue;
    try {
      await apply(database, migration);
      report.applied.push(version);
    } catch (error) {
      const anotherRunWon = error instanceof StaleReadError && (await readSchemaVersion(database)) >= version;
      if (!anotherRunWon) throw explain(`Migration ${version} (${name})`, error as Error);
    }
    report.version = version;
  }
  // If migration 1 has just run, the tables may have been dropped earlier. That also drops the functions that depend on
  // them but leaves the checksum, so the checksum cannot be trusted.
  if (!report.applied.includes(1) && (await readFunctionsChecksum(database)) === functions.checksum) return report;
  await installFunctions(database, functions).catch((error) => {
    throw explain("The set of functions", error);
  });
  return report.version > found ? report : { ...report, installed_functions: FUNCTION_SET };
}

async function apply(database: Database, { version, name, statements, indexes = [] }: Migration): Promise<void> {
  const isInUse = indexes.length > 0 && (await database.query(sql`select from tickless.schedules limit 1`)).length > 0;
  if (isInUse) for (const index of indexes) await buildIndex(database, index);
  const plainIndexes = (isInUse ? [] : indexes).map(
    (index) => `drop index if exists tickless.${index.name}; ${index.text.replace(" concurrently ", " ")}`,
  );
  await untilDone(database, GAVE_WAY_CODES, () =>
    database.batch([
      takeTurn,
      sql`insert into tickless.migrations (version, name) values (${version}, ${name})`,
      giveWaySoon,
      script([...plainIndexes, ...statements]),
    ]),
  );
}

/**
 * A build that was cancelled or lost a race leaves an invalid index, which `if not exists` would accept. So this checks
 * the index, and drops and rebuilds an invalid one.
 */
function buildIndex(database: Database, { name, text }: Index): Promise<void> {
  return untilDone(database, [...GAVE_WAY_CODES, ...RACED_CODES], async () => {
    const { is_valid, is_building } = await database.one<{ is_valid: boolean | null; is_building: boolean }>(sql`
      select (select indisvalid from pg_index where indexrelid = to_regclass(${`tickless.${name}`})) as is_valid,
        exists (select from pg_stat_progress_create_index join pg_class on pg_class.oid = relid
          where datname = current_database() and relnamespace = 'tickless'::regnamespace) as is_building`);
    if (is_valid) return true;
    if (is_building) return false;
    if (is_valid === false) await database.query(raw(`drop index concurrently if exists tickless.${name}`));
    return database.query(raw(text));
  });
}

/** Repeats a step for as long as it returns false or fails with one of the codes. */
async function untilDone(database: Database, codes: string[], step: () => Promise<unknown>): Promise<void> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    try {
      if (await step()) return;
    } catch (error) {
      const { code = "" } = ((error as Error).cause ?? error) as { code?: string };
      if (!codes.includes(code)) throw error;
    }
    await database.query(pause);
  }
  throw new Error("another transaction, or another run's index build, held the tables for over five minutes");
}

async function installFunctions(database: Database, { statements, checksum }: Schema["functions"]): Promise<void> {
  // The previous release's set stays, because that release may still be running, or be deployed again.
  const outdated = Array.from({ length: FUNCTION_SET_NUMBER - 2 }, (_, index) => nameOfFunctionSet(index + 1));
  await database.batch([
    takeTurn,
    script([
      `drop schema if exists ${[...outdated, FUNCTION_SET].join(", ")} cascade`,
      `create schema ${FUNCTION_SET}`,
      `comment on schema ${FUNCTION_SET} is '${checksum}'`,
      // A function may call one that is created after it, so bodies cannot be checked yet.
      "set local check_function_bodies = off",
      ...statements,
    ]),
  ]);
}

/** Wraps many statements as one, because Neon's HTTP driver takes only one statement for each query. */
function script(statements: string[]): Sql {
  return raw(`do $do$ begin execute $script$${statements.join("\n;\n")}$script$; end $do$`);
}

/** Rewords an error for `migrate`. The usual wording would mislead here: for a missing table it says "run migrate". */
function explain(what: string, error: Error): TicklessError {
  const options = { cause: error.cause ?? error };
  if (error instanceof TicklessError && error.code === "database_unavailable") {
    const reason = `${what} got no answer from the database, and is applied whole or not at all. Run it again.`;
    return new TicklessError(error.code, reason, undefined, options);
  }
  const reason = `${what} failed and was rolled back: ${(options.cause as Error).message}`;
  return new TicklessError("internal_error", reason, undefined, options);
}

export async function readSchemaVersion(database: Database): Promise<number> {
  return (await database.one<{ version: number }>(readVersion)).version;
}

/** Returns null if this release's functions are not installed. */
export async function readFunctionsChecksum(database: Database): Promise<string | null> {
  const read = sql`select obj_description(to_regnamespace(${FUNCTION_SET}), 'pg_namespace') as checksum`;
  return (await database.one<{ checksum: string | null }>(read)).checksum;
}
