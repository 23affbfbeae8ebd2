import { TicklessError } from "../contract/errors.js";
import { type Database, StaleReadError } from "./database.js";
import { MIGRATIONS, type Migration } from "./migrations/index.js";
import { raw, sql } from "./sql.js";

export interface MigrationReport {
  /** The versions that this run applied. */
  applied: number[];
  /** The database's version, which a newer release may have taken past this one's. */
  version: number;
}

// "tickless" in ASCII.
const takeTurn = sql`select pg_advisory_xact_lock(8388345051283354483)`;
const readVersion = sql`select coalesce(max(version), 0) as version from tickless.migrations`;

/** Applies what is missing, each migration in one transaction. Safe to race. */
export async function migrate(database: Database, migrations: Migration[] = MIGRATIONS): Promise<MigrationReport> {
  const results = await database.batch([
    takeTurn,
    sql`create schema if not exists tickless`,
    sql`create table if not exists tickless.migrations (
      version integer primary key, name text not null, applied_at timestamptz not null default now())`,
    readVersion,
  ]);
  const report: MigrationReport = { applied: [], version: Number(results.at(-1)?.[0]?.version) };
  for (const { version, name, statements } of migrations) {
    if (version <= report.version) continue;
    try {
      await database.batch([
        takeTurn,
        sql`insert into tickless.migrations (version, name) values (${version}, ${name})`,
        ...statements.map(raw),
      ]);
      report.applied.push(version);
    } catch (error) {
      const anotherRunWon = error instanceof StaleReadError && (await readSchemaVersion(database)) >= version;
      if (!anotherRunWon) throw explain(`Migration ${version} (${name})`, error as Error);
    }
    report.version = version;
  }
  return report;
}

/** The store's own wording would mislead here: it answers a missing table with "run migrate". */
function explain(migration: string, error: Error): TicklessError {
  const options = { cause: error.cause ?? error };
  if (error instanceof TicklessError && error.code === "database_unavailable") {
    const reason = `${migration} got no answer from the database, and is applied whole or not at all. Run it again.`;
    return new TicklessError(error.code, reason, undefined, options);
  }
  const reason = `${migration} failed and was rolled back: ${(options.cause as Error).message}`;
  return new TicklessError("internal_error", reason, undefined, options);
}

export async function readSchemaVersion(database: Database): Promise<number> {
  return (await database.one<{ version: number }>(readVersion)).version;
}
