import { describe, expect, it, vi } from "vitest";
import * as z from "zod";
import { callBack, defer, defineWorkflow, NonRetryableError, serve, verifyWebhook } from "../../src/sdk/serve.js";
import { MINUTE, SECOND } from "../support/scenario.js";
import {
  APP_URL,
  appScenario,
  delivery,
  fakeTimers,
  muteErrors,
  problem,
  recorder,
  SECRET,
  secretOf,
} from "./support.js";

const handlerOf = (definition, options?) =>
  serve({ workflows: [defineWorkflow({ id: "w", ...definition })], secret: SECRET, autoSync: false, ...options });
const toW = (data?, options?) => delivery({ workflow_id: "w", ...data }, options);
const fail = (error) => () => {
  throw error;
};

describe("defineWorkflow", () => {
  const run = () => {};
  const cron = "0 9 * * *";
  it.each([
    [{ run, schedule: { cron: "0 25 * * *" } }, /^Workflow "w": schedule\.cron: .*hour/],
    [{ run, schedule: { cron, timezone: "Berlin" } }, /schedule\.timezone/],
    [{ run, schedule: { cron: undefined } }, /schedule\.cron: is required/],
    [
      {
        run,
        schedule: [
          { id: "a", cron },
          { id: "a", cron },
        ],
      },
      /schedule\[1\]\.id: "a" is used twice/,
    ],
    [{ run, schedule: [{ id: "a", cron }, { cron }] }, /schedule\[1\]\.id: is required/],
    [{ entryPoints: { a: run }, schedule: { cron, target_node_id: "b" } }, /no entry point "b". Use one of a/],
    [{ run, id: "a/b" }, /id: must be/],
    [{}, /run: is required/],
  ])("throws where a mistake is declared: %#", (definition, message) => {
    expect(() => defineWorkflow({ id: "w", ...definition })).toThrow(message);
  });

  it("refuses two workflows with one id, and anything that is no workflow", () => {
    const workflow = defineWorkflow({ id: "w", run });
    expect(() => serve({ workflows: [workflow, workflow] })).toThrow(/two have the id "w"/);
    expect(() => serve({ workflows: [{ id: "w", run }] })).toThrow(/defineWorkflow/);
  });

  it("starts by hand with the checks and the routing of a scheduled run", async () => {
    const workflow = defineWorkflow({
      id: "w",
      input: z.object({ n: z.number().default(7) }),
      run: ({ input, trigger }) => [input.n, trigger],
      entryPoints: { chat: ({ task_text }) => task_text },
    });
    expect(await workflow.start()).toEqual([7, "manual"]);
    expect(await workflow.start({ target_node_id: "chat", task_text: "Hi" })).toBe("Hi");
    await expect(workflow.start({ params: { n: "1" } })).rejects.toThrow(/^params\.n: /);
  });
});

describe("a delivery that is refused runs no user code", () => {
  const tampered = () => new Request(toW(), { body: '{"type":"schedule.fired","data":{"workflow_id":"w"}}' });
  it.each([
    ["no signature", () => new Request(APP_URL, { method: "POST", body: "{}" }), 401, /not signed/, null],
    ["another secret", () => toW({}, { secret: secretOf("b") }), 401, /does not match/, null],
    ["a changed body", tampered, 401, /does not match/, null],
    ["an old timestamp", () => toW({}, { at: new Date(Date.now() - 6 * MINUTE) }), 401, /5 minutes/, null],
    ["a future timestamp", () => toW({}, { at: new Date(Date.now() + 9 * MINUTE) }), 401, /5 minutes/, null],
    ["a huge body", () => toW({ task_text: "x".repeat(2 ** 20) }), 413, /1 MiB/, null],
    ["an unknown workflow", () => toW({ workflow_id: "constructor" }), 404, /no workflow "constructor"/, null],
    ["an unknown entry point", () => toW({ target_node_id: "toString" }), 404, /Use one of chat/, null],
    ["invalid input", () => toW({ params: { n: "one" } }), 422, /^params\.n: /, "failed"],
    ["another kind of event", () => toW({}, { type: "executions.alert" }), 400, /schedule\.fired/, "failed"],
    ["another method", () => new Request(APP_URL, { method: "PUT" }), 405, /POST/, null],
  ])("%s", async (_, request, status, words, said) => {
    const run = vi.fn();
    const handler = handlerOf({ run, entryPoints: { chat: run }, input: z.object({ n: z.number().optional() }) });
    const response = await handler(request());
    expect([response.status, response.headers.get("tickless-status")]).toEqual([status, said]);
    expect(await response.text()).toMatch(words);
    expect(run).not.toHaveBeenCalled();
  });

  it("a missing secret", async () => {
    muteErrors();
    const run = vi.fn();
    const response = await handlerOf({ run }, { secret: "" })(toW());
    expect([response.status, await response.text()]).toEqual([500, expect.stringContaining("TICKLESS_WEBHOOK_SECRET")]);
    expect(run).not.toHaveBeenCalled();
  });
});

