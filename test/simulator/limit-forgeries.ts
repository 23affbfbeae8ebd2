// Forged evidence for the rules on limits, on neighbours, and on what is edited while work is due.
import type { Evidence } from "./evidence.js";
import { all, type Forge, first, firstRunOf, late, struck, withPolicy } from "./forgery-steps.js";
import { FIRST_FIRE } from "./honest-plan.js";
import type { Limit } from "./workflows.js";

/** The nine runs of the workflow "paced", which are due together, start so far apart under another limit. */
const queuedUnder =
  (limit: Limit, apartMs: number): Forge =>
  (evidence) => {
    evidence.plan.workflows.find(({ id }) => id === "paced").limits = [limit];
    for (const [index, { key }] of evidence.deliveries.filter(({ workflow }) => workflow === "paced").entries()) {
      const { delivery, claim, outcome } = firstRunOf(evidence, key);
      claim.at = delivery.at = 200_000 + index * apartMs;
      outcome.at = delivery.busyUntil = delivery.at + 20;
    }
    evidence.changes.sort((a, b) => a.at - b.at);
  };

const limitsEdited =
  (at: number, limits: Limit[]): Forge =>
  ({ limitEdits }) =>
    limitEdits.push({
      workflow: "paced",
      cap: null,
      limits,
      at,
      sentAt: at,
      answeredAt: at + 20,
      tries: 1,
      status: 200,
    });

/** So many other workflows of the same origin give no answer for two minutes. */
const siblingsHang =
  (count: number): Forge =>
  ({ plan, deliveries, strikes }) => {
    const [at, until] = [FIRST_FIRE - 1000, FIRST_FIRE + 120_000];
    for (let index = 0; index < count; index++) {
      const id = `hung-${index}`;
      plan.workflows.push({ ...plan.workflows[0], id });
      deliveries.push({
        ...first(deliveries),
        id,
        key: id,
        workflow: id,
        at,
        busyUntil: until,
        fault: "consumer-hangs",
      });
    }
    strikes.push({ fault: "consumer-hangs", at, until });
  };

const threeBadNeighbours = all(
  ...(["consumer-slow", "consumer-hangs", "consumer-drips"] as const).map((fault) =>
    struck(fault, FIRST_FIRE, () => ({ until: FIRST_FIRE + 9000 })),
  ),
);

/** The run of "user-b" waits until that of "user-a" has ended. Each is a user "1", of a tenant of its own. */
const waitedForNamesake: Forge = (evidence) => {
  const { delivery, outcome } = firstRunOf(evidence, "user-a");
  outcome.at = delivery.busyUntil = delivery.at + 5000;
  late(5100, "user-b")(evidence);
  evidence.changes.sort((a, b) => a.at - b.at);
};

const inOneTenant: Forge = ({ plan }) => Object.assign(first(plan.schedules, "user-b"), { tenant: "a" });

// "latest" and "every-one" are due at 30, 60 and 90 s, and each may start once in 200 s.
const changesOfLast = ({ changes }: Evidence) =>
  changes.filter(({ key, occurrence }) => key === "latest" && occurrence === 90_000);

export const LIMIT_BREACHES: [rule: string, story: string, Forge][] = [
  ["P3 pace", "a rate of 10 a second that runs at 0.3", queuedUnder({ rate: 10, perSecs: 1 }, 3300)],
  ["P3 pace", "a rate of 10 a second that runs at 2", queuedUnder({ rate: 10, perSecs: 1 }, 500)],
  ["P3 pace", "a concurrency whose place stands empty for 2 s after each run", queuedUnder({ concurrency: 1 }, 2000)],
  ["P4 lateness", "a long wait, when another workflow of its origin hung", all(late(120_000), siblingsHang(1))],
  ["P4 lateness", "a long wait, when eight of them hung", all(late(120_000), siblingsHang(8))],
  ["P4 lateness", "a wait of 2 s for each of three kinds of bad neighbour", all(late(6000), threeBadNeighbours)],
  ["P4 lateness", "a wait of a schedule that was moved", late(5000, "relocated")],
  [
    "P9 moved",
    "a claim for the workflow that its schedule had left",
    ({ claims }) => Object.assign(first(claims, "relocated"), { workflow: "sibling" }),
  ],
  ["P4 lateness", "a wait for another tenant's user of the same name", waitedForNamesake],
  ["P4 lateness", "a wait for a limit that had been removed", limitsEdited(201_500, [])],
  ["rate", "starts at the old rate, after an edit had lowered it", limitsEdited(201_500, [{ rate: 1, perSecs: 3 }])],
  ["catch_up", "an overdue run while a later one waited", withPolicy("every-one", { catch_up: "latest" })],
  [
    "catch_up",
    "a missed occurrence whose turn went elsewhere",
    (evidence) => {
      for (const change of changesOfLast(evidence)) if (change.at > 200_000) change.at += 100;
    },
  ],
  [
    "P1 true reason",
    "an overdue occurrence that was missed with no later one",
    ({ history }) =>
      Object.assign(
        history.findLast(({ key }) => key === "latest"),
        { status: "missed", error: "Overdue." },
      ),
  ],
  [
    "P9 put off",
    "a run on a day that an edit had taken off",
    ({ deliveries }) =>
      deliveries.push({
        ...first(deliveries, "day-off"),
        occurrence: 270_000,
        attempt: 2,
        at: 270_010,
        senderTime: 270_010,
      }),
  ],
  [
    "P1 nothing lost",
    "no run on a day that an edit had given back",
    ({ history }) =>
      history.splice(
        history.findLastIndex(({ key }) => key === "day-back"),
        1,
      ),
  ],
  [
    "P10 bad row",
    "a schedule that cannot be read and looks completed",
    ({ schedules }) => Object.assign(first(schedules, "damaged"), { status: "completed" }),
  ],
  [
    "P10 bad row",
    "a run of a schedule that cannot be read",
    ({ deliveries }) => deliveries.push({ ...first(deliveries), key: "damaged" }),
  ],
  [
    "P9 a yes means it happens",
    "a write of the steady load that did not last",
    ({ schedules, loadWrites }) => Object.assign(first(schedules, loadWrites[0].keys[0]), { nextRunAt: null }),
  ],
];

export const LIMIT_EXCUSED: [story: string, Forge][] = [
  ["a rate of 10 a second that runs at 9.5", queuedUnder({ rate: 10, perSecs: 1 }, 105)],
  ["a concurrency whose place is taken again at once", queuedUnder({ concurrency: 1 }, 200)],
  ["a short wait, when another workflow of its origin hung", all(late(2500), siblingsHang(1))],
  ["a long wait, when nine of them hung", all(late(120_000), siblingsHang(9))],
  ["a short wait, beside three kinds of bad neighbour", all(late(2500), threeBadNeighbours)],
  ["a wait for the same user of the same tenant", all(waitedForNamesake, inOneTenant)],
  ["starts at the old rate, before an edit lowered it", limitsEdited(215_000, [{ rate: 1, perSecs: 3 }])],
];
