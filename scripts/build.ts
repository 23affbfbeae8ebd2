// Builds dist/: the package as tsc emits it, and the Worker as one file, which `npm start` and the tests run.
// With --quick it neither checks types nor writes declarations.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { inlineLibraries } from "./inline-libraries.js";
import { WORKER_BUNDLE } from "./worker-bundle.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const DIST = join(ROOT, "dist");

async function compile(outDir: string, quick: boolean): Promise<void> {
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const flags = quick ? ["--noCheck", "--declaration", "false"] : [];
  const compiler = spawn(process.execPath, [tsc, "--outDir", outDir, ...flags], { cwd: ROOT, stdio: "inherit" });
  const [status] = await once(compiler, "exit");
  if (status !== 0) throw new Error("tsc found errors.");
}

async function bundleWorker(outDir: string): Promise<void> {
  await build({ ...WORKER_BUNDLE, outfile: join(outDir, "worker.js") });
}

async function copySql(outDir: string): Promise<void> {
  await cp(join(ROOT, "src/schema"), join(outDir, "schema"), {
    recursive: true,
    filter: (path) => !path.endsWith(".ts"),
  });
}

async function listFiles(folder: string): Promise<string[]> {
  const names = await readdir(folder, { recursive: true });
  return names.filter((name) => /\.(js|ts|json|sql|md)$/.test(name));
}

/** Replaces each file by a rename, so that a running stack or a second build never reads half of one. */
async function publish(staging: string, prune: boolean): Promise<void> {
  const built = await listFiles(staging);
  for (const name of built) {
    const content = await readFile(join(staging, name), "utf8");
    const target = join(DIST, name);
    const draft = `${target}.${process.pid}.draft`;
    await mkdir(dirname(target), { recursive: true });
    await writeFile(draft, content, { mode: content.startsWith("#!") ? 0o755 : 0o644 });
    await rename(draft, target);
  }
  // A quick build writes no declarations, so it keeps them. SQL that is left over would be installed.
  const stale = (await listFiles(DIST)).filter((name) => !built.includes(name) && (prune || name.endsWith(".sql")));
  await Promise.all(stale.map((name) => rm(join(DIST, name), { force: true })));
}

const { quick = false } = parseArgs({ options: { quick: { type: "boolean" } } }).values;
const staging = await mkdtemp(join(tmpdir(), "tickless-build-"));
try {
  for (const outcome of await Promise.allSettled([compile(staging, quick), bundleWorker(staging)])) {
    if (outcome.status === "rejected") throw outcome.reason;
  }
  await inlineLibraries(staging);
  await copySql(staging);
  await publish(staging, !quick);
} catch (error) {
  console.error(`The build failed: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
} finally {
  await rm(staging, { recursive: true, force: true });
}
