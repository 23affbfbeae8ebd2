import { describe, expect, it } from "vitest";
import { answer, DAY, MINUTE, SECOND, scenario } from "../support/scenario.js";

async function started(fields: object = {}, status = "running") {
  const handler = answer(202, { "tickless-status": status });
  const stage = await scenario({ workflow: { execution_timeout_secs: 60 }, handler, ticks: status === "running" });
  const { id } = await stage.create({ run_at: "1s", ...fields });
  await stage.until(2 * SECOND);
  return { ...stage, id, first: stage.job.requests[0] };
}

describe("callbacks", () => {
  it("counts silence as a crash, retries, and refuses the superseded attempt", async () => {
    const { job, id, first, callBack, until, history } = await started();
    await until(90 * SECOND);
    expect(job.requests).toHaveLength(2);
    expect((await callBack(first, { status: "success" })).body).toMatchObject({ status: 409, code: "superseded" });
    expect((await callBack(job.requests[1], { status: "success", result: [1] })).status).toBe(200);
    const [execution] = await history(id);
    expect(execution).toMatchObject({ status: "success", result: [1] });
    expect(execution.attempts[0]).toMatchObject({ http_status: 202, error: expect.stringContaining("no callback") });
  });

  it("retries a reported failure, and takes the same report twice", async () => {
    const { job, id, first, callBack, until, history } = await started({ max_retries: 1 });
    for (const _ of [1, 2]) {
      expect((await callBack(first, { status: "failed", error: "card declined" })).body.status).toBe("pending");
    }
    await until(30 * SECOND);
    await callBack(job.requests[1], { status: "failed", error: "still declined" });
    expect(await history(id)).toMatchObject([
      {
        status: "failed",
        error: "still declined",
        attempts: [{ error: "card declined" }, { error: "still declined" }],
      },
    ]);
    expect((await callBack(job.requests[1], { status: "success" })).status).toBe(409);
  });

  it("does not retry a failure reported as final", async () => {
    const { id, first, callBack, statuses } = await started();
    await callBack(first, { status: "failed", retry: false });
    expect(await statuses(id)).toEqual(["failed"]);
  });

  it("never times out while suspended, until the token expires", async () => {
    const { job, id, first, callBack, until, statuses, world } = await started({}, "suspended");
    await until(59 * DAY);
    await world.tick();
    expect([job.requests.length, await statuses(id)]).toEqual([1, ["suspended"]]);
    const renewed = (await callBack(first, { status: "suspended" })).body.callback_url;
    await until(61 * DAY);
    expect((await callBack(first, { status: "success" })).body).toMatchObject({ status: 401 });
    expect((await world.api("POST", renewed, { status: "success" }, { key: null })).body.status).toBe("success");
  });

  it("refuses forged tokens without a query", async () => {
    const { world, first } = await started();
    const url = first.json.data.callback_url;
    world.calls.length = 0;
    for (const forged of [url.replace(".1.", ".2."), url.replace("exe_0", "exe_1"), url.slice(0, -1), `${url}A`]) {
      expect((await world.api("POST", forged, { status: "success" }, { key: null })).status).toBe(401);
    }
    expect(world.calls).toEqual([]);
  });

  it.each([
    [{ status: "done" }, 400],
    [{ status: "success", run_url: "javascript:alert(1)" }, 400],
    [{ status: "success", result: "x".repeat(70_000) }, 413],
  ])("changes nothing for the bad report %#", async (report, status) => {
    const { id, first, callBack, statuses } = await started();
    expect((await callBack(first, report)).status).toBe(status);
    expect(await statuses(id)).toEqual(["running"]);
  });

  it("lets a callback that beats its settle win, and the schedule go on", async () => {
    const { job, create, callBack, until, history } = await scenario();
    job.respond(async (request) => {
      await callBack(request, { status: "success", result: "first" });
      return new Response("late", { status: 500 });
    });
    const { id } = await create({ cron: "*/20 * * * * *" });
    await until(MINUTE - SECOND);
    expect(job.arrivals()).toEqual([20, 40]);
    const won = { status: "success", result: "first", error: null, attempts: [{ http_status: 500 }] };
    expect(await history(id)).toMatchObject([won, won]);
  });

  it("tells the consumer of a cancelled execution to stop, and retries it under the same id", async () => {
    const { world, ok, job, id, first, callBack, until, read } = await started();
    const path = `/executions/${first.json.data.execution_id}`;
    expect((await world.api("POST", `${path}/retry`)).status).toBe(409);
    expect(await ok("POST", `${path}/cancel`)).toMatchObject({ status: "cancelled" });
    expect((await callBack(first, { status: "running" })).status).toBe(409);
    expect(await read(id)).toMatchObject({ status: "failed" });

    job.respond(answer(200));
    await ok("POST", `${path}/retry`);
    await until(10 * SECOND);
    expect(job.requests[1].headers["webhook-id"]).toBe(first.headers["webhook-id"]);
    expect(await read(id)).toMatchObject({ status: "completed" });
    expect((await world.api("POST", `${path}/cancel`)).status).toBe(409);
  });
});
