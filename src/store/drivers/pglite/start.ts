import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { type Extension, PGlite } from "@electric-sql/pglite";

/**
 * Postgres sets timers to report statistics and progress. They cannot interrupt a query in WebAssembly, and would only
 * keep an idle process from ending.
 */
const withoutTimers: Extension = {
  name: "without-timers",
  async setup(_database, options) {
    function instantiateWasm(imports: WebAssembly.Imports, done: unknown): unknown {
      Object.assign(imports.env ?? {}, { _setitimer_js: () => 0 });
      return options.instantiateWasm(imports, done);
    }
    return { emscriptenOpts: { ...options, instantiateWasm } };
  },
};

/** Most of a new database's start is initdb, so its result is kept in node_modules/.cache. */
export async function startPglite(dataDir?: string): Promise<PGlite> {
  const options = { dataDir, extensions: { withoutTimers } };
  if (dataDir && existsSync(dataDir)) return PGlite.create(options);
  const pglite = join(dirname(createRequire(import.meta.url).resolve("@electric-sql/pglite")), "..");
  const { version } = JSON.parse(await readFile(join(pglite, "package.json"), "utf8"));
  const dump = join(pglite, `../../.cache/tickless/pglite-${version}.tar`);
  if (existsSync(dump)) {
    return PGlite.create({ ...options, loadDataDir: new Blob([await readFile(dump)]) });
  }
  const database = await PGlite.create(options);
  // A folder that cannot be written costs only time.
  await save(dump, await database.dumpDataDir("none")).catch(() => {});
  return database;
}

/**
 * The file is written under another name and then renamed, or a test file that starts meanwhile could read half of it.
 */
async function save(path: string, content: Blob): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, Buffer.from(await content.arrayBuffer()));
  await rename(draft, path);
}
