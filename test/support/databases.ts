import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { PGlite } from "@electric-sql/pglite";
import type { Clock } from "../../src/engine/clock.js";
import { openEmbeddedRedis, openRedis, withExpiryOn } from "../../src/local/stand-ins/redis-backends.js";
import { openPostgres, pgliteBackend, type SqlBackend } from "../../src/local/stand-ins/sql-backends.js";

const { TEST_POSTGRES_URL, TEST_REDIS_URL } = process.env;
export const hasRealPostgres = Boolean(TEST_POSTGRES_URL);
export const hasRealRedis = Boolean(TEST_REDIS_URL);

const uniqueName = () => `tickless_test_${randomBytes(8).toString("hex")}`;

const opened: SqlBackend[] = [];
const idle: SqlBackend[] = [];

/** A database without the `tickless` schema. Closing it only makes it free for the next borrower. */
export async function borrowDatabase(): Promise<SqlBackend> {
  const backend = idle.pop() ?? (await (TEST_POSTGRES_URL ? createDatabase(TEST_POSTGRES_URL) : bootPglite()));
  if (!opened.includes(backend)) opened.push(backend);
  await backend.query({ query: "drop schema if exists tickless, tickless_v2 cascade", params: [] });
  return { ...backend, close: async () => void idle.push(backend) };
}

/** Ends PGlite, or drops the throwaway databases. Call it after the last world has closed. */
export async function closeDatabases() {
  idle.length = 0;
  await Promise.all(opened.splice(0).map((backend) => backend.close()));
}

async function createDatabase(serverUrl: string): Promise<SqlBackend> {
  const administer = async (query: string) => {
    const server = await openPostgres(serverUrl);
    await server.query({ query, params: [] }).finally(server.close);
  };
  const name = uniqueName();
  await administer(`create database ${name}`);
  const url = new URL(serverUrl);
  url.pathname = name;
  const backend = await openPostgres(url.href);
  return { ...backend, close: () => backend.close().then(() => administer(`drop database ${name} with (force)`)) };
}

/** Most of a first boot is initdb, so its result is kept for later test files and runs. */
async function bootPglite() {
  const modules = new URL("../../node_modules/", import.meta.url);
  const { version } = JSON.parse(await readFile(new URL("@electric-sql/pglite/package.json", modules), "utf8"));
  const cache = new URL(".cache/tickless/", modules);
  const dump = new URL(`pglite-${version}.tar`, cache);
  if (existsSync(dump)) return pgliteBackend(await PGlite.create({ loadDataDir: new Blob([await readFile(dump)]) }));
  const database = await PGlite.create();
  // Written under another name first, since test files boot side by side.
  const draft = new URL(uniqueName(), cache);
  await mkdir(cache, { recursive: true });
  await writeFile(draft, Buffer.from(await (await database.dumpDataDir("none")).arrayBuffer()));
  await rename(draft, dump);
  return pgliteBackend(database);
}

/** An empty Redis whose keys expire by the given clock. */
export async function openTestRedis(clock: Clock) {
  if (!TEST_REDIS_URL) return openEmbeddedRedis(clock);
  const backend = withExpiryOn(clock, await openRedis(TEST_REDIS_URL, `${uniqueName()}:`));
  return { ...backend, close: () => backend.wipe().finally(backend.close) };
}
