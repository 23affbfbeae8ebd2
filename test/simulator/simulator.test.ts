import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { openPglite, type SqlBackend } from "../../src/local/stand-ins/sql-backends.js";
import { check } from "./checker/index.js";
import { prepareDatabase, type SimulatedDatabase } from "./database.js";
import type { Evidence } from "./evidence.js";
import { planRun } from "./plan.js";
import { runPlan } from "./run.js";
import { simulate } from "./simulate.js";

const QUICK_SEEDS = [69, 95, 110, 1, 2, 3];
const REPLAYED_SEED = 110;

let backend: SqlBackend;
let database: SimulatedDatabase;

// Always PGlite: a shared server vacuums when it likes.
beforeAll(async () => {
  // QStash's SDK prints every failed publish.
  vi.spyOn(console, "error").mockImplementation(() => {});
  backend = await openPglite();
  database = await prepareDatabase(backend);
});
afterAll(() => backend.close());

describe("the simulator", () => {
  it.each(QUICK_SEEDS)("finds every promise kept with seed %i", async (seed) => {
    const { violations, occurrences } = await simulate(seed, database);
    expect(violations, `npm run simulate -- --pglite --seed ${seed}`).toEqual([]);
    expect(occurrences).toBeGreaterThan(0);
  });

  it("replays a seed exactly, down to every byte sent", async () => {
    const replay = async () => {
      const { evidence, calls } = await runPlan(planRun(REPLAYED_SEED), database);
      return { evidence, calls: calls.map(({ at, url, body }) => `${at} ${url} ${body}`) };
    };
    const first = await replay();
    expect(first.evidence.strikes).not.toEqual([]);
    expect(await replay()).toEqual(first);
  });
});

describe("the checker", () => {
  let honest: Evidence;
  beforeAll(async () => {
    const policy = { ...planRun(1).schedules[0].policy, expires_after_secs: null, jitter_secs: 0, max_runs: null };
    const calendar = { kind: "hourly", minutes: [1, 2], seconds: [30] } as const;
    const schedules = [
      { key: "plain", workflow: "healthy", calendar, policy: { ...policy, overlap: "allow" }, calls: [] },
      { key: "queued", workflow: "capped", calendar, policy: { ...policy, overlap: "queue" }, calls: [] },
      { key: "paused", workflow: "healthy", calendar, policy, calls: [{ at: 100_000, action: "pause" }] },
    ];
    const plan = { ...planRun(1), span: 180_000, cap: 1, hold: null, spells: [], schedules };
    honest = (await runPlan(plan, database)).evidence;
  });

  const first = <T extends { key: string }>(items: T[], key = "plain") => items.find((item) => item.key === key) as T;
  const FORGERIES: [string, (evidence: Evidence) => unknown][] = [
    ["P1 nothing lost", ({ history }) => history.splice(history.indexOf(first(history)), 1)],
    ["P1 nothing invented", ({ history }) => history.push({ ...first(history), id: "other", occurrence: 1000 })],
    ["P1 true reason", ({ deliveries }) => deliveries.splice(deliveries.indexOf(first(deliveries)), 1)],
    ["P1 nothing stranded", ({ history }) => Object.assign(first(history), { status: "pending", finishedAt: null })],
    ["P1 next occurrence", ({ schedules }) => Object.assign(first(schedules), { nextRunAt: null })],
    ["P2 one id", ({ deliveries }) => deliveries.push({ ...first(deliveries), id: "other" })],
    ["P2 exactly once", ({ deliveries }) => deliveries.push({ ...first(deliveries), attempt: 2 })],
    ["P3 never early", ({ deliveries }) => Object.assign(first(deliveries), { senderTime: 89_999 })],
    ["P4 lateness", ({ deliveries }) => Object.assign(first(deliveries), { at: 91_001 })],
    ["P5 a stop holds", ({ claims }) => claims.push({ ...first(claims, "paused"), at: 101_000 })],
    ["P7 cost", ({ wakes }) => wakes.push({ ...wakes[0] })],
    ["overlap", ({ deliveries }) => Object.assign(first(deliveries, "queued"), { busyUntil: 200_000 })],
    ["max_concurrency", ({ deliveries }) => Object.assign(first(deliveries), { workflow: "capped", busyUntil: 2e5 })],
  ];

  it("accepts an honest run", () => {
    expect(check(honest)).toMatchObject({ violations: [], occurrences: 5 });
  });

  it.each(FORGERIES)("notices a breach of %s", (rule, forge) => {
    const forged = structuredClone(honest);
    forge(forged);
    expect(check(forged).violations.map((violation) => violation.rule)).toContain(rule);
  });

  it("imports nothing from src, directly or through the modules that it shares with the run", () => {
    const here = new URL(".", import.meta.url);
    const files = new Set(readdirSync(new URL("checker", here)).map((name) => new URL(`checker/${name}`, here).href));
    for (const file of files) {
      expect(file.startsWith(here.href), file).toBe(true);
      for (const [, path] of readFileSync(new URL(file), "utf8").matchAll(/^import (?!type )[^;]*"(.+)\.js";/gm)) {
        files.add(new URL(`${path}.ts`, file).href);
      }
    }
  });
});
