import { InMemoryStore } from "@mastra/core/storage";
import * as evented from "@mastra/core/workflows/evented";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import * as z from "zod";
import { serveMastra } from "../../src/sdk/mastra.js";
import { answer, isoAt, MINUTE, SECOND, START } from "../support/scenario.js";
import { mastraOf, workflowOf } from "./mastra-support.js";
import { appScenario, delivery, problem, recorder, SECRET } from "./support.js";

const handlerOf = (mastra, options?) => serveMastra(mastra, { secret: SECRET, autoSync: false, ...options });
const toW = (data?) => delivery({ workflow_id: "w", ...data });
const said = (response) => [response.status, response.headers.get("tickless-status")];
const eventually = (assertion) => vi.waitFor(assertion, 60_000);

async function deployed(workflows, extra?) {
  const base = await appScenario();
  const mastra = mastraOf(workflows);
  const handler = serveMastra(mastra, { ...base.options, ...extra });
  base.mount((request) => base.world.hold(handler(request)));
  await handler.sync();
  return { ...base, mastra, handler };
}

describe("Mastra's declared schedules", () => {
  it("fire with their timing and content, under the execution's id", async () => {
    const seen = [];
    const execute = async ({ inputData, state, requestContext, runId }) => {
      seen.push({ inputData, state, tenant: requestContext.get("tenant"), runId });
      return { done: true };
    };
    const content = {
      inputData: { n: 1 },
      initialState: { s: 2 },
      requestContext: { tenant: "t" },
      metadata: { m: 3 },
    };
    const schedule = [
      { id: "five", cron: "1 9 * * *", timezone: "Asia/Tokyo", ...content },
      { id: "six", cron: "*/20 * * * * *", endAt: START + 45 * SECOND },
      { id: "seven", cron: "30 0 0 1 3 * 2027" },
      { id: "once", runAt: new Date(START + 10 * SECOND) },
    ];
    const workflows = [
      workflowOf("daily_report", execute, { schedule }),
      workflowOf("idle", execute),
      workflowOf("private", execute),
    ];
    const settings = { defaults: { overlap: "skip", timeout_secs: 60 }, workflows: { private: false } };
    const { until, history, read, ok, site } = await deployed(workflows, settings);
    await until(2 * MINUTE);

    const times = async (id) => (await history(`wf_daily_report__${id}`)).map(({ scheduled_for }) => scheduled_for);
    expect(await times("six")).toEqual([isoAt(20 * SECOND), isoAt(40 * SECOND)]);
    expect([await times("seven"), await times("once")]).toEqual([[isoAt(30 * SECOND)], [isoAt(10 * SECOND)]]);
    const [execution] = await history("wf_daily_report__five");
    const run_url = new URL(`/api/workflows/daily_report/runs/${execution.id}`, site.url).href;
    expect(execution).toMatchObject({
      scheduled_for: isoAt(MINUTE),
      status: "success",
      result: { done: true },
      run_url,
    });
    expect(seen.at(-1)).toEqual({ inputData: { n: 1 }, state: { s: 2 }, tenant: "t", runId: execution.id });
    expect(await read("wf_daily_report__five")).toMatchObject({ metadata: { m: 3 }, overlap: "skip" });
    expect((await ok("GET", "/apps/shop")).workflows).toEqual(["daily_report", "idle"]);
    expect((await ok("GET", "/workflows/idle")).timeout_secs).toBe(60);
  });

  it("bring failed, canceled and suspended to the history, and the end of a resumed run", async () => {
    const schedule = { runAt: START + 5 * SECOND };
    const { until, history, mastra, handler } = await deployed(
      [
        workflowOf("fails", () => Promise.reject(new Error("No data")), { schedule }),
        workflowOf("cancels", async ({ abort }) => abort(), { schedule }),
        workflowOf("waits", async ({ resumeData, suspend }) => resumeData ?? suspend({}), { schedule }),
      ],
      { runUrl: ({ workflowId, runId }) => `https://studio.example.com/${workflowId}/${runId}` },
    );
    await until(MINUTE);
    expect(await history("wf_fails")).toMatchObject([
      { status: "failed", error: "HTTP 500: No data", attempts: { length: 1 } },
    ]);
    expect(await history("wf_cancels")).toMatchObject([{ status: "cancelled" }]);
    const [{ id, status }] = await history("wf_waits");
    expect(status).toBe("suspended");

    const run = await mastra.getWorkflowById("waits").createRun({ runId: id });
    await run.resume({ step: "step", resumeData: { approved: true } });
    expect(await history("wf_waits")).toMatchObject([{ status: "success" }]);
    expect([await handler.report("waits", id), await handler.report("waits", "other")]).toEqual([true, false]);
    const run_url = `https://studio.example.com/waits/${id}`;
    expect(await history("wf_waits")).toMatchObject([{ status: "success", result: { approved: true }, run_url }]);
  });
});

