// An undisturbed run of one sequence, and evidence that breaks each rule for sequences.
import type { Evidence } from "./evidence.js";
import { FIRST_START, planSequenceRun } from "./plan-sequences.js";

export const HONEST_SEQUENCE_PLAN = {
  ...planSequenceRun(7),
  spells: [],
  sequences: [
    {
      key: "honest",
      at: FIRST_START,
      mishaps: 0,
      steps: [
        { name: "run 1", kind: "run", ms: 20, failures: 0 },
        { name: "sleep 2", kind: "sleep", ms: 5000 },
        { name: "wait 3", kind: "wait", ms: 30_000 },
        { name: "wait 4", kind: "wait", ms: 5000 },
        { name: "run 5", kind: "run", ms: 20, failures: 0 },
      ],
      calls: [{ action: "signal", when: "wait 3", lastsMs: 0 }],
    },
  ],
};

const answered = (at: number) => ({ sentAt: at, answeredAt: at, tries: 1, number: 9, status: 202 });
const forge = (change) => (evidence: Evidence) => change(evidence.sequences[0]);
const passing = ({ passed }, name: string) => passed.find((step) => step.name === name);

/** The first step, which is stored with this status, runs again. A resume may have come in between. */
export const repeatedStep = (status: string, isResumed: boolean) =>
  forge(({ runs, receipts, calls }) => {
    receipts[0].status = status;
    if (isResumed) calls.push({ action: "resume", ...answered(runs[1].askedAt - 1), status: 200 });
    runs.push({ ...runs[1], name: "run 1" });
  });

export const SEQUENCE_BREACHES: [rule: string, what: string, forge: (evidence: Evidence) => unknown][] = [
  ["step runs once", "a stored step that runs again", repeatedStep("done", false)],
  ["step runs once", "a step that is done, and runs again after a resume", repeatedStep("done", true)],
  ["step runs once", "a failed step that runs again unasked", repeatedStep("failed", false)],
  ["step runs once", "a step that begins on old news", forge(({ runs }) => (runs[1].heardAt -= 4000))],
  ["one result", "a replay with another result", forge(({ passed }) => (passed[0].result = 7))],
  ["only the current attempt", "a late write", forge(({ receipts }) => (receipts.at(-1).attempt = 1))],
  [
    "P5 a stop holds",
    "a step after a cancel",
    forge(({ calls }) => calls.push({ action: "cancel", ...answered(62_000) })),
  ],
  ["P1 nothing stranded", "a sequence left asleep", forge(({ execution }) => (execution.status = "pending"))],
  [
    "no signal lost",
    "a timeout beside a signal",
    forge(({ calls }) => calls.push({ action: "signal", ...answered(67_000) })),
  ],
  [
    "signal taken once",
    "a signal that two waits take",
    forge(({ execution: { steps } }) => (steps[3] = { ...steps[2], name: "wait 4" })),
  ],
  ["P3 sleeps", "a sleep that is too long", forge(({ execution }) => (execution.steps[1].until += 1000))],
  ["P3 never early", "a sleep that ends early", forge((record) => (passing(record, "sleep 2").at -= 1000))],
  ["P3 on the second", "a signal that wakes nothing", forge((record) => (passing(record, "wait 3").at += 3000))],
];
