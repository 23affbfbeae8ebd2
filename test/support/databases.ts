import { randomBytes } from "node:crypto";
import type { Clock } from "../../src/engine/clock.js";
import { readRows } from "../../src/store/drivers/pglite/driver.js";
import { toText } from "../../src/store/drivers/session.js";
import { DatabasePool } from "../../src/testing/database-pool.js";
import { openEmbeddedRedis, openRedis, withExpiryOn } from "../../stack/stand-ins/redis-backends.js";
import { openPglite, openPostgres, type SqlBackend } from "../../stack/stand-ins/sql-backends.js";
import { databaseOver } from "./services.js";

const { TEST_POSTGRES_URL, TEST_REDIS_URL, TEST_DATABASE_PREFIX } = process.env;
export const hasRealPostgres = Boolean(TEST_POSTGRES_URL);

const uniqueName = (prefix = "tickless_test_") => prefix + randomBytes(8).toString("hex");

const pool = new DatabasePool(
  () => (TEST_POSTGRES_URL ? createDatabase(TEST_POSTGRES_URL) : openPglite()),
  databaseOver,
);

/** A database with no rows, and by default no schema. Closing it only makes it free for the next borrower. */
export const borrowDatabase = ({ migrated = false } = {}) => pool.borrow({ migrated });

/** Ends PGlite, or drops the throwaway databases. Under `npm test` they serve the next file, and go at the end. */
export async function closeDatabases() {
  if (!TEST_DATABASE_PREFIX) await pool.close();
}

async function createDatabase(serverUrl: string): Promise<SqlBackend> {
  const administer = async (query: string) => {
    const server = await openPostgres(serverUrl);
    await server.query({ query, params: [] }).finally(server.close);
  };
  const name = uniqueName(TEST_DATABASE_PREFIX);
  await administer(`create database ${name}`);
  const url = new URL(serverUrl);
  url.pathname = name;
  const backend = await openPostgres(url.href);
  return { ...backend, close: () => backend.close().then(() => administer(`drop database ${name} with (force)`)) };
}

/** An empty Redis whose keys expire by the given clock. */
export async function openTestRedis(clock: Clock) {
  if (!TEST_REDIS_URL) return openEmbeddedRedis(clock);
  const backend = withExpiryOn(clock, await openRedis(TEST_REDIS_URL, `${uniqueName()}:`));
  return { ...backend, close: () => backend.wipe().finally(backend.close) };
}

/** Rows come back as the Neon driver gives them: `int8` as text, `timestamptz` as a Date, JSON parsed. */
export async function queryRows(
  database: SqlBackend,
  query: string,
  params: unknown[] = [],
): Promise<Record<string, ReturnType<typeof JSON.parse>>[]> {
  return readRows(await database.query({ query, params: params.map(toText) }));
}

/** Where a borrowed database is on the real server. */
export async function addressOf(database: SqlBackend): Promise<string> {
  const [row] = await queryRows(database, "select current_database() as name");
  return Object.assign(new URL(String(TEST_POSTGRES_URL)), { pathname: row?.name }).href;
}
