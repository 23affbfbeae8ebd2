// A small run without faults that uses every feature, for the tests of the checker to forge.
import { DAY, dateOf } from "./calendars.js";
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
  workspace: null,
  user: null,
  calendar: { kind: "hourly", minutes: [1, 4], seconds: [30] },
  policy,
  calls: [],
  ...fields,
});

const ONCE = { calendar: { kind: "once", at: 200_000 } };
const FAILING_ONCE = { calendar: { kind: "once", at: FIRST_FIRE }, policy: { ...policy, retry_delay_secs: 20 } };
const setTimer = (revision: number) => ({ at: 40_000, action: "set", how: "restart", delay: 5000, revision });

const THRICE = { kind: "every", first: 30_000, step: 30_000, last: 90_000 };
const healthyWorkflow = (id: string, limits: object[] = [], cap = null) => ({
  id,
  host: "app",
  isHealthy: true,
  cap,
  limits,
});

/** The edit moves its holiday to the run's second day, which begins at 180 s, or away from it. */
function withDayEdit(key: string, before: number, after: number) {
  const offOn = (time: number) => ({
    kind: "hourly",
    minutes: [1, 4],
    seconds: [30],
    dayOff: { id: key, date: dateOf(time), policy: "skip" },
  });
  const calls = [{ at: 100_000, action: "edit-days", calendar: offOn(after) }];
  return schedule(key, "healthy", { calendar: offOn(before), calls });
}

export const HONEST_PLAN = {
  ...planRun(1),
  host: "workers-paid",
  span: 300_000,
  answerMs: [5, 25],
  hold: null,
  spells: [],
  limitEdits: [],
  writeLoad: { workflow: "capped", from: FIRST_FIRE - 300, until: FIRST_FIRE - 200 },
  transactions: {
    share: 0,
    stories: [
      {
        at: 20_000,
        writes: [
          ["set", "inbox"],
          ["keyless", "inbox"],
          ["wrong", "inbox"],
          ["set", "api"],
        ].map(([what, through], index) => ({ what, through, key: "story", runAt: (20 + index) * DAY })),
      },
    ],
  },
  failingFirst: ["held", "parked", "moved"],
  workflows: [
    healthyWorkflow("healthy"),
    healthyWorkflow("sibling"),
    healthyWorkflow("capped", [], 1),
    healthyWorkflow("paced", [{ rate: 1, perSecs: 1 }]),
    healthyWorkflow("scoped", [{ concurrency: 1, by: "tenant_id" }]),
    healthyWorkflow("per-user", [{ concurrency: 1, by: "user_id" }]),
    healthyWorkflow("tight", [{ rate: 1, perSecs: 200, by: "tenant_id" }]),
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
    schedule("relocated", "sibling", { calls: [{ at: 70_000, action: "move", workflow: "healthy" }] }),
    schedule("latest", "tight", { calendar: THRICE, tenant: "a", policy: { ...policy, catch_up: "latest" } }),
    schedule("every-one", "tight", { calendar: THRICE, tenant: "b" }),
    schedule("damaged", "healthy", { damage: "no-timing" }),
    withDayEdit("day-off", 9 * DAY, DAY),
    withDayEdit("day-back", DAY, 9 * DAY),
    ...["a", "b"].map((tenant) => schedule(`user-${tenant}`, "per-user", { ...ONCE, tenant, user: "1" })),
    ...Array.from({ length: 8 }, (_, index) => schedule(`large-${index}`, "paced", { ...ONCE, tenant: "large" })),
    schedule("small", "paced", { ...ONCE, tenant: "small" }),
    ...["a", "b"].map((name) => schedule(`scoped-${name}`, "scoped", { ...ONCE, tenant: "large" })),
  ],
};
