import { expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { defineWorkflow, NonRetryableError, serve, snooze } from "../../src/sdk/serve.js";
import { createTestScheduler } from "../../src/testing/index.js";
import { delivery, muteErrors, SECRET } from "./support.js";

const define = (runBatch, more = {}) => defineWorkflow({ id: "digest", batch: { size: 100 }, runBatch, ...more });
const handlerOf = (workflow, options = {}) =>
  serve({ workflows: [workflow], secret: SECRET, autoSync: false, onError() {}, ...options });

async function send(workflow, params, options?) {
  const executions = params.map((each, n) => ({ execution_id: `exe_${n}`, workflow_id: "digest", params: each }));
  const response = await handlerOf(workflow, options)(delivery({ executions }, { type: "schedule.batch" }));
  const text = await response.text();
  return { status: response.status, text, json: response.ok && JSON.parse(text) };
}

it("answers for each item, and only an item's first mark counts", async () => {
  const seen = [];
  const workflow = define(
    ({ items }) => {
      seen.push(...items.map(({ input }) => input));
      items[0].succeed({ id: 1 });
      items[0].fail("too late");
      items[1].fail(new Error("busy"));
      items[2].fail(new NonRetryableError("bounced"));
      items[3].snooze("2h");
      return "not a result";
    },
    { input: z.number().transform((n) => n * 10) },
  );
  const { json } = await send(workflow, [0, 1, 2, 3, 4, "five"]);
  expect(seen).toEqual([0, 10, 20, 30, 40]);
  expect(json).toEqual({
    results: {
      exe_0: { status: "success", result: { id: 1 } },
      exe_1: { status: "failed", error: "busy" },
      exe_2: { status: "failed", error: "bounced", retry: false },
      exe_3: { status: "snoozed", retry_after_secs: 7200 },
      exe_4: { status: "success" },
      exe_5: { status: "failed", error: expect.stringContaining("params:"), retry: false },
    },
  });
});

it("keeps the marks when the function throws, and tells onError of each item that failed", async () => {
  const heard = [];
  const workflow = define(({ items }) => {
    items[0].succeed();
    throw new Error("provider down");
  });
  const onError = (error, { execution_id }) => heard.push([error.message, execution_id]);
  const { json } = await send(workflow, [0, 1, 2], { onError });
  expect(json).toEqual({ results: { exe_0: { status: "success" } }, error: "provider down" });
  expect(heard).toEqual([
    ["provider down", "exe_1"],
    ["provider down", "exe_2"],
  ]);
});

it("logs a thrown error once, and takes it as final only for an item that is alone", async () => {
  const logged = muteErrors();
  const workflow = define(() => Promise.reject(new NonRetryableError("bad address")));
  expect(await send(workflow, [0, 1, 2], { onError: undefined })).toMatchObject({ status: 500, text: "bad address" });
  expect(logged).toHaveBeenCalledTimes(1);
  expect((await send(workflow, [0])).json.results.exe_0).toMatchObject({ status: "failed", retry: false });
});

it("fails only the item whose snooze is no time", async () => {
  const workflow = define(({ items }) => items[0].snooze("40d"));
  expect((await send(workflow, [0, 1])).json.results).toEqual({
    exe_0: { status: "failed", error: expect.stringContaining("within 30 days") },
    exe_1: { status: "success" },
  });
});

it("applies a returned snooze or Response to the unmarked items", async () => {
  const snoozing = define(() => snooze("1m"));
  const refused = define(() => new Response("quota", { status: 429 }));
  expect((await send(snoozing, [0])).json.results.exe_0).toEqual({ status: "snoozed", retry_after_secs: 60 });
  expect(await send(refused, [0, 1])).toMatchObject({ status: 500, text: "quota" });
});

it.each([
  ["results", 30, (item) => item.succeed(item.input === 0 ? "small" : "é".repeat(30_000))],
  ["errors", 1000, (item) => (item.input === 0 ? item.succeed("small") : item.fail("\u0001".repeat(2000)))],
])("drops the largest %s to fit 1 MiB, and no status", async (_, count, mark) => {
  const workflow = define(({ items }) => items.forEach(mark));
  const { text, json } = await send(workflow, [...Array(count).keys()]);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1024 * 1024);
  expect(Buffer.byteLength(text)).toBeGreaterThan(900 * 1024);
  expect(Object.values(json.results).filter(({ status }) => status)).toHaveLength(count);
  expect(json.results.exe_0.result).toBe("small");
});

it("gives a single webhook, and a start by hand, to runBatch as a batch of one", async () => {
  const workflow = define(({ items: [item, ...others] }) => {
    if (item.input === "bad") item.fail(new NonRetryableError("bounced"));
    else item.succeed([item.input, others.length]);
  });
  const single = (params) => handlerOf(workflow)(delivery({ workflow_id: "digest", params }));
  expect(await (await single("ada")).json()).toEqual(["ada", 0]);
  expect((await single("bad")).headers.get("tickless-status")).toBe("failed");
  expect(await workflow.start({ params: "bob" })).toEqual(["bob", 0]);
});

it("has a batch retried that reaches a build whose workflow has only run", async () => {
  const workflow = defineWorkflow({ id: "digest", run() {} });
  expect(await send(workflow, [0, 1])).toMatchObject({ status: 404, text: expect.stringContaining("runBatch") });
});

it.each([
  [{ background: true }, "background: cannot stand beside batch"],
  [{ run() {} }, "run: cannot stand beside batch"],
  [{ entryPoints: {} }, "entryPoints: cannot stand beside batch"],
  [{ batch: undefined }, "batch: is required with runBatch"],
  [{ runBatch: undefined }, "runBatch: is required with batch"],
])("refuses a definition with %o", (more, message) => {
  expect(() => define(() => {}, more)).toThrow(message);
});

it("runs in tickless/testing, where an item that always throws ends up alone", async () => {
  const sent = [];
  const digest = define(({ items }) => {
    if (items.some(({ input }) => input === 3)) throw new NonRetryableError("bad address");
    sent.push(...items.map(({ input }) => input));
  });
  const t = await createTestScheduler({ apps: [serve({ workflows: [digest], onError() {} })] });
  onTestFinished(t.close);
  for (const user of [1, 2, 3, 4]) await digest.schedule(user, { run_at: "1h" });
  await t.advance("1h");
  expect([t.requests.length, t.deliveries.length]).toEqual([1, 4]);
  await t.advance("1h");
  expect(sent.sort()).toEqual([1, 2, 4]);
  const { executions } = await t.client.listExecutions({ status: "failed" });
  expect(executions).toMatchObject([{ error: "bad address" }]);
  expect(executions[0].attempts.map(({ batch_size }) => batch_size)).toEqual([4, 2, 1]);
});
