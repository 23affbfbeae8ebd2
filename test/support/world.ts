import { onTestFinished, TestRunner } from "vitest";
import { openWorld, type WorldOptions } from "./open-world.js";
import { checkAgainstOpenApi } from "./openapi.js";

export type { Call } from "../../src/testing/network.js";
export { hasRealPostgres } from "./databases.js";
export type { ConsumerHandler, ConsumerRequest, World, WorldOptions } from "./open-world.js";

/** A world that closes when its test ends. One made in `beforeAll` is the caller's to close. */
export async function createWorld(options?: WorldOptions) {
  const world = await openWorld(options);
  checkAgainstOpenApi(world);
  if (TestRunner.getCurrentTest()) onTestFinished(world.close);
  return world;
}
