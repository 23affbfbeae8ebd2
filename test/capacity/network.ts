import { scenario } from "../support/scenario.js";

/** The sizes that docs/performance.md reports take minutes, so smaller ones are the default. */
export const sized = (full: number, small: number) => (process.env.TEST_FULL_SIZE ? full : small);

/** Round trips in milliseconds. `sender` is a Worker's call of a sender object. */
const DISTANCES = { postgres: 20, redis: 5, qstash: 50, delivery: 50, sender: 10 };

/** A scenario whose services are as far away as real ones. */
export async function distantScenario({ distances = {}, ...options } = {}) {
  const stage = await scenario(options);
  const { world } = stage;
  const ms = { ...DISTANCES, ...distances };
  const thereAndBack = (roundTripMs: number) => async (_call, proceed) => {
    await world.sleep(roundTripMs / 2);
    const response = await proceed();
    await world.sleep(roundTripMs / 2);
    return response;
  };
  for (const service of ["postgres", "redis", "qstash", "sender"] as const)
    world.intercept(service, thereAndBack(ms[service]));
  world.intercept("wake", (_call, proceed) => world.sleep(ms.delivery).then(() => proceed()));
  return stage;
}

/** A consumer that takes 0.2 to 2 s, and keeps its peak of requests at once. */
export function ordinaryConsumer(world) {
  let count = 0;
  let open = 0;
  const handler = async () => {
    handler.peak = Math.max(handler.peak, ++open);
    await world.sleep(200 + Math.round(1800 * ((++count * 0.618_034) % 1)));
    open--;
    return new Response();
  };
  handler.peak = 0;
  return handler;
}

/** Of first attempts, in milliseconds. */
export function lateness(requests) {
  const sorted = requests
    .filter(({ json }) => json.data.attempt === 1)
    .map(({ at, json }) => at - Date.parse(json.data.scheduled_for))
    .sort((a, b) => a - b);
  const at = (share: number) => sorted[Math.ceil(sorted.length * share) - 1];
  return { count: sorted.length, min: sorted[0], p50: at(0.5), p99: at(0.99), max: at(1) };
}

/** Prints a figure for the docs, and answers it. */
export function report<T>(figures: T): T {
  if (process.env.TEST_FULL_SIZE) console.log(JSON.stringify(figures));
  return figures;
}
