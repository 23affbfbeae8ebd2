import { describe, expect, it } from "vitest";
// Loaded ahead, since virtual time would move on during a slow lazy import.
import "../../src/http/mcp-server.js";
import { readSchema } from "../../src/schema/index.js";
import { FUNCTION_SET } from "../../src/store/function-set.js";
import { commandLine } from "../cli/support.js";
import { dashboard } from "../dashboard/support.js";
import { answer, MINUTE, SECOND } from "../support/scenario.js";
import { hasRealPostgres } from "../support/world.js";

const ELSEWHERE = { TICKLESS_URL: "https://staging.example.com" };
const COPY = /is a copy.*tickless adopt/;

/** A copy differs from its original only in how it compares with the record, so these change the record. */
const RECORDED = {
  otherServer: "system_identifier = 1",
  otherName: "name = 'production'",
};

async function deployment(options?) {
  const stage = await dashboard(options);
  const { world } = stage;
  return {
    ...stage,
    record: (change) => world.sql(`update tickless.database_identity set ${change}`),
    health: () => world.api("GET", "/health"),
    postgresCalls: () => world.calls.filter(({ service }) => service === "postgres").length,
  };
}

/** Production ran with this much due, and now a second deployment runs on a dump of it. */
async function copy() {
  const stage = await deployment();
  await stage.create({ run_at: "30s", key: "timer" });
  await stage.record(RECORDED.otherServer);
  stage.world.redeploy(ELSEWHERE);
  return stage;
}

/** Gives each transaction the setting by which Neon names its endpoint. */
const onNeon =
  (endpoint) =>
  async ({ json }, proceed) => {
    const setting = { query: "select set_config('neon.endpoint_id', $1, true)", params: [endpoint()] };
    const response = await proceed({ body: JSON.stringify({ queries: [setting, ...(json.queries ?? [json])] }) });
    if (!response.ok) return response;
    const [, ...results] = (await response.json()).results;
    return Response.json(json.queries ? { results } : results[0]);
  };

