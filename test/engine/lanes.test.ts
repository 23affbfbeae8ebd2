import { expect, it } from "vitest";
import { distantScenario, ordinaryConsumer } from "../capacity/network.js";
import { answerAfter } from "../faults/support.js";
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

it("does not hoard the jobs that follow many rows without a request", async () => {
  const { world, ok, job, addWorkflow, createMany, until } = await scenario({ host: "vercel" });
  job.respond(ordinaryConsumer(world));
  await addWorkflow("held");
  await createMany(300, { workflow_id: "held", run_at: "5s", priority: 1 });
  await ok("POST", "/workflows/held/pause");
  await createMany(200, { run_at: "5s" });
  await until(30 * SECOND);
  expect(job.requests).toHaveLength(200);
  expect(Math.max(...job.arrivals())).toBeLessThan(7.5);
});

it("calls another successor when the first came while every drain still held leases", async () => {
  const free = { env: { TICKLESS_PLAN: "free" }, qstash: { parallelism: 10 } };
  const { world, job, createMany, until } = await distantScenario(free);
  job.respond(answerAfter(world, 100));
  await createMany(200, { run_at: "5s" });
  await until(10 * SECOND);
  expect(job.requests).toHaveLength(200);
});
