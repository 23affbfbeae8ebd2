// The built package, as its users import it, against the local stack.
import { MastraClient } from "@mastra/client-js";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { createClient } from "tickless/client";
import { defineWorkflow, serve } from "tickless/serve";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { unstable_readConfig } from "wrangler";
import { listenForConnections, listenForRequests } from "../../src/local/loopback.js";
import type { LocalStack } from "../../src/local/stack.js";
import { startLocalStack } from "../../stack/worker-runtime.js";
import { SECRET } from "../sdk/support.js";
import { until } from "./support.js";

let stack: LocalStack;
let client: ReturnType<typeof createClient>;

beforeAll(async () => {
  stack = await startLocalStack();
  client = createClient(stack);
});
afterAll(() => stack?.close());
afterEach(() => vi.unstubAllEnvs());

const variablesFor = (appUrl: string) => ({
  TICKLESS_URL: stack.url,
  TICKLESS_API_KEY: stack.apiKey,
  TICKLESS_WEBHOOK_SECRET: SECRET,
  TICKLESS_APP_URL: appUrl,
});

/** A Node server whose handler can be swapped, as a redeploy does. `deploy` ends with the first request. */
async function nodeSite() {
  const listener = await listenForRequests();
  onTestFinished(listener.close);
  for (const [name, value] of Object.entries(variablesFor(listener.url))) vi.stubEnv(name, value);
  let current: (request: Request) => Promise<Response>;
  listener.serve((request) => current(request));
  return async function deploy(handler) {
    current = handler;
    expect(await (await fetch(`${listener.url}/api/tickless`)).json()).toMatchObject({ sync: "synced" });
  };
}

async function startWorker(source: object, bindings: object) {
  const { outputFiles } = await build({
    ...source,
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd"],
    alias: { "tickless-sdk": "tickless" },
  });
  const { compatibility_date, compatibility_flags } = unstable_readConfig({
    config: "examples/hono-worker/wrangler.toml",
  });
  const worker = new Miniflare({
    modules: [{ type: "ESModule", path: "worker.js", contents: outputFiles[0].text }],
    compatibilityDate: compatibility_date,
    compatibilityFlags: compatibility_flags,
    bindings,
    host: "127.0.0.1",
    cf: false,
    telemetry: { enabled: false },
  });
  onTestFinished(() => worker.dispose());
  return worker.ready;
}

async function expectResult(key: string, result: unknown) {
  const { id } = await client.triggerSchedule(key);
  await until(async () => expect(await client.getExecution(id)).toMatchObject({ status: "success", result }));
}

test("Mastra's client: declare, fire, pause, redeploy and stay paused, resume with no backlog, remove an entry", async () => {
  const deploy = await nodeSite();
  const mastra = new MastraClient({ baseUrl: stack.url, headers: { authorization: `Bearer ${stack.apiKey}` } });
  const run = ({ execution_id, params }) => ({ runId: execution_id, ...params });
  const release = (schedule) => deploy(serve({ workflows: [defineWorkflow({ id: "heart_beat", schedule, run })] }));
  const id = "wf_heart%5Fbeat__fast";
  const slow = { id: "slow", cron: "0 0 1 1 *" };
  const triggers = async () => (await mastra.listScheduleTriggers(id)).triggers;
  const successesOf = async (version) =>
    (await client.listScheduleExecutions("wf_heart_beat__fast")).executions.filter(
      ({ result }) => result?.version === version,
    );

  await release([{ id: "fast", cron: "*/2 * * * * *", params: { version: 1 } }, slow]);
  await until(async () => expect(await successesOf(1)).not.toEqual([]));
  const [first] = await successesOf(1);
  expect(first.result.runId).toBe(first.id);

  await mastra.pauseSchedule(id);
  const pausedAt = Date.now();
  await release([{ id: "fast", cron: "* * * * * *", params: { version: 2 } }, slow]);
  expect(await mastra.getSchedule(id)).toMatchObject({ status: "paused", cron: "* * * * * *" });
  // Occurrences must pass unfired, or there is no backlog to be had.
  await until(() => expect(Date.now() - pausedAt).toBeGreaterThan(2500));
  const resumedAt = Date.now();
  await mastra.resumeSchedule(id);
  await until(async () => expect(await successesOf(2)).not.toEqual([]));
  expect(await triggers()).toContainEqual(expect.objectContaining({ runId: first.id, outcome: "published" }));
  expect((await triggers()).filter(({ scheduledFireAt: at }) => at > pausedAt && at < resumedAt)).toEqual([]);

  await release([slow]);
  expect((await mastra.listSchedules({ workflowId: "heart_beat" })).schedules).toMatchObject([
    { id: "wf_heart%5Fbeat__slow", status: "active" },
    { cron: "* * * * * *", status: "completed" },
  ]);
});

test("the Hono example on workerd syncs when it serves any page", async () => {
  const front = await listenForConnections(0);
  onTestFinished(front.close);
  const timestamp = new Date().toISOString();
  const bindings = { ...variablesFor(front.url), CF_VERSION_METADATA: { timestamp } };
  front.serve(Number((await startWorker({ entryPoints: ["examples/hono-worker/index.ts"] }, bindings)).port));
  expect(await (await fetch(front.url)).text()).toBe("Hello");
  await until(async () => expect((await client.getApp("hono-worker")).deployed_at).toBe(timestamp));
  await expectResult("wf_greet__tokyo", "Good morning, Tokyo");
});

test("the client and a background run work on workerd, with its bindings", async () => {
  const contents = `
    import { createClient } from "tickless/client";
    import { defineWorkflow, serve } from "tickless/serve";
    async function run({ env, schedule_id }) {
      const client = createClient({ url: env.TICKLESS_URL, apiKey: env.TICKLESS_API_KEY });
      return (await client.getSchedule(schedule_id)).key;
    }
    const workflow = defineWorkflow({ id: "self", schedule: { every: "1d" }, background: true, run });
    export default { fetch: serve({ app: "worker", workflows: [workflow] }) };`;
  const front = await listenForConnections(0);
  onTestFinished(front.close);
  front.serve(Number((await startWorker({ stdin: { contents, resolveDir: "test" } }, variablesFor(front.url))).port));
  expect(await (await fetch(front.url)).json()).toMatchObject({ sync: "synced" });
  await expectResult("wf_self", "wf_self");
});