describe("a copy of the database", () => {
  it("sends nothing, ends no pause and stays asleep, until it is adopted", async () => {
    const { world, ok, job, create, read, until, health, postgresCalls } = await copy();
    await create({ every: "1h", key: "paused" });
    await ok("POST", "/schedules/paused/pause", { until: "20s" });
    await ok("POST", "/schedules/timer/trigger");
    await until(4 * MINUTE);
    expect([job.requests, (await read("paused")).status]).toEqual([[], "paused"]);

    const [queries, invocations] = [postgresCalls(), world.invocations.length];
    for (let minute = 5; minute < 14; minute++) {
      await until(minute * MINUTE);
      expect(await health()).toMatchObject({ status: 503, body: { detail: expect.stringMatching(COPY) } });
    }
    expect(postgresCalls()).toBe(queries);
    expect(world.invocations.slice(invocations).filter(({ kind }) => kind === "wake")).toEqual([]);

    const cli = commandLine(world);
    expect(await cli("adopt")).toMatchObject({ code: 0, out: expect.stringContaining("is now the original") });
    await world.advance(2 * SECOND);
    expect([job.requests.length, (await read("paused")).status]).toEqual([2, "pending"]);
    await world.advance(MINUTE);
    expect((await health()).status).toBe(200);
    expect(await ok("POST", "/database/adopt")).toEqual({ database: expect.any(String), was_copy: false });
  });

  it("raises no alert about what failed in the original", async () => {
    const { world, addWorkflow, create, record, until } = await deployment({ handler: answer(410) });
    await addWorkflow("chat");
    await create({ run_at: "5s" });
    await until(10 * SECOND);
    await record(RECORDED.otherName);
    world.redeploy({ ...ELSEWHERE, TICKLESS_ALERT_WORKFLOW: "chat" });
    await until(5 * MINUTE);
    expect(await world.sql("select id from tickless.schedules where is_alert")).toEqual([]);
  });

  it("says so to a write, the doctor and the dashboard, and migrating it changes nothing", async () => {
    const { world, ok, create, signIn } = await copy();
    await world.run(world.scheduler.migrate(readSchema()));
    const warned = { warnings: [{ code: "database_copy", detail: expect.stringMatching(COPY) }] };
    expect(await create({ run_at: "1h" })).toMatchObject(warned);
    expect(await ok("POST", "/schedules/timer/trigger")).toMatchObject(warned);
    expect(await ok("PATCH", "/workflows/job", { description: "edited" })).toMatchObject(warned);
    expect((await ok("GET", "/doctor")).checks).toContainEqual(
      expect.objectContaining({ name: "copy", status: "failed" }),
    );
    const pause = { name: "schedule", arguments: { action: "pause_task", task_id: 1 } };
    const headers = { accept: "application/json, text/event-stream" };
    const mcp = await ok("POST", "/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params: pause }, { headers });
    expect(JSON.stringify(mcp)).toMatch(COPY);
    const { get } = await signIn();
    for (const page of ["", "/schedules"]) expect((await get(page)).text).toContain("This database is a copy");
  });

  it("is told by Neon's endpoint even under production's address, and leaves production's health alone", async () => {
    // Only Redis is shared with production. Another database has another clock object.
    const { world, job, create, until, health } = await deployment({ wakeups: "qstash" });
    let endpoint = "ep-production";
    world.intercept(
      "postgres",
      onNeon(() => endpoint),
    );
    await create({ run_at: "70s" });
    await until(61 * SECOND);
    const { DATABASE_URL } = world.env;

    endpoint = "ep-branch";
    world.redeploy({ DATABASE_URL: `${DATABASE_URL}_branch` });
    expect((await health()).body.detail).toMatch(COPY);
    await until(121 * SECOND);
    expect(job.requests).toEqual([]);

    endpoint = "ep-production";
    world.redeploy({ DATABASE_URL });
    expect((await health()).status).toBe(200);
    await until(181 * SECOND);
    expect(job.requests).toHaveLength(1);
  });
});

describe("production goes on", () => {
  it("through a failover, a new name and a new address, one after another", async () => {
    const { world, job, create, record, until } = await deployment();
    await create({ cron: "30 * * * * *" });
    await record(RECORDED.otherServer);
    await until(MINUTE + SECOND);
    await record(RECORDED.otherName);
    await until(2 * MINUTE + SECOND);
    world.redeploy(ELSEWHERE);
    await until(4 * MINUTE);
    expect(job.requests).toHaveLength(4);
  });

  it("when nothing is recorded yet, as after an upgrade, or the server's identifier could not be read", async () => {
    const { world, job, create, record, until } = await deployment();
    await create({ cron: "30 * * * * *" });
    await world.sql("delete from tickless.database_identity");
    await until(MINUTE + SECOND);
    expect(await world.sql("select tickless_url from tickless.database_identity")).toEqual([
      { tickless_url: world.env.TICKLESS_URL },
    ]);
    await record("system_identifier = null");
    world.redeploy(ELSEWHERE);
    await until(3 * MINUTE);
    expect(job.requests).toHaveLength(3);
  });
});

// Only a superuser can take the privilege away, and PGlite's role is one.
it.skipIf(hasRealPostgres)("a role that may not read the system identifier goes by the name", async () => {
  const { world, record } = await deployment();
  const asPlainRole = () =>
    world.sql(`do $$ begin
      create role plain;
      grant usage on schema tickless, ${FUNCTION_SET} to plain;
      grant select on tickless.database_identity to plain;
      revoke execute on function pg_control_system from public;
      set local role plain;
      raise 'is a copy: %', ${FUNCTION_SET}.is_copy('${ELSEWHERE.TICKLESS_URL}');
    end $$`);
  await record(RECORDED.otherServer);
  await expect(asPlainRole()).rejects.toThrow("is a copy: f");
  await record(RECORDED.otherName);
  await expect(asPlainRole()).rejects.toThrow("is a copy: t");
});
