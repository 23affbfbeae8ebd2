import { TicklessError } from "../contract/errors.js";
import { type Database, StaleReadError } from "./database.js";
import { FUNCTION_SET, FUNCTION_SET_NUMBER, nameOfFunctionSet } from "./function-set.js";
import { raw, type Sql, sql } from "./sql.js";

/** The last migration of this release. */
export const SCHEMA_VERSION = 4;

/** Forward only. The previous release must keep running on the result: see docs/architecture.md. */
export interface Migration {
  version: number;
  name: string;
  /** They share one transaction. */
  statements: string[];
  /** Built one by one before the statements, without blocking writes. */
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
  /** Present if the functions were all that this run changed. */
  installed_functions?: string;
}

// "tickless" in ASCII.
const takeTurn = sql`select pg_advisory_xact_lock(8388345051283354483)`;
// Under Postgres's deadlock timeout, so that the migration is the one to give way, and short enough to queue behind.
const giveWaySoon = sql`set local lock_timeout = '200ms'`;
const pause = sql`select pg_sleep(0.5)`;
const readVersion = sql`select coalesce(max(version), 0) as version from tickless.migrations`;

const MAX_TRIES = 600;
// A lock timeout and a deadlock.
const GAVE_WAY_CODES = ["55P03", "40P01"];
// Another run made or dropped the index first.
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
  // Whoever dropped the tables took some functions along, and left the checksum.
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

/** A build that was cancelled or lost a race leaves an invalid index, which `if not exists` would accept. */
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

/** Repeats a step that answers false, or fails with one of the codes. */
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
      // Functions call each other in any order.
      "set local check_function_bodies = off",
      ...statements,
    ]),
  ]);
}

/** Neon's HTTP driver takes one statement for each query, and PL/pgSQL's `execute` takes any number. */
function script(statements: string[]): Sql {
  return raw(`do $do$ begin execute $script$${statements.join("\n;\n")}$script$; end $do$`);
}

/** The store's own wording would mislead here: it answers a missing table with "run migrate". */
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

/** Null if this release's functions are not installed. */
export async function readFunctionsChecksum(database: Database): Promise<string | null> {
  const read = sql`select obj_description(to_regnamespace(${FUNCTION_SET}), 'pg_namespace') as checksum`;
  return (await database.one<{ checksum: string | null }>(read)).checksum;
}
