// A run of sequences, under the same faults as any other run and those of their consumer.
import { MINUTE, SECOND } from "./calendars.js";
import { type Chance, chanceOf } from "./chance.js";
import { faultsOf, type Wakeups } from "./fault-kinds.js";
import { planRun } from "./plan.js";
import { planSpells } from "./spells.js";

export type PlannedStep =
  { name: string; kind: "run"; ms: number; failures: number } | { name: string; kind: "sleep" | "wait"; ms: number };

export interface PlannedSequence {
  key: string;
  at: number;
  steps: PlannedStep[];
  /** How often its consumer dies at a step, and how often a webhook reaches it twice. */
  mishaps: number;
  /** Each is made at a time, or the moment that the consumer reports the step with that name. */
  calls: { action: "signal" | "pause" | "cancel"; when: number | string; lastsMs: number }[];
}

export const SEQUENCE_WORKFLOW = "drip";
export const SEQUENCE_SECRET = `whsec_${"A".repeat(44)}`;
export const RETRIES_PER_STEP = 2;
export const FIRST_START = MINUTE;

/** Every seventh seed runs sequences in place of calendars. */
export function planSeed(seed: number, wakeups: Wakeups = "qstash") {
  return seed % 7 === 0 ? planSequenceRun(seed, wakeups) : planRun(seed, wakeups);
}

export function planSequenceRun(seed: number, wakeups: Wakeups = "qstash") {
  const chance = chanceOf(seed, "sequences");
  let count = 0;
  const sequences = chance.times(8, 16, () => planSequence(chance, `sequence-${++count}`));
  const moments = sequences.flatMap(({ at, steps }) => {
    let time = at;
    return [at, ...steps.map(({ ms }) => (time += ms))];
  });
  const workflow = { id: SEQUENCE_WORKFLOW, host: "app", isHealthy: true, cap: null, limits: [] };
  return {
    ...planRun(seed, wakeups),
    shape: "sequence",
    span: 5 * MINUTE,
    workflows: [{ ...workflow, secret: SEQUENCE_SECRET }],
    spells: planSpells(
      chance,
      moments,
      faultsOf(wakeups).filter((fault) => !fault.startsWith("consumer")),
    ),
    ...{ schedules: [], limitEdits: [], writeLoad: null, transactions: null, hold: null },
    sequences,
  };
}

function planSequence(chance: Chance, key: string): PlannedSequence {
  const at = FIRST_START + chance.between(0, 60) * SECOND;
  let count = 0;
  const steps = chance.times(3, 8, (): PlannedStep => {
    const kind = chance.pick(["run", "run", "run", "sleep", "wait", "wait"] as const);
    const name = `${kind} ${++count}`;
    if (kind !== "run") return { name, kind, ms: chance.pick([1, 5, 30, 90]) * SECOND };
    return { name, kind, ms: chance.pick([0, 20, 20, 3000]), failures: chance.pick([0, 0, 0, 1, RETRIES_PER_STEP]) };
  });
  const when = () => (chance.happens(0.6) ? chance.pick(steps).name : at + chance.between(-5 * SECOND, MINUTE));
  const call = (action) => ({ action, when: when(), lastsMs: chance.pick([50, 4 * SECOND, 40 * SECOND]) });
  const stops = chance.pick([[], [], ["pause"], ["cancel"]]).map(call);
  const calls = [...chance.times(0, 4, () => call("signal")), ...stops];
  return { key, at, steps, mishaps: chance.pick([0, 0, 0.05, 0.15]), calls };
}
