import { expect, onTestFinished, test } from "vitest";
import { unstable_readConfig } from "wrangler";
import { COMPATIBILITY } from "../../src/local/compatibility.js";
import { listenForRequests } from "../../src/local/loopback.js";
import { createClient } from "../../src/sdk/client.js";
import { startLocalStack } from "../../stack/worker-runtime.js";
import { callerOf, connectMcp, errorOf } from "../agent/support.js";
import { deliveryTests } from "./delivery-suite.js";
import { createConsumer, until } from "./support.js";

test("the stack runs the runtime that wrangler.toml deploys", () => {
  const config = unstable_readConfig({ config: "wrangler.toml" });
  expect(config.compatibility_date).toBe(COMPATIBILITY.compatibilityDate);
  expect(config.compatibility_flags).toEqual(COMPATIBILITY.compatibilityFlags);
  expect(config.triggers.crons).toEqual(["* * * * *"]);
  expect(config.durable_objects.bindings).toEqual([{ name: "TICKLESS_SENDER", class_name: "TicklessSender" }]);
});

test("the stack has forty webhooks in flight at once, through workerd's own sender objects", async () => {
  const stack = await startStack();
  onTestFinished(stack.close);
  const held = [];
  const consumer = await listenForRequests();
  onTestFinished(consumer.close);
  consumer.serve(() => new Promise((resolve) => held.push(() => resolve(new Response("done")))));
  const client = createClient({ url: stack.url, apiKey: stack.apiKey });
  const run_at = new Date(Math.ceil(Date.now() / 1000) * 1000 + 2000).toISOString();
  await client.createSchedules({ schedules: Array.from({ length: 40 }, () => ({ url: consumer.url, run_at })) });
  await until(() => expect(held).toHaveLength(40));
  for (const answer of held) answer();
  await until(() => expect(stack.log).toContainEqual(expect.objectContaining({ claimed: 40, success: 40 })));
  expect(stack.log.filter(({ level }) => level !== "info")).toEqual([]);
});

async function startStack() {
  const log = [];
  let qstashCalls = 0;
  const stack = await startLocalStack({
    env: { TICKLESS_TICK_INTERVAL_SECS: "240" },
    onLog: (entry) => log.push(entry),
    intercept: {
      qstash(request, next) {
        qstashCalls += 1;
        return next(request);
      },
    },
  });
  await until(() => expect(log).toContainEqual(expect.objectContaining({ event: "tick" })));
  return { ...stack, log, qstashCalls: () => qstashCalls };
}

const deployed = deliveryTests(startStack, { timing: true });

test("the official MCP client performs all nine actions on the Worker, and its reminder arrives", async () => {
  const stack = deployed();
  const consumer = await createConsumer(stack, "remind");
  onTestFinished(consumer.close);
  const pins = { timezone: "Asia/Shanghai", workflow_id: "remind", user_id: "alice", metadata: { chat_id: "c-7" } };
  const alice = callerOf(await connectMcp(stack, pins));
  const newest = { versionNegotiation: { mode: "auto" } };
  const bob = callerOf(await connectMcp(stack, { ...pins, user_id: "bob" }, newest));

  const content = { task_text: "喝水 💧 and stretch your legs a little", target_node_id: "notify" };
  const { task: reminder } = await alice({ action: "create_task", run_at: "2s", ...content });
  const { task } = await alice({ action: "create_task", run_at: "2d", frequency: "weekly" });
  const on = (action, fields = {}) => alice({ action, task_id: task.task_id, ...fields });
  expect((await on("update_task", { custom_cron: "0 8 1 1 *" })).task.next_run).toMatch(/01-01 08:00:00 \(Asia/);
  expect((await on("pause_task")).task.status).toBe("paused");
  expect((await on("resume_task")).task.status).toBe("pending");
  expect(await errorOf(bob({ action: "cancel_task", task_id: task.task_id }))).toMatch(/there is no task/);
  expect((await on("get_task")).task.status).toBe("pending");
  expect((await on("cancel_task")).task.status).toBe("cancelled");
  await on("delete_task");
  expect((await alice({ action: "list_tasks" })).tasks).toMatchObject([{ label: "喝水 💧 and stretch…" }]);
  expect((await bob({ action: "list_tasks" })).tasks).toEqual([]);

  await until(async () => {
    const { execution } = await alice({ action: "get_execution_result", task_id: reminder.task_id });
    expect(execution).toMatchObject({ status: "success", untrusted_data: { result: { seen: 1 } } });
  });
  expect(consumer.verified()).toMatchObject([{ ...content, user_id: "alice", metadata: { chat_id: "c-7" } }]);
});

test("a sender sees why its large upload was refused", async () => {
  const stack = deployed();
  const body = JSON.stringify({ task_text: "x".repeat(9_000_000) });
  for (const [key, code] of [
    [stack.apiKey, "too_large"],
    ["wrong", "unauthorized"],
  ]) {
    const headers = { authorization: `Bearer ${key}` };
    const response = await fetch(`${stack.url}/schedules`, { method: "POST", headers, body });
    expect(await response.json()).toMatchObject({ code });
  }
});
