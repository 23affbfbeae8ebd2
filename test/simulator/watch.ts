// Sees what reaches Postgres and QStash, behind every fault, and notes which invocation did it.
import { SECOND, START } from "./calendars.js";
import type { SimulatedDatabase } from "./database.js";
import type { Change, Wake } from "./evidence.js";
import type { Stage } from "./stage.js";
import { isOfLoad } from "./write-load.js";

const UNIQUE_VIOLATION = "23505";

export function readWake(body: string) {
  const { slot, helper } = JSON.parse(body);
  return { slot: slot * SECOND - START, isHelper: helper !== undefined };
}

export function watchPostgres({ world, evidence, now, claimListeners }: Stage, database: SimulatedDatabase) {
  const latest = new Map<string, Change>();
  const loadWriters = new Set<number | undefined>();
  world.intercept("postgres", async ({ invocation, body }, proceed) => {
    const isLoadWrite = isOfLoad(body) && body.includes("write_schedules");
    if (isLoadWrite) loadWriters.add(invocation?.id);
    const response = await proceed();
    for (const state of database.takeChanges()) {
      const before = latest.get(state.id);
      // A row that is deleted with its schedule has no key any more.
      const change = { ...state, key: state.key ?? before?.key, at: now(), invocation: invocation?.id ?? 0 };
      latest.set(state.id, change);
      if (isOfLoad(change.key)) continue;
      evidence.changes.push(change);
      if (change.attempt > (before?.attempt ?? 0)) evidence.claims.push(change);
      if (change.isLeased && !before?.isLeased) claimListeners.get(change.key)?.();
    }
    if (response.ok) return response;
    const { code, message } = await response.clone().json();
    if (code === UNIQUE_VIOLATION && evidence.plan.schedules.some(({ damage }) => damage === "next-is-taken"))
      return response;
    // A client whose call was cut off repeats it while the first write is still open, so both insert the same keys. The
    // scheduler then reads again, and checkWriteLoad checks the answer and that each key has one schedule.
    const isKeyTaken = isLoadWrite && code === UNIQUE_VIOLATION && message.includes("schedules_live_key");
    if (isKeyTaken && evidence.strikes.some((strike) => strike.invocation && loadWriters.has(strike.invocation)))
      return response;
    // Those that start with TL are the functions' own refusals, which the scheduler expects.
    if (!code?.startsWith("TL")) evidence.surprises.push(`Postgres refused a statement: ${code} ${message}`);
    return response;
  });
}

export function watchQstash({ world, evidence, now }: Stage) {
  const queued = new Map<string, Wake>();
  world.intercept("qstash", async ({ invocation, body: batch }, proceed) => {
    const replies = await (await proceed()).json();
    for (const [index, { body }] of JSON.parse(batch).entries()) {
      if (replies[index].deduplicated) continue;
      const wake = { at: now(), ...readWake(body), publisher: invocation?.id ?? 0, servedBy: [] };
      queued.set(body, wake);
      evidence.wakes.push(wake);
    }
    return Response.json(replies);
  });
  world.intercept("wake", ({ body }, proceed) => {
    const response = proceed();
    const { id, kind } = world.invocations.at(-1);
    if (kind !== "wake") evidence.surprises.push("the simulator lost track of a wake's invocation");
    queued.get(body)?.servedBy.push(id);
    return response;
  });
  return (body: string) => queued.get(body);
}
