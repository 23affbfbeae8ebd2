import { describe, expect, it } from "vitest";
import { answer, MINUTE, SECOND, scenario } from "../support/scenario.js";
import { answerAfter } from "./support.js";

describe("an execution that a limit blocks", () => {
  it("costs no query while it waits, and starts when a place is free", async () => {
    const { world, job, createMany, until, callBack } = await scenario({
      workflow: { max_concurrency: 1 },
      handler: () => new Response(null, { headers: { "tickless-status": "running" } }),
    });
    await createMany(3, { run_at: "10s" });
    await until(3 * MINUTE);
    const queries = () => world.calls.filter(({ service }) => service === "postgres").length;
    const before = queries();
    await until(6 * MINUTE);
    expect(queries()).toBe(before);

    await callBack(job.requests[0], { status: "success" });
    await until(7 * MINUTE);
    expect(job.arrivals()).toEqual([10, 361]);
  });

  it("does not count towards max_runs if it expires while it waits", async () => {
    const { job, ok, create, until, read } = await scenario();
    const { id } = await create({ every: "30s", max_runs: 2, expires_after_secs: 5 });
    await ok("POST", "/workflows/job/pause");
    await until(100 * SECOND);
    await ok("POST", "/workflows/job/resume");
    await until(4 * MINUTE);
    expect(job.arrivals()).toEqual([120, 150]);
    expect(await read(id)).toMatchObject({ status: "completed", run_count: 2 });
  });
});

describe("work that a drain meant to claim itself", () => {
  it("gets a wake when slow endpoints take all its lanes", async () => {
    const { world, job, addWorkflow, createMany, until } = await scenario({ workflow: { max_concurrency: 1 } });
    for (const id of ["slow", "slower"]) await addWorkflow(id, {}, world.never);
    await createMany(4, { workflow_id: "slow", run_at: "10s", priority: 2 });
    await createMany(2, { run_at: "10s", priority: 1 });
    await createMany(1, { workflow_id: "slower", run_at: "10s" });
    await until(20 * SECOND);
    expect(job.arrivals().map(Math.floor)).toEqual([10, 10]);
  });

  it("gets a wake when its time is up just before that work is due", async () => {
    const { world, job, create, until } = await scenario({ workflow: { timeout_secs: 120 } });
    job.respond(() => world.sleep(60.9 * SECOND).then(answer(500)));
    await create({ run_at: "10s", retry_delay_secs: 0, max_retries: 3 });
    await until(2 * MINUTE);
    expect(job.arrivals()).toEqual([10, 72]);
  });
});

describe("work that a wake left because enough drains were at work", () => {
  it("is taken up when one of those ends, and not by the next tick", async () => {
    const { world, job, createMany, until } = await scenario({ env: { TICKLESS_MAX_DRAINS: "2" } });
    job.respond(answerAfter(world, 2.5 * SECOND));
    await createMany(3, (index) => ({ run_at: `${10 + index}s` }));
    await until(MINUTE);
    expect(job.arrivals()).toEqual([10, 11, 13.5]);
  });
});

describe("on the Workers free plan", () => {
  it("a slow endpoint holds back neither the outcomes nor the next fires of the rest", async () => {
    const { world, job, addWorkflow, create, createMany, until } = await scenario({ env: { TICKLESS_PLAN: "free" } });
    await addWorkflow("slow", { timeout_secs: 300 }, answerAfter(world, 200 * SECOND));
    job.respond(answerAfter(world, 350));
    await create({ workflow_id: "slow", run_at: "20s", priority: 1 });
    // Each has a next slot of its own to arm, which spends subrequests.
    await createMany(19, (index) => ({ cron: `20,${40 + index} 0 * * * *` }));
    await until(4 * MINUTE);
    expect(job.requests).toHaveLength(38);
    expect(job.arrivals().slice(19)).toEqual(Array.from({ length: 19 }, (_, index) => 40 + index));
  });
});