it("verifyWebhook alone gives the event, under any of several secrets", async () => {
  const event = await verifyWebhook(toW({ task_text: "é😀" }), ` ${secretOf("b")}, ${SECRET}\n`);
  expect(event.data.task_text).toBe("é😀");
  await expect(verifyWebhook(toW(), secretOf("b"))).rejects.toMatchObject({ name: "WebhookError", status: 401 });
});

it("turns what a run returns or throws into its history", async () => {
  muteErrors();
  const { mount, options, until, history } = await appScenario();
  const circular = {};
  circular.self = circular;
  const callbacks = [];
  const cases = {
    value: [({ input }) => ({ n: input.n, big: 1n }), { status: "success", result: { n: 2, big: "1" } }, 1],
    nothing: [() => {}, { status: "success", result: null }, 1],
    circular: [() => circular, { status: "success", result: expect.stringContaining("not kept") }, 1],
    huge: [() => "x".repeat(70_000), { status: "success", result: expect.stringContaining("64 KiB") }, 1],
    thrown: [fail(new Error("Try again")), { status: "failed", error: "HTTP 500: Try again" }, 2],
    final: [fail(new NonRetryableError("No such user")), { status: "failed", error: "HTTP 422: No such user" }, 1],
    response: [() => new Response("Busy", { status: 429 }), { status: "failed", error: "HTTP 429: Busy" }, 2],
    linked: [
      ({ setRunUrl }) => setRunUrl("https://logs.example.com/ü"),
      { run_url: "https://logs.example.com/%C3%BC" },
      1,
    ],
    suspended: [() => defer("suspended"), { status: "suspended" }, 1],
    deferred: [({ callback_url }) => callbacks.push(callback_url) && defer(), { status: "running" }, 1],
  };
  const schedule = (id) => ({ id, run_at: "5s", target_node_id: id, params: { n: "2" }, max_retries: 1 });
  const workflow = defineWorkflow({
    id: "w",
    input: z.object({ n: z.coerce.number() }),
    schedule: Object.keys(cases).map(schedule),
    entryPoints: Object.fromEntries(Object.entries(cases).map(([name, [run]]) => [name, run])),
  });
  await mount(serve({ ...options, workflows: [workflow] })).sync();
  await until(MINUTE);
  for (const [name, [, expected, attempts]] of Object.entries(cases)) {
    expect(await history(`wf_w__${name}`), name).toMatchObject([{ ...expected, attempts: { length: attempts } }]);
  }
  await callBack(callbacks[0], { status: "success", result: 5 });
  expect(await history("wf_w__deferred")).toMatchObject([{ status: "success", result: 5 }]);
});

describe("a background run", () => {
  it("is running until its callback, whether it succeeds or fails for good", async () => {
    muteErrors();
    const { mount, options, until, history, world } = await appScenario();
    const slowly = (id, end) =>
      defineWorkflow({ id, background: true, schedule: { run_at: "5s" }, run: () => world.sleep(MINUTE).then(end) });
    const workflows = [
      slowly("good", () => 1),
      slowly("odd", () => "\0"),
      slowly("bad", fail(new NonRetryableError("No"))),
    ];
    await mount(serve({ ...options, workflows })).sync();
    await until(50 * SECOND);
    expect(await history("wf_good")).toMatchObject([{ status: "running" }]);
    await until(3 * MINUTE);
    expect(await history("wf_good")).toMatchObject([{ status: "success", result: 1 }]);
    expect(await history("wf_odd")).toMatchObject([{ status: "success", result: null }]);
    expect(await history("wf_bad")).toMatchObject([{ status: "failed", error: "No", attempts: { length: 1 } }]);
  });

  it("sends heartbeats under waitUntil, outlives a lost one, and aborts once it is superseded", async () => {
    fakeTimers();
    const answers = [Response.json({}), problem(503, "database_unavailable"), problem(409, "superseded")];
    const { calls, fetch } = recorder(() => answers.shift());
    const run = ({ signal }) => new Promise((resolve) => signal.addEventListener("abort", resolve));
    const held = [];
    const handler = handlerOf({ background: true, execution_timeout_secs: 30, run }, { fetch });
    const response = await handler(toW(), {}, { waitUntil: (work) => held.push(work) });
    expect([response.status, response.headers.get("tickless-status")]).toEqual([202, "running"]);
    const ended = vi.fn();
    void Promise.all(held).then(ended);
    await vi.advanceTimersByTimeAsync(29 * SECOND);
    expect(ended).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(MINUTE);
    expect(ended).toHaveBeenCalled();
    expect(calls.map(({ json }) => json.status)).toEqual(["running", "running", "running"]);
  });

  it("stays in the request on a host that would freeze it", async () => {
    const response = await handlerOf({ background: true, run: () => 1 })(toW(), { AWS_LAMBDA_FUNCTION_NAME: "f" });
    expect([response.status, await response.json()]).toEqual([200, 1]);
  });
});
