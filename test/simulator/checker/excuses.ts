// Which faults bear on a wait, and what they may cost it. A fault excuses only what it hit: a slot, or an invocation
// that had the row to write, to arm or to send.
import { SECOND } from "../calendars.js";
import type { Change, Strike } from "../evidence.js";
import { type Bound, boundOf, IDLE_SWEEP, LEASE, SWEEP, TICK, TIMEOUT } from "../fault-kinds.js";
import type { Indexed } from "./index-evidence.js";

/** With no fault, a request starts within its second. */
export const ON_THE_SECOND = 1000;
/** A write that lands just before its slot is served by the following one. */
export const JUST_WRITTEN = 1250;
/** A slot that is nearer to a write than this may be served before the write shows. */
const TOO_NEAR = 250;
/** A fault longer ago than the horizon and a tick has no say. */
const MEMORY = 3 * TICK;
/** For the tick to sweep, and for its drain to work through what has piled up. */
const CATCHING_UP = 4000;

/** Requests that one invocation starts at once. What is due beyond that is shared out among helpers. */
const WIDTH = { "workers-free": 5, "workers-paid": 240, vercel: 46, node: 240 };
const MAX_DRAINS = { "workers-free": 6, "workers-paid": 70, vercel: 16, node: 1000 };
const SENDERS_REST = 60 * SECOND;
const SHARING_OUT = 3000;

/** A stretch in which an execution could have been sent, and was not. */
export interface Wait {
  /** When it could first have gone. */
  from: number;
  /** When it must go by the second: later than `from` if it had only just been written. */
  due: number;
  until: number;
  /** The write that made it due. */
  written: Change | undefined;
  /** The writes to it while it waited, and to the rows that it waited behind. */
  touches: Change[];
  /** The wait that this is a later part of, if no claim has seen the row since that began. */
  unservedSince?: Wait;
  /** If it waited for a rate, the earliest time whose second may have been armed for it. */
  opensFrom?: number;
}

type Excuse = Pick<Strike, "at" | "until"> & Bound & { fault: string };

const slotOf = (time: number) => Math.ceil(time / SECOND) * SECOND;
const needsTick = ({ afterDue, afterFault }: Bound) => afterDue !== undefined || afterFault !== undefined;

function slotsBetween(from: number, until: number) {
  return Array.from({ length: (slotOf(until) - slotOf(from)) / SECOND + 1 }, (_, at) => slotOf(from) + at * SECOND);
}

export function excusesFor(evidence: Indexed, wait: Wait): Excuse[] {
  return evidence.plan.wakeups === "timer" ? excusesWithTimer(evidence, wait) : excusesWithCron(evidence, wait);
}

/** Any process may serve any row, so every fault of the moment counts. It costs a sweep, and a lease if it hit the holder. */
function excusesWithTimer(evidence: Indexed, wait: Wait): Excuse[] {
  const { from, until, touches } = wait;
  const holders = new Set(touches.filter(({ isLeased }) => isLeased).map(({ invocation }) => invocation));
  const excuses = evidence.strikes.flatMap((strike): Excuse[] => {
    const bound = boundOf(strike.fault);
    if (bound.repeats && holders.has(strike.invocation as number)) return [{ ...strike, afterFault: LEASE + SWEEP }];
    if (strike.at >= until || strike.until <= from - (strike.fault.startsWith("consumer") ? ON_THE_SECOND : SWEEP))
      return [];
    return [{ ...strike, ...(bound.repeats ? { afterFault: SWEEP } : bound) }];
  });
  if (widthsAhead(evidence, wait) > 0) excuses.push({ fault: "crowd", at: from, until: from, adds: SHARING_OUT });
  return excuses;
}

function excusesWithCron(evidence: Indexed, wait: Wait): Excuse[] {
  const { from, due, until, written, touches, unservedSince, opensFrom } = wait;
  const ownSlots = slotsBetween(opensFrom === undefined ? from : opensFrom - SECOND, due);
  // A write that leaves a row due arms one of the next slots.
  const rearmed = touches.filter(({ isLeased }) => !isLeased).flatMap(({ at }) => slotsBetween(at, at + JUST_WRITTEN));
  const unserved = unservedSince ? slotsBetween(unservedSince.from, unservedSince.due) : [];
  const slots = new Set([...ownSlots, ...rearmed, ...unserved]);
  const servers = [...slots].flatMap(evidence.wakesFor).flatMap(({ servedBy }) => servedBy);
  const holders = new Set(touches.filter(({ isLeased }) => isLeased).map(({ invocation }) => invocation));
  const writers = touches.map(({ invocation }) => invocation);
  const crowd = drainsIfAllTaken(evidence, wait);
  for (const drain of crowd) holders.add(drain);

  const excuses: Excuse[] = [
    ...strikesOnAll(evidence, [...servers, ...writers, ...crowd], holders),
    ...evidence.strikes
      .filter((strike) =>
        strike.fault.startsWith("consumer")
          ? strike.at < until && strike.until > from - ON_THE_SECOND
          : strike.slots?.some((slot) => slots.has(slot)),
      )
      .map((strike) => ({ ...strike, ...boundOf(strike.fault) })),
  ];

  // An isolate whose sender objects have failed does without them for a while, in all its invocations.
  const failed = evidence.strikes.findLast(({ fault, at }) => fault.startsWith("sender") && at < until);
  if (failed && failed.at + SENDERS_REST > from) excuses.push({ ...failed, ...boundOf(failed.fault) });
  // With no helper, one invocation works through them a width at a time.
  const widths = widthsAhead(evidence, wait);
  const isAlone = evidence.strikes.some(({ hitHelper, at }) => hitHelper && from <= at && at < until);
  if (widths > 0) excuses.push({ fault: "crowd", at: from, until: from, adds: SHARING_OUT * (isAlone ? widths : 1) });

  const isArmed = ownSlots.some(
    (slot) => slot >= (written?.at ?? 0) + TOO_NEAR && evidence.wakesFor(slot).some(({ at }) => at <= slot - TOO_NEAR),
  );
  if (isArmed && !excuses.some(needsTick)) return excuses;

  // No wake would serve it, so it depends on its writer's touch and on the ticks.
  if (written) writers.push(written.invocation);
  const onTicks = [
    ...strikesOnAll(evidence, evidence.ticks, holders),
    ...evidence.strikes
      .filter(({ fault }) => fault.startsWith("tick"))
      .map((hit) => ({ ...hit, ...boundOf(hit.fault) })),
  ];
  excuses.push(
    ...strikesOnAll(evidence, written ? [written.invocation] : [], holders),
    ...onTicks.filter((strike) => strike.until >= from - (isArmed ? TICK : MEMORY)),
  );
  // P4: a writer that could not touch, and a wake that was lost as well.
  const untouched = writers
    .flatMap(evidence.strikesOn)
    .find(({ fault }) => /redis-(down|quota)|object-down/.test(fault));
  const lost = excuses.find(
    (excuse) => needsTick(excuse) && /^(qstash|alarm|object|postgres|crash|clock)/.test(excuse.fault),
  );
  if (untouched && lost) excuses.push({ ...untouched, fault: "both", afterFault: IDLE_SWEEP });
  return excuses;
}

