// Earlier releases, each built from its own commit with its own lock file.
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const run = promisify(execFile);

export interface OldRelease {
  number: number;
  /** The build stays there for later runs. */
  folder: string;
  /** Does nothing if the folder exists. */
  build(): Promise<void>;
  /** Loads one of its modules, by the path under dist/. */
  load<Module>(path: string): Promise<Module>;
}

export const RELEASE_1: OldRelease = oldRelease(1, "fc3421c");
export const RELEASE_2: OldRelease = oldRelease(2, "e6716cf");

function oldRelease(number: number, commit: string): OldRelease {
  const folder = join(tmpdir(), `tickless-${commit}`);
  return {
    number,
    folder,
    load: (path) => import(pathToFileURL(join(folder, "dist", path)).href),
    async build(): Promise<void> {
      if (existsSync(folder)) return;
      // The draft gets its name only when it is whole, so that an interrupted build is never taken for a finished one.
      const draft = mkdtempSync(`${folder}-`);
      try {
        await run("git", ["archive", "--output", join(draft, "source.tar"), commit], { cwd: ROOT }).catch((cause) => {
          const reason = `Release ${number} is commit ${commit}, which this clone lacks. Run: git fetch --unshallow`;
          throw new Error(reason, { cause });
        });
        await run("tar", ["-xf", "source.tar"], { cwd: draft });
        // The `prepare` script is left out because it checks the types, which takes longer than the build.
        await run("npm", ["ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"], { cwd: draft });
        await run("npm", ["run", "prestart"], { cwd: draft });
        renameSync(draft, folder);
      } finally {
        rmSync(draft, { recursive: true, force: true });
      }
    },
  };
}
