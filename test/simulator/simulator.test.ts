import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { openPglite, type SqlBackend } from "../../stack/stand-ins/sql-backends.js";
import { BATCH_BREACHES, BATCHES_EXCUSED } from "./batch-forgeries.js";
import { check } from "./checker/index.js";
import { prepareDatabase, type SimulatedDatabase } from "./database.js";
import type { Evidence } from "./evidence.js";
import { BREACHES, EXCUSED, UNEXCUSED } from "./forgeries.js";
import { all, first, itsWakeDropped, late } from "./forgery-steps.js";
import { FIRST_FIRE, HONEST_PLAN } from "./honest-plan.js";
import { INBOX_BREACHES } from "./inbox-forgeries.js";
import { LIMIT_BREACHES, LIMIT_EXCUSED } from "./limit-forgeries.js";
import { PAUSE_BREACHES, PAUSE_EXCUSED } from "./pause-forgeries.js";
import { planRun } from "./plan.js";
import { RETRIES_EXCUSED, RETRIES_UNEXCUSED } from "./retry-forgeries.js";
import { runPlan } from "./run.js";
import { HONEST_SEQUENCE_PLAN, repeatedStep, SEQUENCE_BREACHES } from "./sequence-forgeries.js";
import { simulate } from "./simulate.js";

const QUICK_SEEDS = [3, 8];
const TIMER_SEED = 80;
const ALARM_SEED = 200;
const BATCH_SEED = 139;
const SEQUENCE_SEED = 70;
const REPLAYED_SEED = 101;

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

  it("finds every promise kept by timers that are killed, stopped and not notified", async () => {
    const { violations, faults } = await simulate(TIMER_SEED, database, { wakeups: "timer" });
    expect(violations, `npm run simulate -- --pglite --wakeups timer --seed ${TIMER_SEED}`).toEqual([]);
    expect(Object.keys(faults)).toEqual(expect.arrayContaining(["crash", "process-stopped", "notification-lost"]));
  });

  it("finds every promise kept by a clock object that is down, and by runners that die", async () => {
    const { violations, faults } = await simulate(ALARM_SEED, database, { wakeups: "alarm" });
    expect(violations, `npm run simulate -- --pglite --wakeups alarm --seed ${ALARM_SEED}`).toEqual([]);
    expect(Object.keys(faults)).toEqual(expect.arrayContaining(["object-down", "alarm-repeats", "crash"]));
  });

  it("finds every promise kept by batches, some of which fail whole", async () => {
    const { evidence } = await runPlan(planRun(BATCH_SEED), database);
    expect(check(evidence).violations, `npm run simulate -- --pglite --seed ${BATCH_SEED}`).toEqual([]);
    expect(evidence.deliveries.some(({ batch }) => batch?.size > 1 && batch.failedWhole)).toBe(true);
  });

  it("finds every promise kept by sequences whose drains and consumers die", async () => {
    const { violations, faults } = await simulate(SEQUENCE_SEED, database);
    expect(violations, `npm run simulate -- --pglite --seed ${SEQUENCE_SEED}`).toEqual([]);
    expect(Object.keys(faults)).toContain("crash");
  });

  it("lets a run wait for a rate whose start went to its own claim, if that claim's answer was lost", async () => {
    const schedules = HONEST_PLAN.schedules.filter(({ key }) => key === "every-one");
    const spells = [{ fault: "postgres-answer-lost", from: 29_900, until: 30_100, rate: 1 }];
    const plan = { ...HONEST_PLAN, schedules, spells, writeLoad: null, transactions: null };
    const { evidence } = await runPlan(plan, database);
    expect(first(evidence.deliveries, "every-one")).toMatchObject({ occurrence: 30_000, attempt: 2 });
    expect(check(evidence).violations).toEqual([]);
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

describe("the checker of sequences", () => {
  let honest: Evidence;
  beforeAll(async () => {
    honest = (await runPlan(HONEST_SEQUENCE_PLAN, database)).evidence;
  });

  it("accepts an honest run", () => expect(check(honest).violations).toEqual([]));

  it("lets a failed step run again after a resume", () => {
    const forged = structuredClone(honest);
    repeatedStep("failed", true)(forged);
    expect(check(forged).violations).toEqual([]);
  });

  it.each(SEQUENCE_BREACHES)("finds %s broken by %s", (rule, _, forge) => {
    const forged = structuredClone(honest);
    forge(forged);
    expect(check(forged).violations.map((violation) => violation.rule)).toContain(rule);
  });
});

describe("the checker", () => {
  let honest: Evidence;
  beforeAll(async () => {
    honest = (await runPlan(HONEST_PLAN, database)).evidence;
  });
  function rulesBrokenAfter(forge: (evidence: Evidence) => unknown) {
    const forged = structuredClone(honest);
    forge(forged);
    return check(forged).violations.map(({ rule }) => rule);
  }

  it("accepts an honest run", () => {
    expect(check(honest).violations).toEqual([]);
    expect(honest.deliveries.length).toBeGreaterThan(HONEST_PLAN.schedules.length);
  });

  it.each(BREACHES)("notices a breach of %s", (rule, forge) => {
    expect(rulesBrokenAfter(forge)).toContain(rule);
  });

  it.each([
    ...UNEXCUSED,
    ...PAUSE_BREACHES,
    ...LIMIT_BREACHES,
    ...INBOX_BREACHES,
    ...RETRIES_UNEXCUSED,
    ...BATCH_BREACHES,
  ])("finds %s broken by %s", (rule, _, forge) => {
    expect(rulesBrokenAfter(forge)).toContain(rule);
  });

  it.each([...EXCUSED, ...PAUSE_EXCUSED, ...LIMIT_EXCUSED, ...RETRIES_EXCUSED, ...BATCHES_EXCUSED])(
    "excuses %s",
    (_, forge) => {
      expect(rulesBrokenAfter(forge)).toEqual([]);
    },
  );

  it("reports the whole lateness, and apart from it that of what was held back", () => {
    const forged = structuredClone(honest);
    all(late(59_000), itsWakeDropped)(forged);
    const { free, held, heldNet } = check(forged).lateness;
    expect(free).toBe(first(forged.deliveries).at - FIRST_FIRE);
    expect(held).toBe(forged.deliveries.findLast(({ key }) => key === "every-one").at - 90_000);
    expect(heldNet).toBeLessThan(2000);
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
