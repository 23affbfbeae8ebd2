// The faults of the clock object and its runners. A slot that the clock has accepted counts as a wake.
import { unreachable } from "../../../src/testing/network.js";
import { SECOND, START } from "../calendars.js";
import type { Strike } from "../evidence.js";
import type { Stage } from "../stage.js";

const LEAD = 2 * SECOND;
const CALL_TIMEOUT = 2500;

const nameOf = ({ url }: { url: string }) => url.slice(url.lastIndexOf("/") + 1);
const slotsIn = ({ json }): number[] => (json?.slots ?? []).map((slot: number) => slot * SECOND - START);
const hitBy = ({ cause, notBefore }): Partial<Strike> =>
  cause === "helper" ? { slots: [], hitHelper: true } : { slots: [notBefore - START] };

/** The slots whose alarm would ring between these times. */
function ringingBetween(from: number, until: number) {
  const first = Math.floor(from / SECOND);
  return Array.from({ length: Math.ceil((until + LEAD) / SECOND) - first + 1 }, (_, at) => (first + at) * SECOND);
}

export function disturbAlarms(stage: Stage) {
  const { world, chance, evidence, now, spellOf, strikes, note } = stage;
  /** A clock whose alarm has not rung misses every slot until something else reaches it. */
  const silences: Strike[] = [];
  const endSilences = () => {
    for (const strike of silences.splice(0)) strike.slots = ringingBetween(strike.at, now());
  };

  world.intercept("clock", async (call, proceed) => {
    const [name, invocation] = [nameOf(call), call.invocation?.id];
    const hit = name === "take" ? hitBy(call.json) : { slots: slotsIn(call), hitHelper: name === "callHelpers" };
    if (spellOf("object-down")) {
      const hangs = chance.happens(0.3);
      note("object-down", { ...hit, invocation, until: now() + (hangs ? CALL_TIMEOUT : 0) });
      return hangs ? world.never() : Promise.reject(unreachable("Durable Object is overloaded"));
    }
    if (name === "take" && strikes("object-reset")) {
      // The clock has stored that these slots have begun, and dies before it has told their runners.
      note("object-reset", { slots: [...hit.slots, ...ringingBetween(now(), now())], hitHelper: true });
      call.invocation.kill();
      resetObjects(stage);
      return world.never();
    }
    const response = await proceed();
    if (name === "take") return response;
    endSilences();
    const wake = { at: now(), publisher: invocation ?? 0 };
    for (const slot of hit.slots) {
      const isKnown = evidence.wakes.some((other) => other.slot === slot && !other.isHelper);
      if (!isKnown) evidence.wakes.push({ ...wake, slot, isHelper: false, servedBy: [] });
    }
    for (let count = hit.hitHelper ? call.json : 0; count > 0; count--) {
      evidence.wakes.push({ ...wake, slot: now(), isHelper: true, servedBy: [] });
    }
    if (!strikes("object-answer-lost")) return response;
    note("object-answer-lost");
    throw unreachable("Network connection lost");
  });

  world.intercept("wake", async ({ json: { job } }, proceed) => {
    const fault = (["alarm-lost", "alarm-late"] as const).find((kind) => strikes(kind, 0.7));
    if (fault) note(fault, job ? hitBy(job) : {});
    if (fault && !job) silences.push(evidence.strikes.at(-1));
    if (fault === "alarm-lost") return new Response();
    await world.sleep(fault ? chance.pick([1, 3, 10, 25, 60]) * SECOND : chance.between(1, 40));
    if (strikes("alarm-repeats")) {
      note("alarm-repeats");
      world.clock.after(chance.pick([0, 30, 2500]), () => void proceed().catch(() => {}));
    }
    return proceed();
  });
}

/** Every object loses its memory, and each runner that is draining dies. */
function resetObjects({ world, note }: Stage) {
  const running = world.invocations.filter(({ endedAt, kind }) => kind === "wake" && endedAt === undefined);
  for (const { id } of running) note("crash", { invocation: id });
  for (const object of world.clockObjects.values()) object.reset();
}

/** Tells each wake which runners served it, once the run is over. */
export function linkRunners({ world, evidence }: Stage) {
  for (const { id, job } of world.invocations) {
    if (!job) continue;
    const at = job.notBefore - START;
    for (const wake of evidence.wakes) {
      // One runner serves all the slots that have passed, and the helpers of one call cannot be told apart.
      const isItsSlot = wake.slot === at || (wake.slot < at && wake.servedBy.length === 0);
      const isServed = job.cause === "helper" ? wake.slot === at : isItsSlot;
      if (isServed && wake.isHelper === (job.cause === "helper")) wake.servedBy.push(id);
    }
  }
}