describe("a delivery to Mastra", () => {
  it("does not run again when repeated: at once, afterwards, or in another instance", async () => {
    const storage = new InMemoryStore();
    const execute = vi.fn(async () => ({ n: 1 }));
    const instance = () => handlerOf(mastraOf([workflowOf("w", execute)], { storage }));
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
    const handler = handlerOf(
      mastraOf([workflowOf("w", execute, { options: { shouldPersistSnapshot: () => false } })]),
    );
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

    const handler = handlerOf(mastraOf([workflowOf("w", async ({ inputData }) => inputData)], { storage }));
    const early = await handler(toW());
    expect([...said(early), Number(early.headers.get("retry-after")) > 200]).toEqual([409, null, true]);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 6 * MINUTE });
    onTestFinished(() => void vi.useRealTimers());
    expect(await (await handler(toW())).json()).toEqual({ n: 1 });
  });

  it("takes up a run that its own serverless instance dropped", async () => {
    const execute = vi.fn(async () => 2).mockImplementationOnce(() => new Promise(() => {}));
    const handler = handlerOf(mastraOf([workflowOf("w", execute)]));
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
    const handler = handlerOf(mastraOf([workflowOf("w", () => finished)]), { fetch, defaults: { timeout_secs: 1 } });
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
    await handlerOf(mastraOf([workflow]), { fetch, defaults: { timeout_secs: 1, execution_timeout_secs: 1 } })(toW());
    await eventually(async () => expect((await workflow.getWorkflowRunById("exe_1")).status).toBe("canceled"));
  });

  it("finishes on the evented engine", async () => {
    const mastra = mastraOf([workflowOf("w", async () => ({ n: 1 }), {}, evented)]);
    onTestFinished(() => mastra.stopWorkers());
    expect(await (await handlerOf(mastra, { defaults: { timeout_secs: 150 } })(toW())).json()).toEqual({ n: 1 });
  });

  it("refuses invalid input for good, before a run exists", async () => {
    const execute = vi.fn();
    const workflow = workflowOf("w", execute, { inputSchema: z.object({ n: z.number() }) });
    const response = await handlerOf(mastraOf([workflow]))(toW());
    expect([...said(response), await response.text()]).toEqual([
      422,
      "failed",
      expect.stringMatching(/^inputData\.n: /),
    ]);
    expect([execute.mock.calls, await workflow.getWorkflowRunById("exe_1")]).toEqual([[], null]);
  });
});

it("serveMastra names a workflow id that Mastra does not have", () => {
  expect(() => handlerOf(mastraOf([workflowOf("w", vi.fn())]), { workflows: { key0: {} } })).toThrow(/Its ids are w\./);
});

describe("serveMastra warns", () => {
  const declared = () => workflowOf("w", vi.fn(), { schedule: { cron: "0 9 29 2 *" } });
  function warnings() {
    const spy = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => spy.mockRestore());
    return () => spy.mock.calls.map(([message]) => message);
  }

  it.each([true, false])("of doubled runs exactly if Mastra's own scheduler starts: %s", async (enabled) => {
    const warned = warnings();
    const mastra = mastraOf([declared()], { scheduler: { enabled } });
    onTestFinished(() => mastra.stopWorkers());
    handlerOf(mastra);
    await mastra.startWorkers();
    expect(warned()).toEqual(enabled ? [expect.stringContaining("each run happens twice")] : []);
  });

  it("of a schedule made through Mastra, when it is made and at a later sync", async () => {
    const warned = warnings();
    const storage = new InMemoryStore();
    const mastra = mastraOf([declared()], { storage });
    handlerOf(mastra);
    await mastra.schedules.create({ id: "mine", workflowId: "w", cron: "0 9 * * *" });
    const where = { url: "https://a.example.com", ticklessUrl: "https://t.example.com", apiKey: "k" };
    await handlerOf(mastraOf([declared()], { storage }), { ...where, fetch: recorder().fetch }).sync();
    expect(warned()).toEqual([
      expect.stringContaining("will not fire schedules that are made through Mastra"),
      expect.stringMatching(/will not fire .*"schedule_mine"/),
    ]);
  });

  it("of a cron or zone that only Mastra reads, and serves the rest", async () => {
    const warned = warnings();
    const schedule = [
      { id: "both", cron: "0 9 1-7 * +MON" },
      { id: "zone", cron: "0 9 * * *", timezone: "EST" },
      { id: "plain", cron: "0 9 * * *" },
    ];
    const { ok } = await deployed([workflowOf("w", vi.fn(), { schedule })]);
    expect((await ok("GET", "/apps/shop")).schedules).toEqual(["wf_w__plain"]);
    expect(warned()).toEqual([expect.stringMatching(/will not fire .*cron/), expect.stringMatching(/"EST"/)]);
  });
});
