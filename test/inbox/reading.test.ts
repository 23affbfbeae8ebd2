import { describe, expect, it } from "vitest";
import { isoAt, MINUTE, SECOND } from "../support/scenario.js";
import { inboxScenario } from "./support.js";

const paramsOf = ({ requests }) => requests.map(({ json }) => json.data.params);

describe.each(["qstash", "alarm", "two-timers"] as const)("noticing a commit, with %s", (wakeups) => {
  it("takes at most 2 s after a nudge, also if the commit follows the nudge by 2.5 s", async () => {
    const { append, nudge, job, until } = await inboxScenario({ wakeups });
    await until(10_300);
    await nudge();
    await append("schedule", { run_at: isoAt(0) });
    await until(12_800);
    await append("schedule", { run_at: isoAt(0) });
    await until(20 * SECOND);
    const [first, second] = job.arrivals();
    expect(first).toBeLessThanOrEqual(12.3);
    expect(second).toBeLessThanOrEqual(14.8);
  });

  it("takes at most a tick without one, however long Tickless has been idle", async () => {
    const { append, nudge, job, until } = await inboxScenario({ wakeups });
    // `migrate --transactional` sends this one.
    await nudge();
    await until(4 * MINUTE + 5 * SECOND);
    await append("schedule", { run_at: "70s" });
    await until(6 * MINUTE);
    expect(job.arrivals()).toEqual([315]);
  });
});

describe("an entry", () => {
  it("counts its delay from the call, and runs at once if that time has passed", async () => {
    const { append, nudge, job, until, read } = await inboxScenario({ wakeups: "qstash" });
    await until(SECOND);
    await append("schedule", { run_at: "13d", key: "later" });
    await append("schedule", { run_at: "5s", key: "passed" });
    await append("schedule", { run_at: "2020-01-01T00:00:00Z", if_past: "skip", key: "skipped" });
    await until(30 * SECOND);
    await nudge();
    await until(40 * SECOND);
    expect(job.arrivals()).toEqual([31]);
    expect(job.requests[0].json.data).toMatchObject({ schedule_key: "passed", scheduled_for: isoAt(6 * SECOND) });
    expect((await read("later")).next_run_at).toBe("2027-03-14T00:00:01.000Z");
  });

  it("gets the workflow's defaults and the API's reading of its fields, and its event names the role", async () => {
    const { append, read, ok, world } = await inboxScenario({ workflow: { defaults: { priority: 7 } } });
    await append("schedule", { run_at: "1h", key: " k\u00a0", user_id: 42, max_retries: "2", params: { a: "'\\" } });
    expect(await read("k")).toMatchObject({ user_id: "42", priority: 7, max_retries: 2, params: { a: "'\\" } });
    const [{ role }] = await world.sql("select session_user as role");
    expect((await ok("GET", "/events")).events[0]).toMatchObject({ door: "transaction", actor: { name: role } });
  });

  it.each([
    ["before", (serve) => Promise.reject(new TypeError(`fetch failed, ${serve.name}`))],
    ["after", (serve) => serve().then(() => Promise.reject(new TypeError("fetch failed")))],
  ])("is applied once if the connection breaks %s the commit that applies it", async (_, fail) => {
    const { append, nudge, world, until, list, unread } = await inboxScenario({ wakeups: "qstash" });
    let failures = 0;
    world.intercept("postgres", (call, serve) =>
      call.body.includes("take_entries") && failures++ === 0 ? fail(serve) : serve(),
    );
    await append("schedule", { run_at: "1h" });
    await nudge();
    await until(2 * MINUTE);
    expect(failures).toBeGreaterThan(0);
    expect([(await list()).length, await unread()]).toEqual([1, 0]);
  });

  it("is applied once by requests that race for it", async () => {
    const { append, world, ok, list } = await inboxScenario({ wakeups: "qstash" });
    await append("schedule", { run_at: "1h" });
    await append("schedule", { run_at: "nonsense" });
    const request = { action: "cancel", filter: { user_id: "nobody" } };
    await world.run(Promise.all([1, 2, 3, 4].map(() => ok("POST", "/schedules/bulk", request))));
    expect((await list()).map(({ status }) => status).sort()).toEqual(["failed", "pending"]);
  });

  it("is read within the budget of Cloudflare's free plan, among many", async () => {
    const { appendAll, nudge, until, list, world } = await inboxScenario({
      env: { TICKLESS_PLAN: "free" },
      wakeups: "qstash",
    });
    await appendAll(
      "schedule",
      Array.from({ length: 70 }, (_, n) => ({ run_at: "1h", key: `k${n % 60}`, label: `${n}` })),
    );
    await nudge();
    await until(10 * SECOND);
    const labels = (await list()).map(({ label }) => Number(label));
    expect([labels.length, Math.min(...labels)]).toEqual([60, 10]);
    expect(world.logs.filter(({ level }) => level === "error")).toEqual([]);
  });
});

