import { describe, expect, it } from "vitest";
import { KEY, MINUTE, SECOND, sequenceScenario } from "../sequences/support.js";

/** A sequence that takes signals until none has come for 30 s. Its `tx` commits each call at once. */
async function listener() {
  const context = await sequenceScenario(
    async ({ step }) => {
      const taken = [];
      for (;;) {
        const got = await step.waitFor("news", { signal: "paid", timeout: "30s" });
        if (!got) return taken;
        taken.push(got.data);
      }
    },
    {},
    { wakeups: "qstash" },
  );
  const { world } = context;
  await world.sql("insert into tickless.inbox_state (is_on) values (true)");
  return { ...context, tx: { query: world.sql } };
}

describe("a signal in a transaction", () => {
  it("reaches a sequence that the same commit starts, in order with the API's signals, and only once", async () => {
    const { drip, tx, signal, until, execution, ok } = await listener();
    await drip().schedule({}, { run_at: "2020-01-01T00:00:00Z", key: KEY, user_id: "u", tx });
    for (const n of [1, 2]) await drip().signal(KEY, "paid", { n }, { tx });
    await drip().signal("nobody", "paid", {}, { tx });
    await signal("paid", { n: 3 });
    await until(2 * MINUTE);
    expect((await execution()).result).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
    expect((await ok("GET", "/schedules")).total).toBe(1);
  });

  it("beats the wait's timeout if it has committed by then, even unnoticed", async () => {
    const { begin, world, until, execution } = await listener();
    await begin();
    await until(30 * SECOND);
    await world.sql(`select tickless.signal('{"workflow_id": "drip", "key": "${KEY}", "name": "paid", "data": 7}')`);
    await until(2 * MINUTE);
    expect((await execution()).result).toEqual([7]);
  });

  it("is recorded as refused if the schedule is live and no run can take it, and the others are sent", async () => {
    const { begin, drip, tx, until, ok, execution } = await listener();
    await begin();
    await drip().schedule({}, { every: "1d", key: "daily" });
    for (const key of ["daily", KEY]) await drip().signal(key, "paid", key, { tx });
    await until(2 * MINUTE);
    const { schedules } = await ok("GET", "/schedules?status=failed");
    expect(schedules).toMatchObject([{ key: null, last_execution: { error: expect.stringContaining("No run") } }]);
    expect((await execution()).result).toEqual([KEY]);
  });
});
