import { describe, expect, it } from "vitest";
import { MINUTE } from "../support/scenario.js";
import { hasRealPostgres } from "../support/world.js";
import { inboxScenario } from "./support.js";

describe.runIf(hasRealPostgres)("an open transaction", () => {
  it("holds up no claim, no request and no other transaction on its key", async () => {
    const { begin, append, create, ok, job, until, read } = await inboxScenario();
    await create({ every: "10s", key: "k" });
    const open = await begin();
    await open.append("cancel", { key: "k" });
    await append("schedule", { every: "10s", key: "k", label: "other transaction" });
    await ok("PATCH", "/workflows/job", { timeout_secs: 5 });
    await ok("PATCH", "/schedules/k", { priority: 1 });
    await until(25_000);
    await open.query("commit");
    await until(MINUTE);
    expect(job.arrivals()).toEqual([10, 20]);
    expect(await read("k")).toMatchObject({ status: "cancelled", label: "other transaction", priority: 1 });
  });

  it("does not make a serializable one fail", async () => {
    const { begin, unread } = await inboxScenario({ ticks: false });
    const both = [await begin("isolation level serializable"), await begin("isolation level serializable")];
    for (const [index, open] of both.entries()) await open.append("schedule", { run_at: "1h", key: `k${index}` });
    // The trigger that would run at the commit runs now, while the other is open too.
    for (const open of both) await open.query("set constraints all immediate");
    for (const open of both) await open.query("commit");
    expect(await unread()).toBe(2);
  });

  it("keeps only the calls that a rollback to a savepoint leaves", async () => {
    const { begin, nudge, until, list } = await inboxScenario();
    const open = await begin();
    await open.append("schedule", { run_at: "1h", key: "kept" });
    await open.query("savepoint s");
    await open.append("schedule", { run_at: "1h", key: "undone" });
    await open.query("rollback to s; commit");
    await nudge();
    await until(2000);
    expect((await list()).map(({ key }) => key)).toEqual(["kept"]);
  });
});
