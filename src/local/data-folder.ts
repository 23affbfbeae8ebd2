import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { isPortFree, LOOPBACK } from "./loopback.js";
import { StartupError } from "./startup-error.js";

/** What lasts across restarts. One stack has it at a time, since PGlite does not notice a second process. */
export interface DataFolder {
  path: string;
  /** The text saved under this name, if any. */
  read(name: string): Promise<string | undefined>;
  write(name: string, text: string): Promise<void>;
  /** Opens a store in a subfolder. One whose first opening was cut short is made again from nothing. */
  openStore<Store>(name: string, open: (path: string) => Promise<Store>): Promise<Store>;
  close(): Promise<void>;
}

const LOCK_NAME = /^lock-(\d+)-(\d+)$/;

/** `port` is one that the caller holds for as long as it uses the folder. */
export async function openDataFolder(folder: string, port: number): Promise<DataFolder> {
  const path = resolve(folder);
  const created = await mkdir(path, { recursive: true, mode: 0o700 });
  if (created) await writeFile(join(path, ".gitignore"), "*\n");
  const unlock = await lock(path, port);

  return {
    path,
    close: unlock,
    async read(name: string): Promise<string | undefined> {
      const file = join(path, name);
      return existsSync(file) ? (await readFile(file, "utf8")).trim() : undefined;
    },
    async write(name: string, text: string): Promise<void> {
      const draft = join(path, `${name}.draft`);
      await writeFile(draft, `${text}\n`, { mode: 0o600 });
      await rename(draft, join(path, name));
    },
    async openStore<Store>(name: string, open: (path: string) => Promise<Store>): Promise<Store> {
      const storePath = join(path, name);
      const unfinished = `${storePath}.unfinished`;
      if (existsSync(unfinished)) await rm(storePath, { recursive: true, force: true });
      if (!existsSync(storePath)) await writeFile(unfinished, "");
      const store = await open(storePath);
      await rm(unfinished, { force: true });
      return store;
    },
  };
}

/**
 * Each contender writes a file of its own and then looks for rivals, so two that start together cannot both win.
 * A rival lives only if its process exists and its port is held: ids are reused, and a zombie keeps its own.
 */
async function lock(path: string, port: number): Promise<() => Promise<void>> {
  const ownName = `lock-${process.pid}-${port}`;
  const unlock = (): Promise<void> => rm(join(path, ownName), { force: true });
  await writeFile(join(path, ownName), "");

  for (const name of await readdir(path)) {
    const match = LOCK_NAME.exec(name);
    if (!match || name === ownName) continue;
    const [rivalPid, rivalPort] = [Number(match[1]), Number(match[2])];
    if (rivalPort !== port && processExists(rivalPid) && !(await isPortFree(rivalPort))) {
      await unlock();
      throw new StartupError(
        `The data folder ${path} is in use by the Tickless at http://${LOOPBACK}:${rivalPort} (process ${rivalPid}). ` +
          "Stop that one, or set TICKLESS_DATA_DIR to another folder.",
      );
    }
    await rm(join(path, name), { force: true });
  }
  return unlock;
}

function processExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
