import { describe, expect, it } from "vitest";
import { answer, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";
import { answerAfter } from "./support.js";

/** The API's host runs two seconds behind the one that fires. */
const apiClockBehind = {
  onInvocation(invocation) {
    if (invocation.kind === "api") invocation.skewMs = -2 * SECOND;
  },
};

describe("an edit or a resume around a fire", () => {
  it("does not fire again what a host with a faster clock has fired", async () => {
    const { job, ok, create, until } = await scenario(apiClockBehind);
    const { id } = await create({ cron: "20,40 * * * * *" });
    await until(20.5 * SECOND);
    await ok("POST", `/schedules/${id}/pause`);
    expect(await ok("POST", `/schedules/${id}/resume`)).toMatchObject({ next_run_at: isoAt(40 * SECOND) });
    await ok("PATCH", `/schedules/${id}`, { cron: "20,50 * * * * *" });
    await until(MINUTE);
    expect(job.arrivals()).toEqual([20, 50]);
  });

  it("keeps an occurrence that is due but not yet claimed", async () => {
    const { world, job, ok, create, until, statuses } = await scenario();
    world.down("wake");
    const [edited, paused] = [await create({ every: "20s" }), await create({ every: "20s" })];
    await until(25 * SECOND);
    await ok("PATCH", `/schedules/${edited.id}`, { every: "1h" });
    await ok("POST", `/schedules/${paused.id}/pause`);
    await until(MINUTE);
    expect(job.requests.map(({ json }) => json.data.scheduled_for)).toEqual([isoAt(20 * SECOND)]);
    expect(await statuses(paused.id)).toEqual(["pending"]);
  });

  it("keeps the row of a one-off that was paused between its attempts", async () => {
    const { job, ok, create, until, history } = await scenario({ handler: answer(500) });
    const { id } = await create({ run_at: "10s" });
    await until(12 * SECOND);
    await ok("POST", `/schedules/${id}/pause`);
    job.respond(answer(200));
    await ok("POST", `/schedules/${id}/resume`);
    await until(MINUTE);
    expect(await history(id)).toMatchObject([{ id: job.requests[0].headers["webhook-id"], status: "success" }]);
  });
});

describe("a pause while executions wait for a lane", () => {
  it("holds those that are handed back", async () => {
    const { world, job, ok, createMany, until } = await scenario({ env: { TICKLESS_SENDER: undefined } });
    job.respond(answerAfter(world, 5 * SECOND));
    await createMany(10, { run_at: "10s" });
    await until(10.1 * SECOND);
    await ok("POST", "/schedules/bulk", { action: "pause", filter: { workflow_id: "job" } });
    const started = job.requests.length;
    await until(2 * MINUTE);
    expect(started).toBeLessThan(10);
    expect(job.requests).toHaveLength(started);
    expect((await ok("GET", "/executions?status=pending")).total).toBe(10 - started);
    await ok("POST", "/schedules/bulk", { action: "resume", filter: { workflow_id: "job" } });
    await until(3 * MINUTE);
    expect(job.requests.map(({ json }) => json.data.attempt)).toEqual(Array(10).fill(1));
  });
});
