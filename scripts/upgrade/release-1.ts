// The previous release, built from its own commit with its own lock file.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const COMMIT = "fc3421c";
const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** It stays there for later runs. */
export const RELEASE_1 = join(tmpdir(), `tickless-${COMMIT}`);

export function buildRelease1(): void {
  if (existsSync(RELEASE_1)) return;
  const draft = mkdtempSync(`${RELEASE_1}-`);
  try {
    execFileSync("tar", ["-x", "-C", draft], { input: archive() });
    // Its `prepare` script builds it.
    execFileSync("npm", ["ci", "--prefer-offline", "--no-audit", "--no-fund"], { cwd: draft, stdio: "pipe" });
    renameSync(draft, RELEASE_1);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

function archive(): Buffer {
  try {
    return execFileSync("git", ["archive", COMMIT], { cwd: ROOT, maxBuffer: Number.POSITIVE_INFINITY, stdio: "pipe" });
  } catch (cause) {
    throw new Error(`Release 1 is commit ${COMMIT}, which this clone lacks. Run: git fetch --unshallow`, { cause });
  }
}

/** Loads one of its modules, by the path under dist/. */
export function importRelease1<Module>(path: string): Promise<Module> {
  return import(pathToFileURL(join(RELEASE_1, "dist", path)).href);
}