/** With every drain taken, a host that has its share gets no more. A dead drain counts until its leases end. */
function drainsIfAllTaken(evidence: Indexed, { from, due }: Wait) {
  const isHeld = (claim: Change) =>
    claim.at <= due + ON_THE_SECOND && from < claim.dueAt && from < (releaseOf(evidence, claim)?.at ?? Infinity);
  const drains = new Set(evidence.claims.filter(isHeld).map(({ invocation }) => invocation));
  return drains.size >= MAX_DRAINS[evidence.plan.host] ? [...drains] : [];
}

/** P3 past one invocation's capacity: how many times it was filled with requests to consumers that take time. */
function widthsAhead({ plan, deliveries }: Indexed, { from, until }: Wait) {
  if (plan.answerMs[1] < ON_THE_SECOND) return 0;
  return Math.floor(deliveries.filter(({ at, busyUntil }) => at < until && busyUntil > from).length / WIDTH[plan.host]);
}

/** The faults that hit these invocations, or the helpers that they called. */
function strikesOnAll(evidence: Indexed, invocations: number[], holders: Set<number>): Excuse[] {
  const all = new Set(invocations);
  for (const caller of all) for (const wake of evidence.helpersOf(caller)) for (const id of wake.servedBy) all.add(id);
  return [...all].flatMap(evidence.strikesOn).map((strike) => {
    const bound = boundOf(strike.fault);
    // Only a lease on the row makes it wait for one to end.
    if (bound.repeats && !holders.has(strike.invocation as number)) {
      // A tick that dies keeps the leader's lock for half an interval.
      const isDeadLeader = strike.fault === "crash" && evidence.ticks.includes(strike.invocation as number);
      return { ...strike, afterFault: isDeadLeader ? 1.5 * TICK : TICK };
    }
    if (!strike.slots) return { ...strike, ...bound };
    // Another second's wake is nothing to this row, apart from the time spent on trying to publish it.
    if (!strike.hitHelper) return { ...strike, adds: bound.adds };
    // Without helpers, a free Worker gets through one budget of executions in each tick.
    return { ...strike, ...bound, ...(evidence.plan.host === "workers-free" && { afterFault: TICK }) };
  });
}

/** P3, P4 and P8: by when something that is due must have been dealt with. */
export function deadlineFor(due: number, excuses: Excuse[]) {
  const added = new Map<string, number>();
  let base = due;
  let deadline = due + ON_THE_SECOND;
  for (const { fault, at, until, adds = 0, afterDue = 0, afterFault } of excuses.toSorted((a, b) => a.at - b.at)) {
    if (at > deadline) break;
    if (until + Math.max(afterFault ?? 0, MEMORY) < due) continue;
    // P8 is one bound for all slow neighbours together, however many kinds they are of.
    const kind = fault.startsWith("consumer") && adds > 0 ? "consumer" : fault;
    added.set(kind, adds);
    base = Math.max(base, due + afterDue, afterFault === undefined ? 0 : until + afterFault);
    // With no helper to call, connections that slow endpoints hold come free only when those time out.
    const isAlone = [...added.keys()].some((each) => /^(qstash|alarm|object)/.test(each));
    const blocked = isAlone && added.has("consumer") ? 2 * TIMEOUT : 0;
    const catchingUp = base > due ? CATCHING_UP : 0;
    deadline = base + ON_THE_SECOND + catchingUp + blocked + [...added.values()].reduce((sum, cost) => sum + cost, 0);
  }
  return deadline;
}

/** The write by which a claim's own invocation gave up its lease. */
export function releaseOf(evidence: Indexed, claim: Change) {
  const changes = evidence.changesOf(claim.id);
  const next = changes.slice(changes.indexOf(claim) + 1).find(({ isLeased }) => !isLeased);
  return next?.invocation === claim.invocation ? next : undefined;
}

/** Whether a fault hit the invocation that held this claim, and its outcome never reached the table. */
export function wasOutcomeLost(evidence: Indexed, claim: Change | undefined) {
  if (!claim || releaseOf(evidence, claim)) return false;
  // A claim that was on its way when its invocation died is still granted.
  const costsIt = ({ fault, until }: Strike) => fault === "crash" || (boundOf(fault).repeats && until >= claim.at);
  return evidence.strikesOn(claim.invocation).some(costsIt);
}
