// The soak test and the benchmark are only as good as their judgement.
import { describe, expect, it } from "vitest";
import { billFor } from "../../bench/prices.js";
import { targetRow } from "../../bench/report.js";
import { MB, median, percentile, range } from "../../scripts/rig/numbers.js";
import { openAccount } from "../../scripts/soak/books.js";
import { judgeMemory } from "../../scripts/soak/memory.js";
import { judge } from "../../scripts/soak/verdict.js";

describe("the soak test's verdict", () => {
  /** One schedule that owes two occurrences, of which only the first has come. */
  function faults(change) {
    const books = { schedules: new Map(), arrivals: [], violations: [] };
    const account = openAccount(books, 1, [1000, 2000]);
    const history = [];
    const execution = (id, scheduledFor) => ({ id, scheduleId: 1, scheduledFor, isManual: false });
    const record = (id, at, status) => history.push({ ...execution(id, at), until: at, status });
    const arrive = (id, at, fields) => books.arrivals.push({ ...execution(id, at), at, accepted: true, ...fields });
    const deliver = (id, at, fields) => [arrive(id, at, fields), record(id, at, "success")];
    deliver("a", 1000);
    change({ account, record, arrive, deliver });
    return Object.entries(judge(books, history)).flatMap(([kind, found]) => (found.length > 0 ? [kind] : []));
  }

  it.each([
    ["all came", [], (t) => t.deliver("b", 2000)],
    ["one came twice under its id", [], (t) => [t.deliver("b", 2000), t.arrive("b", 2000)]],
    ["one never came", ["lost"], () => {}],
    ["one was only refused", ["lost", "wrongHistory"], (t) => t.deliver("b", 2000, { accepted: false })],
    ["one is still running", ["lost", "wrongHistory"], (t) => t.record("b", 2000, "running")],
    ["one was cancelled unasked", ["lost"], (t) => t.record("b", 2000, "cancelled")],
    [
      "a pause cancelled one",
      [],
      (t) => [t.record("b", 2000, "cancelled"), Object.assign(t.account, { lastDisturbedAt: 2100 })],
    ],
    ["one was skipped against its policy", ["lost"], (t) => t.record("b", 2000, "skipped")],
    ["a trigger never came", ["lost"], (t) => [t.deliver("b", 2000), t.account.triggered.push({ id: "m", at: 5 })]],
    ["an occurrence had two ids", ["doubled"], (t) => [t.deliver("b", 2000), t.deliver("c", 2000)]],
    ["an id had two occurrences", ["doubled"], (t) => t.arrive("a", 2000)],
    ["one came early", ["early"], (t) => t.deliver("b", 2000, { at: 1999 })],
    [
      "one fired in a pause",
      ["firedWhilePaused"],
      (t) => [t.deliver("b", 2000), t.account.pauses.push({ from: 1500, until: 2500 })],
    ],
    ["one is not on record", ["wrongHistory"], (t) => t.arrive("b", 2000)],
  ])("when %s", (_name, expected, change) => {
    expect(faults(change)).toEqual(expected);
  });

  it("finds memory that grows within a life or across lives, and wants two lives", () => {
    const life = (heapMb) => range(60).map((second) => ({ heap: heapMb(second) * MB, resident: 100 * MB }));
    const warming = life((second) => Math.min(second, 10));
    expect(judgeMemory([warming, warming]).faults).toEqual([]);
    expect(judgeMemory([life((second) => second / 5), warming]).faults).toEqual([
      "life 1: heap memory grew by 4.0 MB within it",
    ]);
    expect(judgeMemory([warming, life(() => 15)]).faults).toEqual([
      "life 2: heap memory grew by 5.0 MB since the first",
    ]);
    const short = (heapMb) => judgeMemory([life(heapMb).slice(0, 15), warming]).faults;
    expect(short((second) => 5 + second / 2)).toEqual([]);
    expect(short((second) => second * 2)).toEqual(["life 1: heap memory grew by 10.0 MB within it"]);
    expect(judgeMemory([warming, []]).faults).toHaveLength(1);
  });
});

describe("the benchmark's arithmetic", () => {
  it("takes medians and percentiles", () => {
    expect([median([9, 1, 4]), median([10, 1, 2, 4]), percentile(range(200), 0.99)]).toEqual([4, 3, 197]);
  });

  it("judges a ratio, and does not judge against a contender that was left out", () => {
    const result = (value) =>
      targetRow({ name: "", measured: 1200, unit: "", against: { name: "", value }, is: "at least", bound: 1.2 }).at(
        -1,
      );
    expect([1000, 1001, Number.NaN, undefined].map(result)).toEqual(["met", "MISSED", "MISSED", "not compared"]);
  });

  it("prices a month past every free plan", () => {
    const usage = {
      executions: 120e6,
      requests: 20e6,
      ticks: 0,
      sweeps: 0,
      wakes: 20e6,
      messages: 2e6,
      commands: 1e6,
      objectRequests: 2.5e6,
      objectSecs: 4e6,
      objectRows: 51e6,
      awakeMinutes: 43_200,
    };
    const units = {
      workerMsPerIdleTick: 1,
      workerMsPerSweep: 1,
      workerMsPerWake: 4,
      workerMsPerExecution: 0.5,
      postgresMsPerWake: 10,
      postgresMsPerExecution: 1,
      bytesPerExecution: 500,
    };
    // 130 million ms in the Worker. 300 million ms in Postgres is 12% of a core, so half a compute unit.
    // 60 GB of history, and 13.6 GB for a day's write-ahead log.
    expect(billFor(usage, units).dollars).toEqual({
      workers: 5 + 3 + 2,
      objects: expect.closeTo(0.3 + 12.5 + 1),
      qstash: 20,
      redis: 2,
      neonCompute: expect.closeTo(38.16),
      neonStorage: expect.closeTo(21 + 2.72),
    });
    expect(billFor({ ...usage, commands: 11e6 }, units).dollars.redis).toBe(10);
    // A day's history is then 6 GB.
    expect(billFor(usage, { ...units, bytesPerExecution: 1500 }).computeUnits).toBe(2);
  });
});
