import { importRelease1 } from "../../scripts/upgrade/release-1.js";
import { createScheduler } from "../../src/scheduler.js";
import { readSchema } from "../../src/schema/index.js";
import { createWorld, type World, type WorldOptions } from "../support/world.js";

const modules = ["scheduler.js", "sdk/client.js", "sdk/serve.js", "cli/program.js", "http/rest.js"];
/** Release 1's `createScheduler`, `createClient`, `serve`, `runProgram` and the rest. */
export const release1 = Object.assign({}, ...(await Promise.all(modules.map(importRelease1))));

/** A world in which release 1 runs on its own schema. */
export async function worldOfRelease1(options?: WorldOptions) {
  const world = await createWorld({ ...options, migrate: false, release: release1.createScheduler });
  await world.run(world.scheduler.migrate());
  // The first tick came before the schema.
  world.logs.length = 0;
  return world;
}

/** Release 1's client, whichever release answers it. */
export const oldClient = (world: World, apiKey = world.env.TICKLESS_API_KEY) =>
  release1.createClient({ url: world.env.TICKLESS_URL, apiKey, retries: 0 });

export const migrate = (world: World) =>
  world.run(createScheduler({ env: world.env, host: "cloudflare", clock: world.clock }).migrate(readSchema()));

export async function upgrade(world: World) {
  await migrate(world);
  world.redeploy({}, createScheduler);
}

export const rollBack = (world: World) => world.redeploy({}, release1.createScheduler);

/** Both releases behind one address, as in a gradual rollout. They take requests and ticks by lot. */
export function sideBySide(options) {
  const both = [release1.createScheduler(options), createScheduler(options)];
  const pick = () => both[Math.floor(options.random() * 2)];
  return { ...both[1], fetch: (request) => pick().fetch(request), tick: () => pick().tick() };
}

/** Both releases get every wake and every tick at the same moment, and race for the same rows. */
export function racing(options) {
  const both = [release1.createScheduler(options), createScheduler(options)];
  const inTurn = () => [...both.reverse()];
  const shared = sideBySide(options);
  async function fetch(request: Request) {
    if (!request.url.endsWith("/engine/wake")) return shared.fetch(request);
    return (await Promise.all(inTurn().map((each) => each.fetch(request.clone()))))[0];
  }
  return { ...shared, fetch, tick: () => Promise.all(inTurn().map((each) => each.tick())) };
}
