import { expect, it } from "vitest";
import { answer, scenario } from "../support/scenario.js";

it("stores a workflow's batch, keeps it through a PATCH, and exports it only if it is set", async () => {
  const t = await scenario({ workflow: { batch: { size: 50 } } });
  const batch = { size: 50, mix_tenants: false };
  expect(await t.ok("PATCH", "/workflows/job", { description: "Digest" })).toMatchObject({ batch });
  expect((await t.ok("GET", "/export/workflows")).workflows[0].batch).toEqual(batch);

  expect(await t.ok("PATCH", "/workflows/job", { batch: null })).toMatchObject({ batch: null });
  expect((await t.ok("GET", "/export/workflows")).workflows[0]).not.toHaveProperty("batch");
  expect((await t.ok("GET", "/events?workflow_id=job")).events[0].fields).toEqual(["batch"]);
});

it("refuses a batch that could not be sent, and says why", async () => {
  const t = await scenario({ workflow: { batch: { size: 50 } } });
  for (const [change, detail] of [
    [{ batch: { size: 1 } }, "from 2 to 1000"],
    [{ batch: { size: 1001 } }, "from 2 to 1000"],
    [{ batch: { size: 5, mix_tenant: true } }, 'Did you mean "mix_tenants"'],
    [{ body: "params" }, 'the body is "params"'],
    [{ method: "GET" }, "a GET has no body"],
  ]) {
    const { status, body } = await t.world.api("PATCH", "/workflows/job", change);
    expect([status, body.detail]).toEqual([400, expect.stringContaining(detail)]);
  }
});

it("sends single webhooks once release 2 has given a batched workflow another body", async () => {
  const t = await scenario({ workflow: { batch: { size: 50 } } });
  await t.world.sql("update tickless.workflows set body = 'params'");
  await t.createMany(2, { run_at: "5s", params: { n: 1 } });
  await t.until(6000);
  expect(t.job.requests.map(({ json }) => json)).toEqual([{ n: 1 }, { n: 1 }]);
});

it("keeps steps and batches apart, whichever comes first", async () => {
  const t = await scenario({ handler: answer(202, { "tickless-status": "running" }) });
  const storeStep = ({ callback_url }) =>
    t.world.api("POST", `${callback_url}/steps`, { name: "first", kind: "run", result: 1 }, { key: null });
  const setBatch = () => t.world.api("PATCH", "/workflows/job", { batch: { size: 5 } });
  const sequence = await t.create({ run_at: "1s" });
  await t.until(2000);
  await storeStep(t.job.requests[0].json.data);
  expect(await setBatch()).toMatchObject({ status: 409, body: { detail: expect.stringContaining("sequence") } });

  await t.callBack(t.job.requests[0], { status: "failed", retry: false });
  expect((await setBatch()).status).toBe(200);
  await t.ok("POST", `/executions/${(await t.history(sequence.id))[0].id}/retry`);
  await t.create({ run_at: "3s" });
  await t.until(6000);
  expect(await t.history(sequence.id)).toMatchObject([{ status: "failed", error: expect.stringContaining("steps") }]);
  expect(t.job.requests).toHaveLength(2);
  expect((await storeStep(t.job.requests[1].json.data.executions[0])).status).toBe(409);
});
