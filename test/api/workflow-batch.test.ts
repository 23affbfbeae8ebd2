import { expect, it } from "vitest";
import { scenario } from "../support/scenario.js";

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
