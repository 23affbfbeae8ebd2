import type { World } from "../support/open-world.js";
import { START } from "./calendars.js";
import { chanceOf } from "./chance.js";
import type { SimulatedDatabase } from "./database.js";
import type { Evidence, Strike } from "./evidence.js";
import type { Fault } from "./fault-kinds.js";

export type Stage = ReturnType<typeof createStage>;

/** What the actors of a run share: the world, the dice, and the evidence that they leave. */
export function createStage(world: World, evidence: Evidence, { asApp }: SimulatedDatabase) {
  const { plan } = evidence;
  const chance = chanceOf(plan.seed, "faults");
  const now = () => world.now() - START;
  const spellOf = (fault: Fault) =>
    plan.spells.find((spell) => spell.fault === fault && spell.from <= now() && now() < spell.until);
  let unfinished = 0;

  return {
    world,
    plan,
    evidence,
    chance,
    now,
    spellOf,
    asApp,
    /** By schedule key: who waits to hear of its next claim. */
    claimListeners: new Map<string, () => void>(),
    /** By schedule key: who waits to hear that its consumer reports a step. */
    stepListeners: new Map<string, (name: string) => void>(),
    /** For each call of a sender object, the invocation that made it. */
    callerOf: new Map<number, number>(),
    /** Whether a fault that comes and goes takes this chance. `scale` thins out those that get many. */
    strikes(fault: Fault, scale = 1) {
      const spell = spellOf(fault);
      return spell !== undefined && chance.happens(spell.rate * scale);
    },
    note(fault: Fault, details: Partial<Strike> = {}) {
      evidence.strikes.push({ fault, at: now(), until: now(), ...details });
    },
    sleepUntil: (time: number) => world.sleep(time - now()),
    /** Starts an actor inside the world, where waiting does not move the clock. */
    spawn(actor: () => Promise<unknown>) {
      unfinished++;
      world.clock.after(0, () => {
        actor()
          .catch((error) => evidence.surprises.push(`the simulator failed: ${error.stack}`))
          .finally(() => unfinished--);
      });
    },
    isQuiet: () => unfinished === 0,
  };
}
