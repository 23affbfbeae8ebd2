import { type OldRelease, RELEASE_1, RELEASE_2 } from "../../scripts/upgrade/old-releases.js";
import { createScheduler } from "../../src/scheduler.js";
import { readSchema } from "../../src/schema/index.js";
import { folderWith } from "../cli/support.js";
import { createWorld, type World, type WorldOptions } from "../support/world.js";

const MODULES = ["scheduler.js", "sdk/client.js", "sdk/serve.js", "cli/program.js", "http/rest.js"];

/** The release's `createScheduler`, `createClient`, `serve`, `runProgram` and the rest. */
async function load({ number, load }: OldRelease) {
  return Object.assign({ number }, ...(await Promise.all(MODULES.map(load))));
}

export const release1 = await load(RELEASE_1);
export const release2 = Object.assign(await load(RELEASE_2), await RELEASE_2.load("schema/index.js"));

// Release 2 sends its wakes without a Content-Type, which today's stand-in for QStash refuses. A deployment of it can
// only have been working if the hosted service takes them.
const { createScheduler: createRelease2 } = release2;
release2.createScheduler = (options) => {
  const serviceFetch = (url, init) => {
    const type = url.endsWith("/v2/batch") && { "content-type": "application/json" };
    return fetch(url, { ...init, headers: { ...init.headers, ...type } });
  };
  return createRelease2({ ...options, serviceFetch });
};

/** A world in which an old release runs on its own schema. */
export async function worldOf(release, options?: WorldOptions) {
  const world = await createWorld({ ...options, migrate: false, release: release.createScheduler });
  // Release 1's scheduler has its schema built in.
  await world.run(world.scheduler.migrate(release.readSchema?.()));
  // The first tick came before the schema, and logged an error about that.
  world.logs.length = 0;
  return world;
}

/** An old release's client, whichever release answers it. */
export const clientOf = (release, world: World, apiKey = world.env.TICKLESS_API_KEY) =>
  release.createClient({ url: world.env.TICKLESS_URL, apiKey, retries: 0 });

/** An old release's command line. It answers what the command wrote, and throws if the command failed. */
export function commandLineOf(release, world: World, cwd = folderWith()) {
  return async (...args) => {
    let output = "";
    const stream = { write: (text) => (output += text) };
    const { TICKLESS_URL, TICKLESS_API_KEY } = world.env;
    const surroundings = { env: { TICKLESS_URL, TICKLESS_API_KEY }, cwd, fetch: world.fetch, clock: world.clock };
    const running = release.runProgram(args, { ...surroundings, stdout: stream, stderr: stream });
    // Only the doctor waits for time to pass.
    const code = await (args[0] === "doctor" ? world.run(running) : running);
    if (code !== 0) throw new Error(`"${args.join(" ")}" exited with ${code}: ${output}`);
    return output;
  };
}

export const migrate = (world: World) =>
  world.run(createScheduler({ env: world.env, host: "cloudflare", clock: world.clock }).migrate(readSchema()));

export async function upgrade(world: World) {
  await migrate(world);
  world.redeploy({}, createScheduler);
}

export const rollBack = (world: World) => world.redeploy({}, release2.createScheduler);

/** Release 2 and today's code behind one address, as in a gradual rollout. They take requests and ticks by lot. */
export function sideBySide(options) {
  const both = [release2.createScheduler(options), createScheduler(options)];
  const pick = () => both[Math.floor(options.random() * 2)];
  return { ...both[1], fetch: (request) => pick().fetch(request), tick: () => pick().tick() };
}

/** Both releases get every wake and every tick at the same moment, and race for the same rows. */
export function racing(options) {
  const both = [release2.createScheduler(options), createScheduler(options)];
  const inTurn = () => [...both.reverse()];
  const shared = sideBySide(options);
  async function fetch(request: Request) {
    if (!request.url.endsWith("/engine/wake")) return shared.fetch(request);
    return (await Promise.all(inTurn().map((each) => each.fetch(request.clone()))))[0];
  }
  return { ...shared, fetch, tick: () => Promise.all(inTurn().map((each) => each.tick())) };
}
