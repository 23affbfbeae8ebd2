// Changes to the evidence of an honest run that the checker must reject or must excuse.
import type { Evidence, Strike } from "./evidence.js";
import type { Fault } from "./fault-kinds.js";
import { FIRST_FIRE } from "./honest-plan.js";

type Forge = (evidence: Evidence) => unknown;

const STRANGER = 9999;

const first = <T extends { key: string }>(items: T[], key = "plain") => items.find((item) => item.key === key) as T;

function firstRunOf({ deliveries, changes, claims }: Evidence, key = "plain") {
  const delivery = first(deliveries, key);
  const claim = first(claims, key);
  return { delivery, claim, outcome: changes.findLast(({ id }) => id === delivery.id) };
}

/** The first run is claimed, sent and settled so much later, by an invocation that did nothing else. */
const late =
  (by: number, key = "plain"): Forge =>
  (evidence) => {
    const { delivery, claim, outcome } = firstRunOf(evidence, key);
    for (const event of [delivery, claim, outcome])
      Object.assign(event, { at: event.at + by, invocation: STRANGER + 1 });
    delivery.busyUntil += by;
  };

/** The first run is sent again, some time after its success. */
const repeated =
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
const servedLast: Forge = ({ claims, changes }) => {
  const claim = first(claims, "small");
  changes.splice(changes.indexOf(claim), 0, { ...claim, status: "pending", attempt: 0, isLeased: false, at: 200_000 });
  claim.at = 215_000;
};

const struck =
  (fault: Fault, at: number, what: (evidence: Evidence) => Partial<Strike>): Forge =>
  (evidence) =>
    evidence.strikes.push({ fault, at, until: at, ...what(evidence) });
const all =
  (...forges: Forge[]): Forge =>
  (evidence) =>
    forges.map((forge) => forge(evidence));

const aStranger = () => ({ invocation: STRANGER });
const itsWake = ({ wakes }: Evidence) => ({ invocation: wakes.find(({ slot }) => slot === FIRST_FIRE).servedBy[0] });
const slot = (time: number) => () => ({ slots: [time] });
const itsWakeDropped = struck("qstash-drops", 88_000, slot(FIRST_FIRE));
const tickSkipped = struck("tick-skipped", 120_000, () => ({}));

export const BREACHES: [rule: string, Forge][] = [
  ["P1 nothing lost", ({ history }) => history.splice(history.indexOf(first(history)), 1)],
  ["P1 nothing invented", ({ history }) => history.push({ ...first(history), id: "other", occurrence: 1000 })],
  ["P1 true reason", ({ deliveries }) => deliveries.splice(deliveries.indexOf(first(deliveries)), 1)],
  ["P1 nothing stranded", ({ history }) => Object.assign(first(history), { status: "pending", finishedAt: null })],
  ["P1 next occurrence", ({ schedules }) => Object.assign(first(schedules), { nextRunAt: null })],
  ["P2 one id", ({ deliveries }) => deliveries.push({ ...first(deliveries), id: "other" })],
  ["P2 exactly once", ({ deliveries }) => deliveries.push({ ...first(deliveries), attempt: 2 })],
  ["P3 never early", ({ deliveries }) => Object.assign(first(deliveries), { senderTime: 89_999 })],
  ["P4 lateness", ({ deliveries }) => Object.assign(first(deliveries), { at: 91_001 })],
  ["P4 outcome", (evidence) => Object.assign(firstRunOf(evidence).outcome, { at: 95_000 })],
  ["P5 a stop holds", ({ claims }) => claims.push({ ...first(claims, "paused"), at: 101_000 })],
  ["P7 cost", ({ wakes }) => wakes.push({ ...wakes[0] })],
  ["overlap", ({ deliveries }) => Object.assign(first(deliveries, "queued"), { busyUntil: 300_000 })],
  [
    "concurrency",
    ({ deliveries }) =>
      ["a", "b"].map((name) => Object.assign(first(deliveries, `scoped-${name}`), { busyUntil: 3e5 })),
  ],
  [
    "rate",
    ({ deliveries }) =>
      deliveries.filter(({ workflow }) => workflow === "paced").map((each) => Object.assign(each, { at: 210_000 })),
  ],
  ["P10 turns", servedLast],
  [
    "P9 a yes means it happens",
    ({ deliveries }) =>
      deliveries.splice(
        deliveries.findIndex(({ revision }) => revision === 2),
        1,
      ),
  ],
  [
    "P9 a yes means it happens",
    ({ history }) =>
      history.splice(
        history.findIndex(({ trigger }) => trigger === "manual"),
        1,
      ),
  ],
  ["P9 own content", ({ deliveries }) => deliveries.push({ ...first(deliveries, "timer"), attempt: 2, revision: 2 })],
  ["P9 one run", ({ deliveries }) => deliveries.push({ ...first(deliveries, "timer"), id: "other" })],
  ["P9 put off", ({ deliveries }) => deliveries.push({ ...first(deliveries), key: "skipped" })],
  ["P9 put off", ({ deliveries }) => deliveries.push({ ...first(deliveries), key: "snoozed" })],
  ["P9 put off", ({ deliveries }) => deliveries.push({ ...first(deliveries), key: "daytime" })],
  [
    "P9 put off",
    (evidence) => [repeated("before", 5000)(evidence), Object.assign(first(evidence.deliveries), { said: "snooze" })],
  ],
  [
    "P1 nothing lost",
    ({ history }) =>
      history.splice(
        history.findIndex(({ key, status }) => key === "resting" && status === "success"),
        1,
      ),
  ],
  ["concurrency", ({ deliveries }) => Object.assign(first(deliveries), { workflow: "capped", busyUntil: 3e5 })],
];

