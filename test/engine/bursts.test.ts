import { describe, expect, it } from "vitest";
import { isoAt, SECOND, scenario } from "../support/scenario.js";

describe("firing", () => {
  it("delivers 2,000 due in one second once each, with few messages and queries", async () => {
    const { world, job, createMany, until } = await scenario();
    await createMany(2000, { run_at: isoAt(30 * SECOND) });
    world.calls.length = 0;
    await until(50 * SECOND);
    expect(new Set(job.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(2000);
    expect(job.requests).toHaveLength(2000);
    expect(world.counts.qstashMessages).toBeLessThanOrEqual(3);
    expect(world.calls.filter(({ service }) => service !== "webhook").length).toBeLessThan(40);
  });

  it("shares a backlog of slow requests among helper wakes", async () => {
    const { world, job, createMany, until } = await scenario();
    job.respond(() => world.sleep(200).then(() => new Response()));
    await createMany(1500, { run_at: "10s" });
    await until(40 * SECOND);
    expect(job.requests).toHaveLength(1500);
    expect(Math.max(...job.arrivals())).toBeLessThan(15);
    expect(Math.max(...world.invocations.map(({ peakOpenRequests }) => peakOpenRequests))).toBeLessThanOrEqual(6);
  });

  it("lets an endpoint that hangs delay only itself", async () => {
    const { world, job, addWorkflow, create, createMany, until } = await scenario();
    const hung = await addWorkflow("hung", {}, world.never);
    await createMany(1000, { workflow_id: "hung", run_at: "5s" });
    await create({ cron: "* * * * * *" });
    await until(70 * SECOND);
    const lateness = job.requests.map(({ at, json }) => at - Date.parse(json.data.scheduled_for));
    expect(lateness.length).toBeGreaterThanOrEqual(69);
    expect(Math.max(...lateness)).toBeLessThan(2 * SECOND);
    expect(hung.requests.length).toBeGreaterThan(500);
    const open = world.invocations.filter(({ kind, endedAt }) => kind === "wake" && !endedAt);
    expect(open.length).toBeLessThan(85);
  });
});
