import { seededRandom } from "../../src/testing/seeded-random.js";

export type Chance = ReturnType<typeof chanceOf>;

/** Each part of a run draws from a stream of its own, so that a change to one leaves the others as they were. */
export function chanceOf(seed: number, stream: string) {
  const random = seededRandom(`${seed}/${stream}`);
  const between = (low: number, high: number) => low + Math.floor(random() * (high - low + 1));
  return {
    between,
    happens: (probability: number) => random() < probability,
    pick: <T>(choices: readonly T[]) => choices[between(0, choices.length - 1)],
    times: <T>(low: number, high: number, make: () => T) => Array.from({ length: between(low, high) }, make),
  };
}
