// Changes to the evidence of an honest run that the checker must reject or must excuse.
import {
  all,
  aStranger,
  claimedBeforePause,
  crowded,
  type Forge,
  first,
  firstRunOf,
  handedBack,
  heldAfterClaim,
  heldUp,
  itsWake,
  itsWakeDropped,
  late,
  pendingPastItsRuns,
  repeated,
  retriedAfter,
  rushedByObject,
  STRANGER,
  servedLast,
  slot,
  snoozedAfterSending,
  struck,
  tickSkipped,
  withPolicy,
} from "./forgery-steps.js";
import { FIRST_FIRE } from "./honest-plan.js";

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
  [
    "P5 a stop holds",
    ({ claims }) => claims.push({ ...first(claims, "resting"), occurrence: FIRST_FIRE, at: 101_000 }),
  ],
  ["P1 next occurrence", pendingPastItsRuns],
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
    ({ calls }) =>
      calls.push({ ...first(calls, "skipped"), key: "plain", action: "move-run", occurrence: FIRST_FIRE, to: 97_000 }),
  ],
  [
    "P1 true reason",
    ({ calls }) => calls.push({ ...first(calls, "skipped"), action: "unskip", occurrence: FIRST_FIRE }),
  ],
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
    "a wait, when sender objects had failed long before",
    all(late(2000), struck("sender-refused", 20_000, aStranger)),
  ],
  ["P4 lateness", "a wait under a cap that was free", late(5000, "queued")],
  ["P4 lateness", "a wait past the tick, when its wake was dropped", all(late(80_000), itsWakeDropped)],
  ["P4 lateness", "a wait for a lease that nobody held", all(struck("crash", 89_000, itsWake), late(80_000))],
  ["P1 nothing invented", "a run after a pause, claimed more than a round trip early", claimedBeforePause(150)],
  ["rate", "a rush, when its sender object broke", rushedByObject],
  ["P2 exactly once", "a repeat of one attempt, when its sender object broke", rushedByObject],
  [
    "P4 lateness",
    "a wait, when a claim saw it after its wake was dropped",
    all(late(59_000), itsWakeDropped, heldUp, handedBack),
  ],
  ["P4 lateness", "a wait under a rate, behind its own claim", heldAfterClaim(3800)],
  ["P4 lateness", "a retry under a rate, long after its own first start", retriedAfter(4000)],
  ["P4 lateness", "a long wait in a crowd, when helpers could be called", all(late(7000), crowded)],
  ["P1 true reason", "a run that was heard of, and that a later snooze skipped", snoozedAfterSending],
  [
    "P1 true reason",
    "a snooze's run that was skipped for overlap",
    all(withPolicy("snoozed", { overlap: "skip" }), ({ history }) => {
      const run = history.find(({ trigger }) => trigger === "manual");
      Object.assign(run, { status: "skipped", error: "overlap", finishedAt: 271_000 });
    }),
  ],
];

export const EXCUSED: [story: string, Forge][] = [
  ["a repeat, when the sender crashed first", all(repeated("after"), struck("crash", 90_100, itsWake))],
  ["a wait, when its wake was dropped", all(late(59_000), itsWakeDropped)],
  ["a wait, when sender objects had just failed", all(late(2000), struck("sender-refused", 60_000, aStranger))],
  ["a wait, when its wake crashed", all(late(59_000), struck("crash", 89_000, itsWake))],
  ["a wait, when its wake lost Redis", all(late(3000), struck("redis-down", 89_000, itsWake))],
  [
    "a wait past the tick, when its wake was dropped and the tick skipped",
    all(late(80_000), itsWakeDropped, tickSkipped),
  ],
  ["a run after a pause, claimed one round trip early", claimedBeforePause(50)],
  ["a wait that went on after a slow request, when its wake was dropped", all(late(59_000), itsWakeDropped, heldUp)],
  ["a retry under a rate, behind its own first start", retriedAfter(3000)],
  ["a short wait in a crowd", all(late(3500), crowded)],
  [
    "a long wait in a crowd, when no helper could be called",
    all(
      late(7000),
      crowded,
      struck("qstash-quota", 90_300, () => ({ invocation: STRANGER, slots: [], hitHelper: true })),
    ),
  ],
  [
    "a run whose outcome was lost, and that a later snooze skipped",
    all(snoozedAfterSending, struck("crash", 90_100, aStranger)),
  ],
  [
    "a pending schedule whose last run waits for its hours",
    all(pendingPastItsRuns, ({ history }) =>
      Object.assign(first(history, "daytime"), { status: "pending", finishedAt: null }),
    ),
  ],
];
