import { describe, expect, it } from "vitest";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { beforeQuery, isScheduleWrite } from "../faults/support.js";
import { appScenario } from "../sdk/support.js";
import { SECOND, scenario } from "../support/scenario.js";

const TIMER = { key: "user:42", run_at: "10s" };

async function held() {
  const base = await scenario();
  await base.addWorkflow("other");
  const holder = await base.create(TIMER);
  const post = (fields, options?) =>
    base.world.api("POST", "/schedules", { ...TIMER, workflow_id: "other", ...fields }, options);
  const refusal = {
    status: 409,
    body: { code: "conflict", detail: expect.stringContaining(`schedule ${holder.id} of the workflow "job"`) },
  };
  return { ...base, holder, post, refusal };
}

describe("a key that another workflow's schedule has", () => {
  it("is refused, naming the holder, whatever if_exists says, and in a batch", async () => {
    const { post, refusal, world, ok, holder } = await held();
    for (const if_exists of [undefined, "restart", "keep"]) expect(await post({ if_exists })).toMatchObject(refusal);
    const schedules = ["free", TIMER.key].map((key) => ({ ...TIMER, workflow_id: "other", key }));
    const batch = await world.api("POST", "/schedules/batch", { schedules });
    expect(batch).toMatchObject(refusal);
    expect(batch.body.field).toBe("schedules[1].key");
    expect((await ok("GET", "/schedules")).schedules).toEqual([holder]);
  });

  it("is free once that schedule has finished, except under keep, which would answer that schedule", async () => {
    const { post, refusal, until } = await held();
    await until(15 * SECOND);
    expect(await post({ if_exists: "keep" })).toMatchObject(refusal);
    expect((await post({})).status).toBe(201);
  });

  it("is refused without the holder's name to an API key that may not see it", async () => {
    const { post, ok } = await held();
    const { key } = await ok("POST", "/keys", { name: "k", permissions: ["schedules:write"], workflow_ids: ["other"] });
    const { status, body } = await post({}, { key });
    expect([status, body.detail]).toEqual([409, "key: another schedule has it. Choose another."]);
  });

  it("can be moved by a PATCH, which an upsert that races with it does not undo", async () => {
    const { post, ok, world, read } = await held();
    beforeQuery(world, isScheduleWrite, () => ok("PATCH", `/schedules/${TIMER.key}`, { workflow_id: "other" }));
    expect((await post({ workflow_id: "job", params: { n: 1 } })).status).toBe(409);
    expect((await read(TIMER.key)).workflow_id).toBe("other");
    expect((await post({ params: { n: 2 } })).status).toBe(200);
  });

  it("is refused for another bare url, and not for its own, which an older workflow may have too", async () => {
    const { post, job, ok, world } = await held();
    const byUrl = (url, key) => post({ workflow_id: undefined, url, key });
    expect((await byUrl(world.consumer().url, TIMER.key)).status).toBe(409);
    expect((await ok("GET", "/workflows")).total).toBe(2);
    await world.advance(SECOND);
    await ok("PUT", "/workflows/younger", { url: job.url });
    await post({ workflow_id: "younger", key: "mine" });
    expect(await byUrl(job.url, "mine")).toMatchObject({ status: 200, body: { workflow_id: "younger" } });
  });
});

it.each([[["schedules:write"]], [["schedules:read", "schedules:write"]]])(
  "a workflow's cancel finds only its own timer, with the permissions %j",
  async (permissions) => {
    const { world, client, options, create, read, addWorkflow } = await appScenario();
    await addWorkflow("trial");
    const { key: apiKey } = await client.createKey({ name: "app", permissions });
    const trial = defineWorkflow({ id: "trial", run() {} });
    serve({ ...options, apiKey, workflows: [trial] });
    const others = await create(TIMER);
    expect(await world.run(trial.cancel(TIMER.key))).toBeNull();
    expect(await world.run(trial.cancel(others.id))).toBeNull();
    await expect(world.run(trial.schedule({}, TIMER))).rejects.toMatchObject({ status: 409 });

    const own = await world.run(trial.schedule({}, { ...TIMER, tenant_id: "acme" }));
    expect(await world.run(trial.cancel(TIMER.key))).toMatchObject({ id: own.id, status: "cancelled" });
    expect((await read(others.id)).status).toBe("pending");
  },
);
