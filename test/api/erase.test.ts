import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { createClient } from "../../src/sdk/client.js";
import { answer, MINUTE, SECOND, scenario } from "../support/scenario.js";

const WRITER = ["schedules:read", "schedules:write"];
/** A new table belongs here only if it can hold nothing of a scope. Otherwise `fill` must put a marker in it. */
const TABLES_OF_NO_SCOPE = [
  "apps",
  "calendars",
  "chore_cursors",
  "database_identity",
  "ended_sessions",
  "failure_alerts",
  "inbox_state",
  "inbox_turn",
  "migrations",
  "quota_locks",
  "timer_state",
  "workflows",
];

const hash = (algorithm, text) => createHash(algorithm).update(text).digest("hex");
const scopeOf = (marker) => ({ tenant_id: `${marker}-t`, workspace_id: `${marker}-w`, user_id: `${marker}-u` });
/** The marker itself, and the hashes that stand for a scope value or an Idempotency-Key. */
const tracesOf = (marker) => [
  marker,
  ...Object.values(scopeOf(marker)).map((value) => hash("md5", value)),
  ...["create", "trigger", "deleted", "own", "signal", "move"].map((call) => hash("sha256", `${marker}-${call}`)),
];

async function stage(options?) {
  const base = await scenario({ ticks: false, ...options });
  const { world } = base;
  const client = createClient({ url: world.env.TICKLESS_URL, apiKey: world.env.TICKLESS_API_KEY, retries: 0 });

  async function dump() {
    const tables = await world.sql("select tablename from pg_tables where schemaname = 'tickless' order by 1");
    const selects = tables.map(
      ({ tablename }) => `select '${tablename}' as table, t::text as row from tickless.${tablename} t`,
    );
    return { tables: tables.map(({ tablename }) => tablename), rows: await world.sql(selects.join(" union all ")) };
  }
  const rowsWith = async (traces) => (await dump()).rows.filter(({ row }) => traces.some((each) => row.includes(each)));
  return { ...base, client, dump, rowsWith };
}

/** Puts the marker in every place that the API lets a scope's data reach. */
async function fill({ ok, world }, marker) {
  const scope = scopeOf(marker);
  const under = (call) => ({ headers: { "idempotency-key": `${marker}-${call}` } });
  const content = { params: { marker }, task_text: marker, metadata: { marker }, request_context: { marker } };
  const fields = (name, more?) => ({
    workflow_id: "job",
    key: `${marker}-${name}`,
    label: marker,
    tags: [marker],
    max_retries: 0,
    ...scope,
    ...content,
    ...more,
  });
  const daily = { cron: "0 8 * * *", timezone: "UTC" };
  const { key } = await ok("POST", "/keys", { name: marker, permissions: WRITER, ...scope });

  const recurring = await ok("POST", "/schedules", fields("recurring", daily), under("create"));
  await ok("POST", `/schedules/${recurring.id}/trigger`, undefined, under("trigger"));
  await ok("POST", `/schedules/${recurring.id}/skip`, {});
  await ok("POST", `/schedules/${recurring.id}/pause`, { reason: marker }, { key });
  await ok("POST", "/schedules/bulk", { action: "pause", filter: { tag: "none" } }, { key, ...under("own") });
  await ok("POST", "/schedules", fields("failing", { run_at: "1s" }));
  await ok("POST", "/schedules", fields("succeeding", { run_at: "1s", workflow_id: "echo" }));
  const deleted = await ok("POST", "/schedules", fields("deleted", { run_at: "1s" }), under("deleted"));
  const sequence = await ok("POST", "/schedules", fields("sequence", { run_at: "1s", workflow_id: "steps" }));
  await ok("POST", `/schedules/${sequence.id}/signals`, { name: marker, data: { marker } }, under("signal"));
  const moved = await ok("POST", "/schedules", fields("moved", daily));
  await ok("POST", `/schedules/${moved.id}/move`, { by: "1h" }, under("move"));
  await world.advance(2 * MINUTE);
  await ok("DELETE", `/schedules/${deleted.id}/hard`);
  return key;
}

