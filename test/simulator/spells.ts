import { MINUTE, SECOND } from "./calendars.js";
import type { Chance } from "./chance.js";
import type { Fault } from "./fault-kinds.js";

/** A stretch of time in which one fault strikes. */
export interface Spell {
  fault: Fault;
  from: number;
  until: number;
  /** The share of its chances that a fault takes, unless it is an outage. */
  rate: number;
}

/** Until then, a run sets up its workflows and schedules in peace. */
export const FIRST_CALL_AT = 5 * SECOND;

/** Those that cost outcomes, and those that widen the gap between a claim and its outcome, count twice. */
const FAMILIES = [
  /crash/,
  /postgres/,
  /postgres/,
  /redis/,
  /qstash/,
  /tick|clock|timer/,
  /sender/,
  /consumer/,
  /slow|hangs/,
  /notification/,
  /process/,
  /alarm/,
  /object/,
];

/** No fault, one, or a mix. Spells begin around the given moments, and those of a mix often around the same one. */
export function planSpells(chance: Chance, moments: number[], possible: Fault[]): Spell[] {
  const families = FAMILIES.filter((family) => possible.some((fault) => family.test(fault)));
  const count = chance.pick([0, 1, 1, 1, 1, 2, 3, 3, 4, 5, 7]);
  const faults = chance.times(count, count, () => {
    const family = count === 1 ? /./ : chance.pick(families);
    return chance.pick(possible.filter((fault) => family.test(fault)));
  });
  const shared = chance.pick(moments);
  const around = () => (chance.happens(0.6) ? shared : chance.pick(moments));
  return faults.flatMap((fault) => chance.times(1, 3, () => planSpell(chance, fault, around())));
}

/** One kind of slow consumer, or all of them together, for the first minutes. */
export function planSlowSpells(chance: Chance): Spell[] {
  const kinds = chance.pick<Fault[]>([["consumer-hangs"], ["consumer-slow", "consumer-hangs", "consumer-drips"]]);
  return kinds.map((fault) => ({ fault, from: FIRST_CALL_AT, until: 2 * MINUTE, rate: kinds.length > 1 ? 0.6 : 1 }));
}

function planSpell(chance: Chance, fault: Fault, moment: number): Spell {
  // A consumer's or a sender object's fault has its chances only when a request comes.
  const leads = /consumer|sender/.test(fault) ? [-61_000, -50] : [-125_000, -61_000, -3000, -50, 30, 200];
  const from = Math.max(moment + chance.pick(leads), FIRST_CALL_AT);
  const length = chance.pick([2, 7, 7, 40, 130, 200]) * SECOND;
  return { fault, from, until: Math.max(from, moment) + length, rate: chance.pick([0.2, 0.5, 1]) };
}
