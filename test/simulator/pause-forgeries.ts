// Forged evidence for the rules on what a pause holds, and on the old run of a timer that has been moved.
import type { Evidence } from "./evidence.js";
import { all, type Forge, first, firstRunOf, late, STRANGER, withPolicy } from "./forgery-steps.js";

// In the honest run, the first run of each of these fails at 90 s, and its retry is due some 20 s later.
// "held" is paused from 95 s to 130 s, "parked" from 95 s for good, and "moved" is given another time at 95 s.
const heldChange = ({ changes }: Evidence, key: string) => changes.find((each) => each.key === key && each.isHeld);

const cancelled =
  (key: string, finishedAt: number): Forge =>
  ({ history }) =>
    Object.assign(first(history, key), { status: "cancelled", finishedAt, error: "Stopped.", waitingFor: null });

/** The first run is claimed and sent once more. */
const sentAgain =
  (key: string, at: number, attempt: number): Forge =>
  (evidence) => {
    const { claim, delivery } = firstRunOf(evidence, key);
    const again = { ...claim, at, attempt, invocation: STRANGER };
    evidence.claims.push(again);
    evidence.changes.splice(evidence.changes.findLastIndex((change) => change.at <= at) + 1, 0, again, {
      ...again,
      status: "success",
      isLeased: false,
    });
    evidence.deliveries.push({ ...delivery, at, attempt, busyUntil: at, said: "success" });
  };

/** The move of "moved" comes while the first request is on its way, so its retry may go on. */
const movedInFlight: Forge = (evidence) => {
  const { claim } = firstRunOf(evidence, "moved");
  const creation = evidence.changes.find(({ key, id }) => key === "moved" && id !== claim.id);
  evidence.changes.splice(evidence.changes.indexOf(creation), 1);
  evidence.changes.splice(evidence.changes.indexOf(claim) + 1, 0, creation);
};

const retriedOnTime: Forge = (evidence) => {
  const retry = evidence.changes.find(
    ({ key, status, attempt }) => key === "moved" && status === "pending" && attempt === 1,
  );
  return sentAgain("moved", retry.dueAt, 2)(evidence);
};

const retriedLate: Forge = ({ deliveries, claims }) => {
  for (const list of [deliveries, claims]) list.find(({ key, attempt }) => key === "held" && attempt === 2).at += 5000;
};

/** A manual run of "parked" is skipped for overlap, although only held work is open. */
const skippedForHeldWork = all(withPolicy("parked", { overlap: "skip" }), ({ history, calls }) => {
  calls.push({ key: "parked", action: "trigger", sentAt: 150_000, answeredAt: 150_020, tries: 1, status: 202 });
  const times = { occurrence: 150_000, lastOccurrence: 150_000, finishedAt: 151_000 };
  history.push({ ...first(history, "parked"), ...times, id: "manual", trigger: "manual", status: "skipped" });
});

/** The first run of "queued" waits for five seconds, while a held retry of its schedule is open. */
const queuedBehindHeldWork = all(late(5000, "queued"), (evidence) => {
  const other = { id: "other", key: "queued", occurrence: 30_000 };
  evidence.history.push({ ...first(evidence.history, "parked"), ...other, lastOccurrence: 30_000 });
  evidence.changes.push({ ...heldChange(evidence, "parked"), ...other, at: 40_000 });
});

export const PAUSE_BREACHES: [rule: string, story: string, Forge][] = [
  ["P1 true reason", "a retry that a pause cancelled", cancelled("parked", 95_020)],
  ["P5 a stop holds", "a held retry that is sent during the pause", sentAgain("parked", 115_000, 2)],
  ["P2 exactly once", "a second run of a one-off after its resume", sentAgain("held", 140_000, 3)],
  ["P4 lateness", "a held retry that is late after the resume", retriedLate],
  ["P4 lateness", "a run that waits behind held work", queuedBehindHeldWork],
  ["P1 true reason", "a run that is skipped for held work", skippedForHeldWork],
  [
    "P1 nothing stranded",
    "a retry that is still held after the resume",
    ({ history }) =>
      Object.assign(first(history, "held"), { status: "pending", finishedAt: null, waitingFor: "schedule_resume" }),
  ],
  [
    "P1 nothing stranded",
    "a held retry that does not say why it waits",
    ({ history }) => Object.assign(first(history, "parked"), { waitingFor: null }),
  ],
  [
    "P9 held",
    "a run that is held without a pause",
    (evidence) => Object.assign(firstRunOf(evidence).outcome, { isHeld: true }),
  ],
  [
    "P9 held",
    "a resume that hastens a retry",
    (evidence) => {
      const held = heldChange(evidence, "held");
      evidence.changes.find(({ id, at, dueAt }) => id === held.id && at > held.at && dueAt !== null).dueAt -= 1000;
    },
  ],
  ["P9 old run", "a waiting retry that is sent after its timer was moved", sentAgain("moved", 115_000, 2)],
  ["P9 old run", "a retry that is sent after the newer run", all(movedInFlight, sentAgain("moved", 170_000, 2))],
  [
    "P1 true reason",
    "a retry that is cancelled between the move and the newer run",
    all(movedInFlight, cancelled("moved", 120_000)),
  ],
];

export const PAUSE_EXCUSED: [story: string, Forge][] = [
  ["a retry before the newer run, when the move came during the request", all(movedInFlight, retriedOnTime)],
];