describe("POST /erase", () => {
  it.each(["tenant_id", "workspace_id", "tenant_id and user_id"])(
    "leaves no trace in any table of a scope named by %s, and all of another scope",
    async (named) => {
      const env = { TICKLESS_ALERT_WORKFLOW: "alerts", TICKLESS_METRICS_TOKEN: "m".repeat(32) };
      const limits = [{ rate: 100, per: "1s", by: "user_id" }];
      const handler = ({ text }) => new Response(/\w+-u/.exec(text)[0], { status: 500 });
      const base = await stage({ env, ticks: true, workflow: { limits }, handler });
      const { world, client, addWorkflow, dump, rowsWith } = base;
      for (const id of ["echo", "alerts"]) await addWorkflow(id, {}, ({ text }) => new Response(text));
      await addWorkflow("steps", {}, async ({ json: { data } }) => {
        await world.api("POST", `${data.callback_url}/steps`, { name: "first", kind: "run", result: data.params });
        return answer(202, { "tickless-status": "suspended" })();
      });
      const [key] = await Promise.all([fill(base, "leaver"), fill(base, "stayer")]);

      // Nothing reads the inbox before the erase, since the clock stands still.
      await world.sql("insert into tickless.inbox_state (is_on) values (true)");
      for (const marker of ["leaver", "stayer"]) {
        const timer = { workflow_id: "job", key: `${marker}-unread` };
        await world.sql("select tickless.schedule($1)", [
          JSON.stringify({ ...timer, run_at: "1h", ...scopeOf(marker) }),
        ]);
        for (const key of [timer.key, `${marker}-recurring`]) {
          await world.sql("select tickless.signal($1)", [JSON.stringify({ ...timer, key, name: "paid" })]);
          await world.sql("select tickless.cancel($1)", [JSON.stringify({ ...timer, key })]);
        }
      }

      const filled = new Set((await rowsWith(tracesOf("leaver"))).map(({ table }) => table));
      expect([...filled].sort()).toEqual((await dump()).tables.filter((table) => !TABLES_OF_NO_SCOPE.includes(table)));
      const isShared = ({ row }) => row.includes("Tickless: ");
      const spared = await rowsWith(tracesOf("stayer"));
      expect(spared.filter(isShared).map(({ row }) => row.includes("leaver"))).toContain(true);

      const scope = Object.fromEntries(named.split(" and ").map((field) => [field, scopeOf("leaver")[field]]));
      const { count } = await client.erase(scope);
      expect(await rowsWith(tracesOf("leaver"))).toEqual([]);
      const left = await rowsWith(tracesOf("stayer"));
      expect(left.filter((each) => !isShared(each))).toEqual(spared.filter((each) => !isShared(each)));
      expect(left.filter(isShared)).not.toEqual([]);

      expect((await world.api("GET", "/schedules", undefined, { key })).status).toBe(401);
      const { events } = await client.listEvents({ limit: 1 });
      expect(events).toMatchObject([{ action: "erase", schedule_id: null, reason: `Records erased: ${count}.` }]);
      expect(await client.erase(scope)).toEqual({ count: 0, more: false });
      expect((await client.listEvents({ limit: 1 })).events).toEqual(events);

      // What holds the hints was never told anything of a scope, so it has nothing to erase.
      const hints = world.calls.filter(({ service }) => ["redis", "qstash", "clock"].includes(service));
      expect(hints.filter(({ body }) => tracesOf("leaver").some((trace) => body.includes(trace)))).toEqual([]);
    },
  );

  it("refuses a call that would reach further than it seems to", async () => {
    const { world, ok, create, client } = await stage();
    await create({ every: "1h", tenant_id: "a", user_id: "1" });
    const { id } = await create({ every: "1h", tenant_id: "b", user_id: "1" });
    // Under this tenant, only events are left of the user.
    await ok("DELETE", `/schedules/${id}/hard`);
    const { key } = await ok("POST", "/keys", { name: "k", permissions: [...WRITER, "workflows:write"] });
    expect((await world.api("POST", "/erase", { user_id: "1" }, { key })).status).toBe(403);
    for (const body of [
      {},
      { all_tenants: true },
      { tenant_id: "a", user_id: null },
      { tenant_id: "a", user_id: " " },
    ]) {
      expect((await world.api("POST", "/erase", body)).status, JSON.stringify(body)).toBe(400);
    }
    await expect(client.erase({ tenant_id: "a", user_id: undefined })).rejects.toThrow("would match any");
    expect(await world.api("POST", "/erase", { user_id: 1 })).toMatchObject({
      status: 409,
      body: { field: "user_id" },
    });
    expect(await ok("POST", "/erase", { user_id: "1", all_tenants: true })).toEqual({ count: 5, more: false });
  });

  it("leaves a wider key, a batch's receipt and a schedule that has moved away, but not the key's name", async () => {
    const { world, ok, create, client, rowsWith } = await stage();
    const wider = await ok("POST", "/keys", { name: "tenant", permissions: WRITER, tenant_id: "t" });
    const own = await ok("POST", "/keys", { name: "Ada", permissions: WRITER, tenant_id: "t", user_id: "u" });
    const moved = await create({ every: "1h", tenant_id: "t", user_id: "u" });
    await ok("POST", `/schedules/${moved.id}/pause`, {}, own);
    await ok("PATCH", `/schedules/${moved.id}`, { user_id: "v" });
    const past = { workflow_id: "job", tenant_id: "t", run_at: "2020-01-01T00:00:00Z", if_past: "skip" };
    const batch = { schedules: ["u", "v"].map((user_id) => ({ ...past, user_id })) };
    await client.createSchedules(batch, { idempotencyKey: "batch" });
    expect(await rowsWith(["time_in_past"])).toHaveLength(1);

    await client.erase({ user_id: "u" });
    expect(await rowsWith(["Ada", "time_in_past"])).toEqual([]);
    expect((await client.createSchedules(batch, { idempotencyKey: "batch" })).schedules).toMatchObject([
      { user_id: "v" },
    ]);
    expect((await world.api("GET", "/schedules", undefined, wider)).body.total).toBe(2);
  });

  it("reaches a refused signal that named its schedule by the key alone, or by a part of the scope", async () => {
    const { world, create, client, rowsWith } = await stage();
    await world.sql("insert into tickless.inbox_state (is_on) values (true)");
    await create({ every: "1d", key: "leaver-daily", tenant_id: "t", user_id: "u" });
    for (const scope of [{}, { user_id: "u" }]) {
      const request = { workflow_id: "job", key: "leaver-daily", name: "paid", data: "leaver", ...scope };
      await world.sql("select tickless.signal($1)", [JSON.stringify(request)]);
    }
    await client.getSchedule("leaver-daily");
    expect((await client.listSchedules({ status: "failed" })).total).toBe(2);
    await client.erase({ tenant_id: "t", user_id: "u" });
    expect(await rowsWith(["leaver"])).toEqual([]);
  });

  it("erases a large scope over several calls, which the client repeats", async () => {
    const { world, ok, createMany, client, rowsWith } = await stage();
    const [first] = await createMany(501, { every: "1h", tenant_id: "large" });
    await world.sql(`insert into tickless.executions
        (schedule_id, workflow_id, tenant_id, trigger, priority, scheduled_for, ready_at, status, finished_at)
      select ${first.id}, 'job', 'large', 'manual', 0, now(), now(), 'success', now() from generate_series(1, 4001)`);
    const { count, more } = await ok("POST", "/erase", { tenant_id: "large" });
    expect(more).toBe(true);
    expect(await client.erase({ tenant_id: "large" })).toEqual({ count: 3 * 501 + 4001 - count, more: false });
    expect(await rowsWith(["large"])).toEqual([]);
  });

  it("keeps an alert that was being raised from storing what was erased meanwhile", async () => {
    const env = { TICKLESS_ALERT_WORKFLOW: "alerts" };
    const base = await stage({ env, ticks: true, wakeups: "qstash", handler: answer(500) });
    const { world, ok, create, addWorkflow, rowsWith } = base;
    const alerts = await addWorkflow("alerts");
    for (const user_id of ["leaver", "stayer"]) await create({ run_at: "1s", user_id, label: user_id });
    let hasRaced = false;
    world.intercept("postgres", async ({ body }, proceed) => {
      if (!hasRaced && body.includes("Tickless: ")) {
        hasRaced = true;
        await ok("POST", "/erase", { user_id: "leaver" });
      }
      return proceed();
    });
    await world.advance(9 * MINUTE);
    expect([hasRaced, await rowsWith(["leaver"])]).toEqual([true, []]);
    expect(alerts.requests).toMatchObject([{ text: expect.stringContaining("stayer") }]);
  });

  it("frees the place of a run that is under way, whose answer then stores nothing", async () => {
    const handler = ({ json }) =>
      json.data.user_id === "gone" ? answer(202, { "tickless-status": "running" })() : new Response("ok");
    const base = await stage({ workflow: { max_concurrency: 1 }, handler });
    const { create, until, job, client, callBack, rowsWith } = base;
    await create({ run_at: "1s", user_id: "gone" });
    await create({ run_at: "2s", user_id: "next" });
    await until(5 * SECOND);
    expect(job.requests).toHaveLength(1);
    await client.erase({ user_id: "gone" });
    await until(8 * SECOND);
    expect(job.requests).toHaveLength(2);
    expect((await callBack(job.requests[0], { status: "success", result: "gone" })).status).toBe(404);
    expect(await rowsWith(["gone"])).toEqual([]);
  });
});
