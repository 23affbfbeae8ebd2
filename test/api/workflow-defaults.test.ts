import { describe, expect, it } from "vitest";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { appScenario } from "../sdk/support.js";
import { scenario } from "../support/scenario.js";

const defaults = { max_retries: 8, overlap: "queue", expires_after_secs: 600 };
const timer = { key: "t", run_at: "1d" };

describe("a workflow's defaults", () => {
  it("are declared by defineWorkflow, and fill its entries and the timers of a batch", async () => {
    const { client, options } = await appScenario();
    const sync = (given) =>
      serve({
        ...options,
        workflows: [defineWorkflow({ id: "w", defaults: given, schedule: { every: "9d" }, run() {} })],
      }).sync();
    await sync(defaults);
    const { schedules } = await client.createSchedules({
      schedules: [
        { workflow_id: "w", run_at: "1d" },
        { workflow_id: "job", run_at: "1d" },
      ],
    });
    expect(schedules).toMatchObject([defaults, { max_retries: null, overlap: "allow" }]);
    expect(await client.getSchedule("wf_w")).toMatchObject(defaults);
    expect(await sync(undefined)).toMatchObject({ updated: ["wf_w"] });
    expect((await client.getWorkflow("w")).defaults).toEqual({});
  });

  it("fill what a create or an upsert leaves out, and what a PATCH sets to null", async () => {
    const { job, create, ok } = await scenario({ workflow: { defaults } });
    const own = { max_retries: null, overlap: "skip", expires_after_secs: null };
    expect(await create({ ...timer, ...own })).toMatchObject(own);
    expect(await ok("PATCH", "/schedules/t", { overlap: null })).toMatchObject({ ...own, overlap: "queue" });
    expect(await create(timer)).toMatchObject(defaults);
    expect(await ok("POST", "/schedules", { url: job.url, run_at: "1d" })).toMatchObject(defaults);
  });

  it("leave alone what was read and sent back, and fill a value that it changes to null", async () => {
    const { create, read, ok } = await scenario({ workflow: { defaults: { ...defaults, max_runs: 2 } } });
    const own = { max_retries: null, expires_after_secs: null, max_runs: null };
    await create({ key: "t", every: "1d", ...own, overlap: "skip" });
    const patched = await ok("PATCH", "/schedules/t", { ...(await read("t")), label: "a", overlap: null });
    expect(patched).toMatchObject({ ...own, label: "a", overlap: "queue" });
    expect(await ok("POST", "/schedules", { ...patched, label: "b" })).toMatchObject({ ...own, label: "b" });
    expect(await ok("PATCH", "/schedules/t", { max_retries: null })).toMatchObject({ ...own, max_retries: 8 });
    expect(await ok("POST", "/schedules", { ...(await read("t")), max_retries: null })).toMatchObject(own);
  });

  it("survive a round trip of their workflow", async () => {
    const { ok } = await scenario({ workflow: { defaults: { ...defaults, max_retries: null } } });
    const workflow = await ok("GET", "/workflows/job");
    for (const method of ["PATCH", "PUT"]) {
      expect((await ok(method, "/workflows/job", workflow)).defaults).toEqual({ ...defaults, max_retries: null });
    }
  });

  it("come from the new workflow when a PATCH also moves the schedule", async () => {
    const { addWorkflow, create, ok } = await scenario({ workflow: { defaults } });
    await addWorkflow("other", { defaults: { max_retries: 1, overlap: "skip" } });
    await create(timer);
    const moved = await ok("PATCH", "/schedules/t", { workflow_id: "other", max_retries: null });
    expect(moved).toMatchObject({ max_retries: 1, overlap: "queue" });
  });

  it("are checked, kept by a PATCH, exported, and changed without touching stored schedules", async () => {
    const { world, create, read, ok } = await scenario({ workflow: { defaults } });
    await create(timer);
    const refused = await world.api("PATCH", "/workflows/job", { defaults: { max_retry: 1 } });
    expect([refused.status, refused.body.detail]).toEqual([400, expect.stringContaining('"max_retries"')]);
    expect((await ok("PATCH", "/workflows/job", { description: "Mail" })).defaults).toEqual(defaults);
    expect((await ok("GET", "/export/workflows")).workflows).toMatchObject([{ defaults }]);
    expect((await ok("PATCH", "/workflows/job", { defaults: null })).defaults).toEqual({});
    expect((await ok("GET", "/events")).events[0].fields).toEqual(["defaults"]);
    expect(await read("t")).toMatchObject(defaults);
  });

  it("replace the 3 that release 2 stored, at the next upsert", async () => {
    const { world, create, ok } = await scenario();
    await create(timer);
    await world.sql("update tickless.schedules set automatic_retries = null");
    await ok("PATCH", "/workflows/job", { defaults: { max_retries: null } });
    expect(await create(timer)).toMatchObject({ max_retries: null });
  });
});
