/** Each test holds one transaction open at the moment that matters, and lets another wait for it. */
import { describe, expect, it, onTestFinished } from "vitest";
import { storeSignals } from "../../src/store/executions/signals.js";
import { storeStep } from "../../src/store/executions/steps.js";
import { HOUR, SECOND, START, scenario } from "../support/scenario.js";
import { hasRealPostgres } from "../support/world.js";
import { connectTo } from "./connections.js";

const AT = START + 10 * SECOND;
const TIMEOUT_AT = AT + HOUR;

/** The connection `drain` has claimed a one-off's first attempt. */
async function stage() {
  const { world, create } = await scenario({ ticks: false });
  world.intercept("wake", async () => new Response());
  const { id } = await create({ run_at: "10s" });
  const [drain, consumer, caller, watcher] = await Promise.all([1, 2, 3, 4].map(() => connectTo(world)));
  for (const connection of [drain, consumer, caller, watcher]) onTestFinished(connection.close);
  const [execution] = (await drain.claim(AT, 1)).executions;
  const base = { execution_id: execution.id, attempt: 1, count: 1, started_at: AT, knows_calendar: true };
  const read = async (written) => {
    const { step, ...rest } = await written;
    return { ...rest, ...(step && JSON.parse(step)) };
  };
  const wait = { ...base, name: "reply", kind: "wait", status: "waiting", signals: ["yes"], until: TIMEOUT_AT };
  const waiting = { status: "pending", snoozed: true, waiting: true, due_at: AT + SECOND };
  const advance = { schedule_id: id, execution_id: execution.id, next: null, runs: 1 };
  return {
    drain,
    consumer,
    caller,
    id,
    wait: (attempt = 1, now = AT) => read(storeStep(consumer.database, now, { ...wait, attempt })),
    run: (connection, result) =>
      read(storeStep(connection.database, AT, { ...base, name: "a", kind: "run", status: "done", result })),
    signal: (now = AT) =>
      storeSignals(caller.database, now, [{ schedule_id: id, chosen: null, name: "yes", data: "1" }]),
    settle: (fate: object = waiting) => drain.settle(AT, [drain.outcome(execution, AT, fate)], [advance]),
    dueAt: async () => (await world.sql("select tickless.ms(due_at) as at from tickless.executions"))[0].at,
    /** Leaves `first` uncommitted on its connection until `second` waits for it, and gives what `second` gives. */
    async race(connection, first, second) {
      await connection.begin();
      await first();
      const later = second();
      await watcher.untilSomeoneWaits();
      await connection.commit();
      return later;
    },
  };
}

describe.runIf(hasRealPostgres)("a signal", () => {
  it("is taken by a wait that is being stored just after it", async () => {
    const { race, caller, signal, wait } = await stage();
    expect(await race(caller, signal, wait)).toMatchObject({ status: "done", result: { signal: "yes", data: 1 } });
  });

  it("wakes a sequence whose first wait is being stored just before it", async () => {
    const { race, consumer, signal, wait, settle, dueAt } = await stage();
    await race(consumer, wait, signal);
    expect((await settle()).due).toContain(AT);
    expect(await dueAt()).toBe(AT);
  });

  it.each(["before", "after"])("wakes a sequence whose attempt is being settled just %s it", async (order) => {
    const { race, drain, caller, signal, wait, settle, dueAt } = await stage();
    await wait();
    const { due } = await (order === "before" ? race(drain, settle, signal) : race(caller, signal, settle));
    expect(due).toContain(AT);
    expect(await dueAt()).toBe(AT);
  });

  it("beats a timeout that is claimed while it is being written", async () => {
    const { drain, caller, signal, wait, settle } = await stage();
    await wait();
    await settle();
    await caller.begin();
    await signal(TIMEOUT_AT);
    expect((await drain.claim(TIMEOUT_AT, 1)).executions).toEqual([]);
    await caller.commit();
    expect((await drain.claim(TIMEOUT_AT, 1)).executions[0].steps).toContain('"status":"waiting"');
    expect(await wait(2, TIMEOUT_AT)).toMatchObject({ status: "done" });
  });

  it("is kept, and leaves the lease alone, if the claim has just timed the wait out", async () => {
    const { race, drain, caller, signal, wait, settle, dueAt } = await stage();
    await wait();
    await settle();
    await race(
      drain,
      () => drain.claim(TIMEOUT_AT, 1),
      () => signal(TIMEOUT_AT),
    );
    expect(await wait(2, TIMEOUT_AT)).toMatchObject({ status: "timed_out" });
    expect((await caller.query("select from tickless.signals")).rowCount).toBe(1);
    expect(await dueAt()).toBeGreaterThan(TIMEOUT_AT);
  });
});

describe.runIf(hasRealPostgres)("a step", () => {
  it("that two deliveries store at once has the first one's result, and the second must stop", async () => {
    const { race, consumer, caller, run } = await stage();
    const second = await race(
      consumer,
      () => run(consumer, "1"),
      () => run(caller, "2"),
    );
    expect(second).toMatchObject({ result: 1, must_yield: true });
  });

  it("that is stored during a cancel is the last", async () => {
    const { race, consumer, caller, run, id } = await stage();
    const cancel = () => caller.change(AT, { id, action: "cancel" });
    expect(await race(caller, cancel, () => run(consumer, "1"))).toMatchObject({ result: 1, must_yield: true });
  });

  it("is refused if its attempt's failure is being settled", async () => {
    const { race, drain, consumer, run, settle } = await stage();
    const fail = () => settle({ status: "pending", error: "No answer came.", due_at: AT + SECOND });
    expect(await race(drain, fail, () => run(consumer, "1"))).toEqual({ refusal: "superseded" });
  });
});
