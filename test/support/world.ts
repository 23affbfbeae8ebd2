import { afterAll, onTestFinished, TestRunner } from "vitest";
import { closeDatabases } from "./databases.js";
import { openWorld, type WorldOptions } from "./open-world.js";

export { hasRealPostgres, hasRealRedis } from "./databases.js";
export type { Call } from "./network.js";
export type { ConsumerHandler, ConsumerRequest, World, WorldOptions } from "./open-world.js";

afterAll(closeDatabases);

/** A world that closes when its test ends. One made in `beforeAll` is the caller's to close. */
export async function createWorld(options?: WorldOptions) {
  const world = await openWorld(options);
  if (TestRunner.getCurrentTest()) onTestFinished(world.close);
  return world;
}
