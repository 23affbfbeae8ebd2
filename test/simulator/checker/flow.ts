// A workflow's cap, concurrency and rates, and the turns that its tenants take.
import { SECOND } from "../calendars.js";
import type { Change, Delivery } from "../evidence.js";
import { MAX_SKEW } from "../fault-kinds.js";
import type { Limit } from "../workflows.js";
import { type Complain, nameOf, seconds } from "./case.js";
import { JUST_WRITTEN, wasOutcomeLost } from "./excuses.js";
import { groupBy, type Indexed } from "./index-evidence.js";
import { findCrowd } from "./limits.js";
import { type Era, erasOf, scopeOf, spacingOf } from "./limits-in-force.js";
import { isWithin } from "./spans.js";

/** What the network may add to one start and not to another. */
const UNEVENNESS = 100;
/** Starts that a tenant may get while another waits, besides those that were let through before it came. */
const TURN = 2;

export function checkFlow(evidence: Indexed, complain: Complain) {
  for (const { id } of evidence.plan.workflows) {
    for (const era of erasOf(evidence, id)) {
      for (const limit of era.limits) checkLimit(evidence, id, era, limit, complain);
      checkTurns(evidence, id, era, complain);
    }
  }
}

/** An edit applies to whatever is claimed after its answer. Runs that began earlier go on, and fill places. */
function checkLimit(evidence: Indexed, workflow: string, { sure }: Era, limit: Limit, complain: Complain) {
  const claimedAt = ({ id, attempt, at }: Delivery) =>
    evidence.changesOf(id).findLast((each) => each.isLeased && each.attempt === attempt && each.at <= at)?.at ?? at;
  const isBound = (delivery: Delivery) => isWithin(sure, claimedAt(delivery));
  const scopeOfRequest = ({ key }: Delivery) => scopeOf(limit, evidence.scheduleOf(key));
  const all = evidence.deliveriesTo(workflow).filter((delivery) => claimedAt(delivery) < sure.until);
  for (const deliveries of [...new Set(all.map(scopeOfRequest))].map(groupBy(all, scopeOfRequest))) {
    const paced = deliveries.filter(isBound);
    const breach = limit.concurrency
      ? findCrowd(evidence, deliveries, limit.concurrency, isBound)
      : findRush(evidence, paced, limit);
    if (breach) complain(limit.concurrency ? "concurrency" : "rate", breach);
  }
}

/**
 * Starts are spread evenly: no run of them is more than one start ahead of the rate. An item of a batch may leave up to
 * a second before its turn.
 */
function findRush(evidence: Indexed, deliveries: Delivery[], limit: Limit) {
  const skewOf = ({ sender }: Delivery) =>
    evidence.strikesOn(sender).some(({ fault }) => fault === "clock-skew") ? MAX_SKEW : 0;
  for (const [index, last] of deliveries.entries()) {
    for (const [from, first] of deliveries.slice(0, index).entries()) {
      const least = (index - from - 1) * spacingOf(limit) - UNEVENNESS - (last.batch?.size > 1 ? SECOND : 0);
      if (last.at - first.at >= least) continue;
      const skew = 2 * Math.max(...deliveries.slice(from, index + 1).map(skewOf));
      if (last.at - first.at + skew < least)
        return `${index - from + 1} of ${last.workflow} started from ${seconds(first.at)} to ${seconds(last.at)}`;
    }
  }
  return null;
}

/** P10: while a tenant's execution waits for a limit that all share, no other tenant has turn after turn. */
function checkTurns(evidence: Indexed, workflow: string, { limits, sure }: Era, complain: Complain) {
  if (limits.length === 0 || limits.some(({ by }) => by)) return;
  const letThrough = Math.max(...limits.map((limit) => limit.concurrency ?? Math.ceil(SECOND / spacingOf(limit))));
  const claims = evidence.claimsIn(workflow).filter(({ at }) => isWithin(sure, at));
  const planOf = ({ key }: Change) => evidence.scheduleOf(key);
  for (const claim of claims) {
    const { tenant, policy, calls, calendar } = planOf(claim);
    if (claim.attempt > 1 || policy.overlap !== "allow" || calls.length > 0 || calendar.hours) continue;
    // From when the engine first had it in hand, so that a fault which kept it from looking counts for nothing.
    const states = evidence.changesOf(claim.id).filter(({ at }) => at <= claim.at);
    const lastLost = states.findLastIndex(
      (state) => state !== claim && state.isLeased && wasOutcomeLost(evidence, state),
    );
    const seenAt = (states[Math.max(lastLost + 1, 1)] ?? claim).at + JUST_WRITTEN;
    if (seenAt < sure.from) continue;
    const meanwhile = claims.filter(
      (other) =>
        seenAt < other.at &&
        other.at < claim.at &&
        other.trigger !== "manual" &&
        planOf(other).policy.priority === policy.priority,
    );
    const turnsOf = groupBy(meanwhile, (other) => planOf(other).tenant);
    if (turnsOf(tenant).length > 0) continue;
    const greedy = meanwhile
      .map((other) => planOf(other).tenant)
      .find((other) => turnsOf(other).length > TURN + letThrough);
    if (greedy !== undefined)
      complain(
        "P10 turns",
        `${greedy} had ${turnsOf(greedy).length} starts while ${nameOf(claim)} of ${tenant} waited`,
      );
  }
}
