// A test scheduler that lives in the app's own test database, so that the app's transactions can reach it.
import { readSchema } from "../schema/index.js";
import type { Database } from "../store/database.js";
import { type ClosableDriver, connect } from "../store/drivers/driver.js";
import { pgDriver } from "../store/drivers/pg.js";
import { FUNCTION_SET } from "../store/function-set.js";
import { setUpInbox } from "../store/inbox.js";
import { migrate } from "../store/migrate.js";
import { at, raw, sql } from "../store/sql.js";

const MARK = "Made by tickless/testing, which drops it again.";

/** Installs an empty Tickless with its inbox on. It refuses to replace one that no test has made. */
export async function openSharedDatabase(url: string): Promise<ClosableDriver> {
  const driver = pgDriver(url);
  const database = connect(driver, (work) => work(new AbortController().signal));
  try {
    const [found] = await database.query<{ mark: string | null }>(
      sql`select obj_description(oid, 'pg_namespace') as mark from pg_namespace where nspname = 'tickless'`,
    );
    if (found && found.mark !== MARK) {
      throw new Error(
        "databaseUrl: holds a Tickless that no test has made, and a test would erase it. Use another database.",
      );
    }
    await database.batch([
      raw(`drop schema if exists tickless, ${FUNCTION_SET} cascade`),
      raw("create schema tickless"),
      raw(`comment on schema tickless is '${MARK}'`),
    ]);
    await migrate(database, readSchema());
    await setUpInbox(database, true, []);
    return driver;
  } catch (error) {
    await driver.close();
    throw error;
  }
}

/** A call in plain SQL has read the database's real clock. This gives it the virtual time, as the SDK's calls have. */
export async function stampPlainCalls(database: Database, now: number): Promise<void> {
  await database.query(sql`
    update tickless.inbox set called_at = ${at(now)} where request::jsonb #> '{sdk,called_at}' is null`);
}
