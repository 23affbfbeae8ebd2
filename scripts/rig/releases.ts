import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { type ObjectClass, SENDER_CLASS } from "../../src/engine/durable-objects.js";
import type { Env } from "../../src/local/variables.js";
import { createScheduler } from "../../src/scheduler.js";
import { readSchema } from "../../src/schema/index.js";
import { RELEASE_2 } from "../upgrade/old-releases.js";
import { bundle } from "./runtime.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A version of Tickless. */
export interface Release {
  /** Its Worker's bundle. */
  script: string;
  /** The classes of Durable Object that a deployment of it binds. */
  objects: ObjectClass[];
  /** Its scheduler, in this process. */
  open(env: Env): { fetch(request: Request): Promise<Response>; migrate(): Promise<unknown> };
}

export async function currentRelease(minify = true): Promise<Release> {
  return {
    script: await bundle({ minify }),
    objects: [SENDER_CLASS],
    open: (env) => openScheduler({ createScheduler, readSchema }, env),
  };
}

export async function previousRelease(): Promise<Release> {
  await RELEASE_2.build();
  const scheduler = await RELEASE_2.load<{ createScheduler: typeof createScheduler }>("scheduler.js");
  const schema = await RELEASE_2.load<{ readSchema: typeof readSchema }>("schema/index.js");
  return {
    script: await bundle({ entry: join(RELEASE_2.folder, "src/hosts/cloudflare.ts") }),
    objects: [],
    open: (env) => openScheduler({ ...scheduler, ...schema }, env),
  };
}

function openScheduler(
  modules: { createScheduler: typeof createScheduler; readSchema: typeof readSchema },
  env: Env,
): ReturnType<Release["open"]> {
  const { fetch, migrate } = modules.createScheduler({ env, host: "cloudflare" });
  return { fetch, migrate: () => migrate(modules.readSchema()) };
}

/** One module that needs no loader, which would slow it. */
export async function compileForNode(entry: string): Promise<URL> {
  const outfile = join(scratchFolder(), "main.mjs");
  await build({ entryPoints: [entry], outfile, bundle: true, packages: "external", platform: "node", format: "esm" });
  return pathToFileURL(outfile);
}

/** Inside node_modules, so that what lies there finds the dependencies. */
function scratchFolder(): string {
  const cache = join(ROOT, "node_modules/.cache/tickless");
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, "rig-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
