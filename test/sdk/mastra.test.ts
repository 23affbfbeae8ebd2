// Deliveries that name a Mastra workflow. They run it as an alarm does, and need no schedule to be set up.
import { InMemoryStore } from "@mastra/core/storage";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import * as z from "zod";
import { ticklessScheduler } from "../../src/sdk/mastra.js";
import { answer, MINUTE, SECOND } from "../support/scenario.js";
import { mastraOf, workflowOf } from "./mastra-support.js";
import { appScenario, delivery, problem, recorder, SECRET } from "./support.js";

function handlerOf(workflow, { storage = new InMemoryStore(), ...options } = {}) {
  const scheduler = ticklessScheduler({ app: "shop", secret: SECRET, autoSync: false, ...options });
  const mastra = mastraOf([workflow], { storage, scheduler: {}, workers: [scheduler] });
  onTestFinished(() => mastra.stopWorkers());
  return scheduler.fetch;
}
const toW = (data?) => delivery({ workflow_id: "w", ...data });
const said = (response) => [response.status, response.headers.get("tickless-status")];
const eventually = (assertion) => vi.waitFor(assertion, 60_000);

describe("a delivery to Mastra", () => {
  it("brings its content to the run, under the execution's id", async () => {
    const execute = async ({ inputData, state, requestContext, runId }) => [
      inputData,
      state,
      requestContext.get("tenant"),
      runId,
    ];
    const content = { params: { n: 1 }, initial_state: { s: 2 }, request_context: { tenant: "t" } };
    const response = await handlerOf(workflowOf("w", execute))(toW(content));
    expect(await response.json()).toEqual([{ n: 1 }, { s: 2 }, "t", "exe_1"]);
  });

  it.each([
    ["failed", 500, () => Promise.reject(new Error("No data"))],
    ["cancelled", 200, async ({ abort }) => abort()],
  ])("says that its run has %s", async (status, httpStatus, execute) => {
    expect(said(await handlerOf(workflowOf("w", execute))(toW()))).toEqual([httpStatus, status]);
  });

  it("does not run again when repeated: at once, afterwards, or in another instance", async () => {
    const storage = new InMemoryStore();
    const execute = vi.fn(async () => ({ n: 1 }));
    const instance = () => handlerOf(workflowOf("w", execute), { storage });
    const first = instance();
    const responses = [
      ...(await Promise.all([first(toW()), first(toW())])),
      await first(toW()),
      await instance()(toW()),
    ];
    for (const response of responses) expect(await response.json()).toEqual({ n: 1 });
    expect(execute).toHaveBeenCalledTimes(1);
    await first(toW({ execution_id: "exe_2" }));
    expect(execute).toHaveBeenCalledTimes(2);
  });

  it("does not run again when the workflow stores no snapshots", async () => {
    const execute = vi.fn(async () => 1);
    const handler = handlerOf(workflowOf("w", execute, { options: { shouldPersistSnapshot: () => false } }));
    expect([await (await handler(toW())).json(), await (await handler(toW())).json()]).toEqual([1, 1]);
    expect(execute).toHaveBeenCalledTimes(1);
  });

  it("waits for a run in another instance, and takes it up once that has gone silent", async () => {
    const storage = new InMemoryStore();
    const stuck = vi.fn(() => new Promise(() => {}));
    const crashed = await mastraOf([workflowOf("w", stuck)], { storage })
      .getWorkflowById("w")
      .createRun({ runId: "exe_1" });
    void crashed.start({ inputData: { n: 1 } });
    await eventually(() => expect(stuck).toHaveBeenCalled());

    const handler = handlerOf(
      workflowOf("w", async ({ inputData }) => inputData),
      { storage },
    );
    const early = await handler(toW());
    expect([...said(early), Number(early.headers.get("retry-after")) > 200]).toEqual([409, null, true]);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 6 * MINUTE });
    onTestFinished(() => void vi.useRealTimers());
    expect(await (await handler(toW())).json()).toEqual({ n: 1 });
  });

  it("takes up a run that its own serverless instance dropped", async () => {
    const execute = vi.fn(async () => 2).mockImplementationOnce(() => new Promise(() => {}));
    const handler = handlerOf(workflowOf("w", execute));
    const serverless = { AWS_LAMBDA_FUNCTION_NAME: "f" };
    void handler(toW(), serverless);
    await eventually(() => expect(execute).toHaveBeenCalled());
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 6 * MINUTE });
    onTestFinished(() => void vi.useRealTimers());
    expect(await (await handler(toW(), serverless)).json()).toBe(2);
  });

  it("answers running when it outlasts the request, and reports by callback", async () => {
    const { calls, fetch } = recorder();
    let finish: (value: unknown) => void;
    const finished = new Promise((resolve) => {
      finish = resolve;
    });
    const handler = handlerOf(
      workflowOf("w", () => finished),
      { fetch, defaults: { timeout_secs: 1 } },
    );
    const response = await handler(toW());
    const run_url = response.headers.get("tickless-run-url");
    expect([...said(response), run_url]).toEqual([202, "running", expect.stringContaining("/runs/exe_1")]);
    finish({ n: 1 });
    await eventually(() => expect(calls.at(-1)?.json).toEqual({ status: "success", result: { n: 1 }, run_url }));
  });

  it("is canceled in Mastra once its execution is cancelled", async () => {
    const { job, create, until, ok, callBack } = await appScenario({
      handler: answer(202, { "tickless-status": "running" }),
    });
    await create({ run_at: "1s" });
    await until(5 * SECOND);
    await ok("POST", `/executions/${job.requests[0].json.data.execution_id}/cancel`);
    // The scheduler's own words, since the adapter tells a cancellation from a later attempt by them.
    const { body } = await callBack(job.requests[0], { status: "running" });
    const { fetch } = recorder(() => problem(409, body.code, body.detail));

    const execute = ({ abortSignal }) => new Promise((resolve) => abortSignal.addEventListener("abort", resolve));
    const workflow = workflowOf("w", execute);
    await handlerOf(workflow, { fetch, defaults: { timeout_secs: 1, execution_timeout_secs: 1 } })(toW());
    await eventually(async () => expect((await workflow.getWorkflowRunById("exe_1")).status).toBe("canceled"));
  });

  it("refuses invalid input for good, before a run exists", async () => {
    const execute = vi.fn();
    const workflow = workflowOf("w", execute, { inputSchema: z.object({ n: z.number() }) });
    const response = await handlerOf(workflow)(toW());
    expect([...said(response), await response.text()]).toEqual([
      422,
      "failed",
      expect.stringMatching(/^inputData\.n: /),
    ]);
    expect([execute.mock.calls, await workflow.getWorkflowRunById("exe_1")]).toEqual([[], null]);
  });
});
