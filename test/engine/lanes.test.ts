import { expect, it } from "vitest";
import { SECOND, scenario } from "../support/scenario.js";

it("keeps a lane free of two hanging workflows that would fill an invocation between them", async () => {
  const { world, job, addWorkflow, create, createMany, until } = await scenario();
  for (const workflow_id of ["hung", "also-hung"]) {
    await addWorkflow(workflow_id, {}, world.never);
    await createMany(3, { workflow_id, run_at: "5s", priority: 1 });
  }
  await create({ run_at: "5s" });
  await until(10 * SECOND);
  expect(job.arrivals()).toEqual([5]);
});
