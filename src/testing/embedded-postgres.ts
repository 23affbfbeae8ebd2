import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { pgliteBackend, type SqlBackend } from "../local/stand-ins/sql-backends.js";

// That report runs on a timer which never stops, and would keep the process from ending.
const startParams = [...PGlite.defaultStartParams, "-c", "log_startup_progress_interval=0"];

/** An empty Postgres in memory. Most of a first start is initdb, so its result is kept in node_modules/.cache. */
export async function startEmbeddedPostgres(): Promise<SqlBackend> {
  const pglite = join(dirname(createRequire(import.meta.url).resolve("@electric-sql/pglite")), "..");
  const { version } = JSON.parse(await readFile(join(pglite, "package.json"), "utf8"));
  const dump = join(pglite, `../../.cache/tickless/pglite-${version}.tar`);
  if (existsSync(dump)) {
    return pgliteBackend(await PGlite.create({ startParams, loadDataDir: new Blob([await readFile(dump)]) }));
  }
  const database = await PGlite.create({ startParams });
  // A folder that cannot be written costs only time.
  await save(dump, await database.dumpDataDir("none")).catch(() => {});
  return pgliteBackend(database);
}

/** Under another name first, since test files start side by side. */
async function save(path: string, content: Blob): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, Buffer.from(await content.arrayBuffer()));
  await rename(draft, path);
}
