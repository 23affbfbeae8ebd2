// The protocol as a consumer without the SDK uses it.
import { expect, test } from "vitest";
import { answer, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

async function running(workflow = {}) {
  const stage = await scenario({ workflow, handler: answer(202, { "tickless-status": "running" }) });
  const { id } = await stage.create({ run_at: "1s" });
  await stage.until(SECOND);
  const call = (method: string, body?: object, webhook = stage.job.requests.at(-1)) => {
    const { callback_url } = webhook.json.data.executions?.[0] ?? webhook.json.data;
    return stage.world.api(method, `${callback_url}/steps`, body, { key: null });
  };
  return { ...stage, id, call };
}

test("steps are stored under the callback address, come with the next webhook, and are fenced by the attempt", async () => {
  const { call, job, callBack, until, history, id } = await running();
  const stored = { name: "a", count: 1, kind: "run", status: "done", result: { n: 1 } };
  expect((await call("POST", { name: "a", kind: "run", result: { n: 1 } })).body).toEqual({
    step: stored,
    yield: false,
    timeout_secs: 30,
  });
  expect((await call("POST", { name: "a", kind: "run", result: 2 })).body).toMatchObject({ step: stored, yield: true });
  expect((await call("POST", { name: "a", kind: "sleep", until: "1m" })).body).toMatchObject({
    status: 409,
    code: "wrong_state",
  });
  await call("POST", { name: "w", kind: "wait", signal: "yes", timeout: "1m" });
  await callBack(job.requests[0], { status: "waiting" });
  expect((await history(id))[0]).toMatchObject({ waiting_for: "signal", next_attempt_at: isoAt(61 * SECOND) });

  await until(MINUTE + SECOND);
  const steps = [stored, { name: "w", count: 1, kind: "wait", status: "timed_out" }];
  expect(job.requests[1].json.data.steps).toEqual(steps);
  expect((await call("GET")).body).toEqual({ steps, yield: false });
  for (const [method, body] of [["GET"], ["POST", { name: "b", kind: "run" }]]) {
    expect((await call(method, body, job.requests[0])).body).toMatchObject({ status: 409, code: "superseded" });
  }
});

test("a report that is malformed names its field, and stores nothing", async () => {
  const { call, world, job } = await running();
  for (const [field, body] of [
    ["name", { kind: "run" }],
    ["until", { name: "a", kind: "sleep" }],
    ["until", { name: "a", kind: "run", until: "1d" }],
    ["timeout", { name: "a", kind: "wait", signal: "yes" }],
    ["result", { name: "a", kind: "sleep", until: "1d", result: 1 }],
    ["result", { name: "a", kind: "run", result: "x".repeat(65_535) }],
    ["body", [1]],
  ]) {
    expect((await call("POST", body)).body.field).toBe(field);
  }
  expect((await call("GET")).body.steps).toEqual([]);
  const forged = `${job.requests[0].json.data.callback_url.replace(".1.", ".2.")}/steps`;
  expect((await world.api("GET", forged, undefined, { key: null })).status).toBe(401);
});

test("`waiting` without a sleep or a wait fails the run, which would otherwise be sent every second", async () => {
  const { create, until, job, history, read } = await scenario({
    handler: answer(200, { "tickless-status": "waiting" }),
  });
  const { id } = await create({ run_at: "1s" });
  await until(10 * SECOND);
  expect(job.requests).toHaveLength(1);
  const error = expect.stringMatching(/posted no sleep or wait/);
  expect(await history(id)).toMatchObject([{ status: "failed", error, attempts: [{ error }] }]);
  expect((await read(id)).status).toBe("failed");
});

test("a workflow that takes batches has no steps", async () => {
  const { call } = await running({ batch: { size: 2 } });
  expect((await call("POST", { name: "a", kind: "run" })).body.detail).toMatch(/takes batches cannot have steps/);
});
