import type { Evidence, Strike } from "../evidence.js";
import { type Bound, boundOf, IDLE_SWEEP, TICK, TIMEOUT } from "../fault-kinds.js";
import { type Case, type Complain, nameOf, seconds } from "./case.js";

/** With no fault, a request starts within its second. */
const ON_THE_SECOND = 1000;
/** A write that lands just before its slot is served by the following one. */
const JUST_WRITTEN = 1250;
/** A fault longer ago than the horizon and a tick has no say. */
const MEMORY = 3 * TICK;

type Excuse = Pick<Strike, "at" | "until"> & Bound & { fault: string };

/** The faults of a run, each with what it may cost, in order of time. */
export function excusesOf({ strikes, plan }: Evidence): Excuse[] {
  const excuses: Excuse[] = strikes.map((strike) => {
    const bound = boundOf(strike.fault);
    // Without helper wakes, a free Worker gets through one budget of executions in each tick.
    const isStarved = plan.host === "workers-free" && strike.fault.startsWith("qstash") && bound.afterDue;
    return { ...strike, ...bound, ...(isStarved && { afterFault: TICK }) };
  });
  // P4: a writer that could not touch, and then could not arm either.
  const isRedis = ({ fault }: Strike) => fault.startsWith("redis");
  const untouched = new Set(strikes.filter(isRedis).map(({ invocation }) => invocation));
  for (const strike of strikes) {
    if (!strike.invocation || isRedis(strike) || !untouched.has(strike.invocation)) continue;
    excuses.push({ ...strike, fault: "both", afterFault: IDLE_SWEEP });
  }
  return excuses.sort((a, b) => a.at - b.at);
}

/** P3, P4 and P8: by when something that is due must have been dealt with. */
export function deadlineFor(due: number, excuses: Excuse[]) {
  const added = new Map<string, number>();
  let base = due;
  let deadline = due + ON_THE_SECOND;
  for (const { fault, at, until, adds = 0, afterDue = 0, afterFault } of excuses) {
    if (at > deadline) break;
    if (until + Math.max(afterFault ?? 0, MEMORY) < due) continue;
    added.set(fault, adds);
    base = Math.max(base, due + afterDue, afterFault === undefined ? 0 : until + afterFault);
    // With no helper to call, lanes that slow endpoints hold come free only when those time out.
    const kinds = [...added].filter(([, cost]) => cost > 0).map(([kind]) => kind);
    const isAlone = [...added.keys()].some((kind) => kind.startsWith("qstash"));
    const blocked = isAlone && kinds.some((kind) => kind.startsWith("consumer")) ? 2 * TIMEOUT : 0;
    const catchingUp = base > due ? CATCHING_UP : 0;
    deadline = base + ON_THE_SECOND + catchingUp + blocked + [...added.values()].reduce((sum, cost) => sum + cost, 0);
  }
  return deadline;
}

/** For the tick to sweep, and for its drain to work through what has piled up. */
const CATCHING_UP = 4000;

/** Returns the worst lateness. Only occurrences that no policy and no faulty endpoint of their own can delay count. */
export function checkLateness(schedule: Case, excuses: Excuse[], complain: Complain) {
  const { workflow, policy, calls } = schedule;
  if (workflow !== "healthy" || policy.overlap === "queue" || calls.some(({ action }) => action === "move")) return 0;
  let worst = 0;
  for (const row of schedule.rows) {
    if (row.trigger === "backfill" || schedule.reopenings(row).length > 0) continue;
    const dealtWithAt = schedule.deliveries.find(({ id }) => id === row.id)?.at ?? row.finishedAt;
    if (dealtWithAt === null || row.status === "cancelled") continue;
    // A manual run bears the time of the host that took the call.
    const ready = row.occurrence + (row.trigger === "manual" ? schedule.skew : schedule.jitter);
    const writes = calls.filter(({ sentAt, answeredAt }) => sentAt <= ready && ready < answeredAt + JUST_WRITTEN);
    const due = Math.max(ready, ...writes.map(({ answeredAt }) => answeredAt + JUST_WRITTEN));
    const deadline = deadlineFor(due, excuses);
    if (dealtWithAt > deadline) {
      complain("P4 lateness", `${nameOf(row)} waited until ${seconds(dealtWithAt)}, past ${seconds(deadline)}`);
    }
    worst = Math.max(worst, dealtWithAt - due);
  }
  return worst;
}
