import { describe, expect, it, onTestFinished } from "vitest";
import { FUNCTION_SET } from "../../src/store/function-set.js";
import { connectTo } from "../races/connections.js";
import { HOUR, isoAt, SECOND, scenario } from "../support/scenario.js";
import { hasRealPostgres } from "../support/world.js";

const race = (count: number, request: (index: number) => Promise<{ status: number }>) =>
  Promise.all(Array.from({ length: count }, (_, index) => request(index)));
const tally = (answers: { status: number }[]) =>
  answers.reduce((counts, { status }) => Object.assign(counts, { [status]: (counts[status] ?? 0) + 1 }), {});

describe.runIf(hasRealPostgres)("racing requests", () => {
  it.each([
    ["content", (index) => ({ run_at: "10s", params: index })],
    ["time", (index) => ({ run_at: `${10 + index}s`, params: index, if_exists: "restart" })],
  ])("50 upserts of one key with other %s all succeed, and one of them fires", async (_what, fields) => {
    const { world, job, read, until } = await scenario({ ticks: false });
    const upsert = (index) => world.api("POST", "/schedules", { workflow_id: "job", key: "k", ...fields(index) });
    expect(tally(await race(50, upsert))).toEqual({ 200: 49, 201: 1 });
    const { params, run_at } = await read("k");
    await until(61 * SECOND);
    expect(run_at).toBe(fields(params).run_at);
    expect(job.requests.map(({ json }) => json.data.params)).toEqual([params]);
    expect(job.arrivals()).toEqual([Number.parseInt(run_at, 10)]);
  });

  it("PATCHes of one field all succeed, and undo no other", async () => {
    const { world, create, read } = await scenario({ ticks: false });
    await create({ key: "k", every: "1h" });
    const others = { 5: { label: "x" }, 15: { metadata: { a: 1 } }, 25: { every: "2h" } };
    const answers = await race(30, (index) => world.api("PATCH", "/schedules/k", others[index] ?? { params: index }));
    expect(tally(answers)).toEqual({ 200: 30 });
    expect(await read("k")).toMatchObject({ label: "x", metadata: { a: 1 }, next_run_at: isoAt(2 * HOUR) });
  });

  it("keeps make one schedule, though it finishes as it is made", async () => {
    const { world } = await scenario({ ticks: false });
    const body = { workflow_id: "job", key: "k", run_at: isoAt(-HOUR), if_past: "skip", if_exists: "keep" };
    expect(tally(await race(20, () => world.api("POST", "/schedules", body)))).toEqual({ 200: 19, 201: 1 });
  });

  it("creates under two keys of one tenant stop at the quota", async () => {
    const { world, ok } = await scenario({ ticks: false });
    const fields = { name: "k", permissions: ["schedules:write"], tenant_id: "acme", quota: { max_schedules: 5 } };
    const keys = [await ok("POST", "/keys", fields), await ok("POST", "/keys", fields)];
    const create = (index) => world.api("POST", "/schedules", { workflow_id: "job", run_at: "1h" }, keys[index % 2]);
    expect(tally(await race(30, create))).toEqual({ 201: 5, 403: 25 });
  });

  it.each([
    ["its row, which is all that Hyperdrive promises", "select from tickless.quota_locks for update"],
    ["the lock that release 2 takes", "select pg_advisory_xact_lock(hashtext('tickless quota'), hashtext('acme'))"],
  ])("a create under a quota waits for %s", async (_lock, takeLock) => {
    const { world, ok } = await scenario({ ticks: false });
    const fields = { name: "k", permissions: ["schedules:write"], tenant_id: "acme", quota: { max_schedules: 5 } };
    const key = await ok("POST", "/keys", fields);
    await world.sql(`select ${FUNCTION_SET}.lock_quota('acme')`);
    const rival = await connectTo(world);
    onTestFinished(rival.close);
    await rival.begin();
    await rival.query(takeLock);
    const creating = world.api("POST", "/schedules", { workflow_id: "job", run_at: "1h" }, key);
    await rival.untilSomeoneWaits();
    await rival.commit();
    expect((await creating).status).toBe(201);
  });
});