export const UNEXCUSED: [rule: string, story: string, Forge][] = [
  ["P2 exactly once", "a repeat, when a stranger crashed", all(repeated("after"), struck("crash", 120_000, aStranger))],
  [
    "P2 exactly once",
    "a repeat, when the sender crashed after it had written the outcome",
    all(repeated("before"), struck("crash", 120_000, itsWake)),
  ],
  [
    "P1 true reason",
    "a success on record as failed, when a stranger's query failed",
    all(
      repeated("after"),
      ({ history }) => Object.assign(first(history), { status: "failed", error: "interrupted" }),
      struck("postgres-flaky", 90_100, aStranger),
    ),
  ],
  [
    "P4 lateness",
    "a wait, when another wake was dropped",
    all(late(59_000), struck("qstash-drops", 87_000, slot(89_000))),
  ],
  ["P4 lateness", "a wait, when a stranger crashed", all(late(59_000), struck("crash", FIRST_FIRE, aStranger))],
  ["P4 lateness", "a wait, when a stranger lost Redis", all(late(3000), struck("redis-down", 89_000, aStranger))],
  [
    "P4 lateness",
    "a wait, when a tick was skipped after its arming",
    all(
      late(20_000),
      struck("tick-skipped", 60_000, () => ({})),
    ),
  ],
  [
    "P4 lateness",
    "a wait, when a neighbour had been slow earlier",
    all(
      late(2000),
      struck("consumer-slow", 60_000, () => ({})),
    ),
  ],
  [
    "P4 lateness",
    "a wait, when the relay had failed long before",
    all(late(2000), struck("relay-refused", 20_000, aStranger)),
  ],
  ["P4 lateness", "a wait under a cap that was free", late(5000, "queued")],
  ["P4 lateness", "a wait past the tick, when its wake was dropped", all(late(80_000), itsWakeDropped)],
  ["P4 lateness", "a wait for a lease that nobody held", all(struck("crash", 89_000, itsWake), late(80_000))],
];

export const EXCUSED: [story: string, Forge][] = [
  ["a repeat, when the sender crashed first", all(repeated("after"), struck("crash", 90_100, itsWake))],
  ["a wait, when its wake was dropped", all(late(59_000), itsWakeDropped)],
  ["a wait, when the relay had just failed", all(late(2000), struck("relay-refused", 60_000, aStranger))],
  ["a wait, when its wake crashed", all(late(59_000), struck("crash", 89_000, itsWake))],
  ["a wait, when its wake lost Redis", all(late(3000), struck("redis-down", 89_000, itsWake))],
  [
    "a wait past the tick, when its wake was dropped and the tick skipped",
    all(late(80_000), itsWakeDropped, tickSkipped),
  ],
];
