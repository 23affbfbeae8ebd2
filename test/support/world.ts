import { onTestFinished, TestRunner } from "vitest";
import { openWorld, type World, type WorldOptions } from "./open-world.js";
import { checkAgainstOpenApi } from "./openapi.js";

export type { Call } from "../../src/testing/network.js";
export { hasRealPostgres } from "./databases.js";
export type { ConsumerHandler, ConsumerRequest, World, WorldOptions } from "./open-world.js";

/** A world that closes when its test ends. One made in `beforeAll` is the caller's to close. */
export async function createWorld(options?: WorldOptions) {
  const world = await openWorld(options);
  checkAgainstOpenApi(world);
  if (TestRunner.getCurrentTest()) onTestFinished(world.close);
  if (!options?.wakeups && world.wakeups !== "qstash") skipOnUpstashFaults(world);
  return world;
}

/** A test that disturbs Redis, QStash or its wakes says nothing of an arrangement that has none of them. */
function skipOnUpstashFaults(world: World) {
  for (const method of ["intercept", "down"]) {
    const original = world[method];
    world[method] = (service, ...rest) => {
      if (["redis", "qstash", "wake"].includes(service)) TestRunner.getCurrentTest().context.skip("it needs QStash");
      return original(service, ...rest);
    };
  }
}
