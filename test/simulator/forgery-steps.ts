// The steps from which forgeries.ts makes its changes to the evidence of an honest run.
import type { Evidence, Strike } from "./evidence.js";
import type { Fault } from "./fault-kinds.js";
import { FIRST_FIRE } from "./honest-plan.js";

export type Forge = (evidence: Evidence) => unknown;

export const STRANGER = 9999;

export const first = <T extends { key: string }>(items: T[], key = "plain") =>
  items.find((item) => item.key === key) as T;

export function firstRunOf({ deliveries, changes, claims }: Evidence, key = "plain") {
  const delivery = first(deliveries, key);
  const claim = first(claims, key);
  return { delivery, claim, outcome: changes.findLast(({ id }) => id === delivery.id) };
}

/** The first run is claimed, sent and settled so much later, by an invocation that did nothing else. */
export const late =
  (by: number, key = "plain"): Forge =>
  (evidence) => {
    const { delivery, claim, outcome } = firstRunOf(evidence, key);
    for (const event of [delivery, claim, outcome])
      Object.assign(event, { at: event.at + by, invocation: STRANGER + 1 });
    delivery.busyUntil += by;
  };

/** The first run is sent again, some time after its success. */
export const repeated =
  (whenSettled: "before" | "after", afterMs = 31_000): Forge =>
  (evidence) => {
    const { delivery, claim, outcome } = firstRunOf(evidence);
    const again = { attempt: 2, at: delivery.at + afterMs, invocation: STRANGER + 1 };
    const [secondClaim, secondOutcome] = [claim, outcome].map((change) => ({ ...change, ...again }));
    if (whenSettled === "after") evidence.changes.splice(evidence.changes.indexOf(outcome), 1);
    evidence.claims.push(secondClaim);
    evidence.changes.push(secondClaim, secondOutcome);
    evidence.deliveries.push({ ...delivery, ...again, busyUntil: again.at });
  };

/** The small tenant's run is parked, and claimed only after all of the large one's. */
export const servedLast: Forge = ({ claims, changes }) => {
  const claim = first(claims, "small");
  changes.splice(changes.indexOf(claim), 0, { ...claim, status: "pending", attempt: 0, isLeased: false, at: 200_000 });
  claim.at = 215_000;
};

export const struck =
  (fault: Fault, at: number, what: (evidence: Evidence) => Partial<Strike>): Forge =>
  (evidence) =>
    evidence.strikes.push({ fault, at, until: at, ...what(evidence) });
export const all =
  (...forges: Forge[]): Forge =>
  (evidence) =>
    forges.map((forge) => forge(evidence));

export const aStranger = () => ({ invocation: STRANGER });
export const itsWake = ({ wakes }: Evidence) => ({
  invocation: wakes.find(({ slot }) => slot === FIRST_FIRE).servedBy[0],
});
export const slot = (time: number) => () => ({ slots: [time] });
export const itsWakeDropped = struck("qstash-drops", 88_000, slot(FIRST_FIRE));
export const tickSkipped = struck("tick-skipped", 120_000, () => ({}));

/** The first run of "paused" is claimed so long before its second, and the pause answers in between. */
export const claimedBeforePause =
  (leadMs: number): Forge =>
  (evidence) => {
    firstRunOf(evidence, "paused").claim.at = FIRST_FIRE - leadMs;
    Object.assign(first(evidence.calls, "paused"), { sentAt: FIRST_FIRE - 30, answeredAt: FIRST_FIRE - 10 });
  };

/** A sender object makes the first request under a rate twice more, and the answers of one call are lost. */
export const rushedByObject: Forge = ({ deliveries, strikes }) => {
  const index = deliveries.findIndex(({ workflow }) => workflow === "paced");
  const copy = { ...deliveries[index], objectCall: STRANGER };
  deliveries.splice(index, 0, copy, { ...copy });
  strikes.push({ fault: "sender-breaks", at: copy.at, until: copy.at, invocation: copy.sender, objectCall: STRANGER });
};

/** Its own origin is slow for the first ten seconds of its wait. */
export const heldUp: Forge = ({ deliveries }) =>
  Object.assign(first(deliveries, "paused"), { fault: "consumer-slow", busyUntil: FIRST_FIRE + 10_000 });

export const handedBack: Forge = (evidence) => {
  const { claim } = firstRunOf(evidence);
  const lease = { ...claim, at: FIRST_FIRE + 5000, invocation: STRANGER };
  const release = { ...lease, status: "pending", attempt: 0, isLeased: false };
  evidence.changes.splice(evidence.changes.indexOf(claim), 0, lease, release);
};

const lastPaced = ({ deliveries }: Evidence) => deliveries.findLast(({ workflow }) => workflow === "paced").key;

/** The last run under a rate leaves so long after its claim. */
export const heldAfterClaim =
  (ms: number): Forge =>
  (evidence) => {
    const { delivery, claim, outcome } = firstRunOf(evidence, lastPaced(evidence));
    delivery.at = delivery.busyUntil = outcome.at = claim.at + ms;
  };

/** The last run under a rate fails, is due again at once, and is claimed so long after its first claim. */
export const retriedAfter =
  (ms: number): Forge =>
  (evidence) => {
    const { delivery, claim, outcome } = firstRunOf(evidence, lastPaced(evidence));
    const again = { attempt: 2, at: claim.at + ms };
    evidence.claims.push({ ...claim, ...again });
    evidence.changes.push(evidence.claims.at(-1), { ...outcome, ...again });
    evidence.deliveries.push({ ...delivery, ...again, busyUntil: again.at });
    Object.assign(outcome, { status: "pending", dueAt: outcome.at });
    delivery.said = "failure";
  };

/** Three widths of requests to ordinary consumers start in its second. */
export const crowded: Forge = ({ plan, deliveries }) => {
  plan.answerMs = [200, 2000];
  deliveries.push(
    ...Array(720).fill({ ...first(deliveries), key: "crowd", at: FIRST_FIRE, busyUntil: FIRST_FIRE + 1000 }),
  );
};

/** An occurrence is sent by a stranger who writes no outcome, and a snooze then takes its place. */
export const snoozedAfterSending: Forge = ({ calls, changes, claims, deliveries, history }) => {
  const row = first(history, "snoozed");
  const [, ...later] = changes.filter(({ id }) => id === row.id);
  const claim = { ...first(claims), id: row.id, key: row.key, invocation: STRANGER };
  changes.splice(changes.indexOf(later[0]), 0, claim);
  claims.unshift(claim);
  deliveries.unshift({ ...first(deliveries), id: row.id, key: row.key, sender: STRANGER });
  for (const change of later) change.at = row.finishedAt = 115_000;
  Object.assign(first(calls, "snoozed"), { sentAt: 95_000, answeredAt: 95_020 });
};

export const withPolicy =
  (key: string, fields: object): Forge =>
  ({ plan }) => {
    const schedule = first(plan.schedules, key);
    schedule.policy = { ...schedule.policy, ...fields };
  };

/** A schedule that has had its one run is still pending, with no next one. */
export const pendingPastItsRuns = all(withPolicy("daytime", { max_runs: 1 }), ({ schedules }) =>
  Object.assign(first(schedules, "daytime"), { nextRunAt: null }),
);
