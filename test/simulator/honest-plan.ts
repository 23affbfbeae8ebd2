// A small run without faults that uses every feature, for the tests of the checker to forge.
import { planRun } from "./plan.js";

export const FIRST_FIRE = 90_000;
const policy = {
  priority: 0,
  max_retries: 1,
  retry_delay_secs: 0,
  overlap: "allow",
  catch_up: "all",
  expires_after_secs: null,
  jitter_secs: 0,
  max_runs: null,
};
const schedule = (key: string, workflow: string, fields: object = {}) => ({
  key,
  workflow,
  tenant: null,
  calendar: { kind: "hourly", minutes: [1, 4], seconds: [30] },
  policy,
  calls: [],
  ...fields,
});

const ONCE = { calendar: { kind: "once", at: 200_000 } };
const FAILING_ONCE = { calendar: { kind: "once", at: FIRST_FIRE }, policy: { ...policy, retry_delay_secs: 20 } };
const setTimer = (revision: number) => ({ at: 40_000, action: "set", how: "restart", delay: 5000, revision });

export const HONEST_PLAN = {
  ...planRun(1),
  host: "workers-paid",
  span: 300_000,
  answerMs: [5, 25],
  hold: null,
  spells: [],
  failingFirst: ["held", "parked", "moved"],
  workflows: [
    { id: "healthy", host: "healthy", cap: null, limits: [] },
    { id: "capped", host: "healthy", cap: 1, limits: [] },
    { id: "paced", host: "healthy", cap: null, limits: [{ rate: 1, perSecs: 1, isByTenant: false }] },
    { id: "scoped", host: "healthy", cap: null, limits: [{ concurrency: 1, isByTenant: true }] },
  ],
  schedules: [
    schedule("plain", "healthy"),
    schedule("queued", "capped", { policy: { ...policy, overlap: "queue" } }),
    schedule("paused", "healthy", { calls: [{ at: 100_000, action: "pause" }] }),
    schedule("skipped", "healthy", { calls: [{ at: 70_000, action: "skip", occurrence: FIRST_FIRE }] }),
    schedule("snoozed", "healthy", { calls: [{ at: 70_000, action: "snooze", until: 100_000 }] }),
    schedule("resting", "healthy", { calls: [{ at: 70_000, action: "pause", until: 270_000 }] }),
    schedule("daytime", "healthy", {
      calendar: { kind: "rule", first: 30_000, days: 1, hours: { from: 120_000, until: 180_000 } },
    }),
    schedule("timer", "healthy", { calendar: null, calls: [setTimer(1), { ...setTimer(2), afterClaim: 0 }] }),
    schedule("held", "healthy", {
      ...FAILING_ONCE,
      calls: [
        { at: 95_000, action: "pause" },
        { at: 130_000, action: "resume" },
      ],
    }),
    schedule("parked", "healthy", { ...FAILING_ONCE, calls: [{ at: 95_000, action: "pause" }] }),
    schedule("moved", "healthy", {
      ...FAILING_ONCE,
      calendar: null,
      calls: [
        { ...setTimer(11), at: 84_500 },
        { ...setTimer(12), at: 95_000, delay: 60_000 },
      ],
    }),
    ...Array.from({ length: 8 }, (_, index) => schedule(`large-${index}`, "paced", { ...ONCE, tenant: "large" })),
    schedule("small", "paced", { ...ONCE, tenant: "small" }),
    ...["a", "b"].map((name) => schedule(`scoped-${name}`, "scoped", { ...ONCE, tenant: "large" })),
  ],
};