describe("writes to one key", () => {
  it("take effect in their order", async () => {
    const { append, nudge, job, until, list } = await inboxScenario();
    await append("schedule", { run_at: "10s", key: "k", user_id: "u", params: 1 });
    await append("cancel", { key: "k" });
    await append("schedule", { run_at: "20s", key: "k", user_id: "u", params: 2 });
    await append("schedule", { run_at: "30s", key: "k", user_id: "u", params: 3 });
    await append("schedule", { run_at: "40s", key: "k", user_id: "u", params: 4, if_exists: "keep" });
    await append("cancel", { key: "nothing" });
    await nudge();
    await until(MINUTE);
    expect([job.arrivals(), paramsOf(job)]).toEqual([[30], [3]]);
    expect((await list()).map(({ status }) => status)).toEqual(["cancelled", "completed"]);
  });

  it.each([
    ["an upsert", "POST", "/schedules", { workflow_id: "job", key: "k", run_at: "20s" }, [20]],
    ["an edit", "PATCH", "/schedules/k", { run_at: "20s" }, [20]],
    ["a cancel", "DELETE", "/schedules/k", undefined, []],
    ["a bulk cancel", "POST", "/schedules/bulk", { action: "cancel", filter: { workflow_id: "job" } }, []],
  ])("come before %s that follows their commit", async (_, method, path, body, arrivals) => {
    const { append, ok, job, until } = await inboxScenario();
    await append("schedule", { run_at: "10s", key: "k" });
    await ok(method, path, body);
    await until(2 * MINUTE);
    expect(job.arrivals()).toEqual(arrivals);
  });

  it("cost one write if they are exact repeats, and mean what they would one by one", async () => {
    const { world, ok, until, read, unread } = await inboxScenario({ ticks: false });
    await until(MINUTE);
    const requests = [
      { workflow_id: "job", run_at: "1h", key: "update" },
      { workflow_id: "job", run_at: "1h", key: "restart", if_exists: "restart" },
    ];
    for (const request of requests) {
      await world.sql("select tickless.schedule($1) from generate_series(1, 50)", [JSON.stringify(request)]);
    }
    await world.sql(
      `update tickless.inbox set called_at = $1::timestamptz + nth * interval '1 s'
      from (select id, row_number() over (partition by key order by id) as nth from tickless.inbox) listed
      where listed.id = inbox.id`,
      [isoAt(0)],
    );
    await ok("POST", "/schedules/bulk", { action: "cancel", filter: { user_id: "nobody" } });
    expect(world.calls.filter(({ body }) => body.includes("take_entries"))).toHaveLength(1);
    expect((await read("update")).next_run_at).toBe(isoAt(60 * MINUTE + SECOND));
    expect((await read("restart")).next_run_at).toBe(isoAt(60 * MINUTE + 50 * SECOND));
    expect(await unread()).toBe(0);
  });

  it("come before a request that names the schedule by its id", async () => {
    const { append, create, world } = await inboxScenario();
    const { id } = await create({ run_at: "1h", key: "k" });
    await append("cancel", { key: "k" });
    expect((await world.api("POST", `/schedules/${id}/trigger`)).status).toBe(409);
  });
});

describe("a commit that Tickless has not noticed when the timer falls due", () => {
  it("holds if it cancels, and the timers of other scopes and keys fire on time", async () => {
    const { append, create, job, until, read } = await inboxScenario();
    await create({ run_at: "10s", key: "k", user_id: "u1" });
    await create({ run_at: "10s", key: "k", user_id: "u2", params: "other user" });
    await create({ run_at: "10s", key: "only", tenant_id: "t", user_id: "u1" });
    await until(9900);
    await append("cancel", { key: "k", user_id: "u1" });
    await append("cancel", { key: "only" });
    await until(MINUTE);
    expect([job.arrivals(), paramsOf(job)]).toEqual([[10], ["other user"]]);
    expect((await read("only")).status).toBe("cancelled");
  });

  it.each([
    ["a one-off", { run_at: "10s" }, { run_at: isoAt(25 * SECOND) }],
    ["a recurring schedule", { cron: "10 * * * * *" }, { cron: "25 * * * * *" }],
  ])("holds if it moves %s", async (_, before, after) => {
    const { append, create, job, until, statuses } = await inboxScenario();
    await create({ ...before, key: "k" });
    await until(9900);
    await append("schedule", { ...after, key: "k", timezone: "UTC" });
    await until(MINUTE);
    expect(job.arrivals()).toEqual([25]);
    expect((await statuses("k")).filter((status) => status !== "pending")).toEqual(["success"]);
  });

  it.each([
    ["the input", { params: "new" }],
    ["what plans the occurrence", { params: "new", max_runs: 5 }],
  ])("loses no occurrence if it changes %s", async (_, change) => {
    const { append, create, job, until } = await inboxScenario();
    await create({ cron: "10 * * * * *", key: "k" });
    await until(9900);
    await append("schedule", { cron: "10 * * * * *", timezone: "UTC", key: "k", ...change });
    await until(MINUTE);
    expect([job.arrivals(), paramsOf(job)]).toEqual([[10], ["new"]]);
  });
});
