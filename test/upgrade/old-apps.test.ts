// Programs written against release 1, with its SDK and its command line, and the files that it wrote.
import { expect, test } from "vitest";
import { z } from "zod";
import { commandLine, folderWith } from "../cli/support.js";
import { muteErrors } from "../sdk/support.js";
import { createWorld } from "../support/world.js";
import { deploymentOfRelease1 } from "./deployment.js";
import { oldClient, release1, upgrade, worldOfRelease1 } from "./releases.js";

function oldCommandLine(world, cwd = folderWith()) {
  return async (...args) => {
    let output = "";
    const stream = { write: (text) => (output += text) };
    const { TICKLESS_URL, TICKLESS_API_KEY } = world.env;
    const surroundings = { env: { TICKLESS_URL, TICKLESS_API_KEY }, cwd, fetch: world.fetch, clock: world.clock };
    const running = release1.runProgram(args, { ...surroundings, stdout: stream, stderr: stream });
    // Only the doctor waits for time to pass.
    const code = await (args[0] === "doctor" ? world.run(running) : running);
    expect(code, `${args.join(" ")}: ${output}`).toBe(0);
    return output;
  };
}

test("an app on release 1's SDK syncs without a change, runs, retries and calls back", async () => {
  muteErrors();
  const world = await worldOfRelease1();
  const { defineWorkflow, serve, NonRetryableError } = release1;
  const schedule = { every: "1m", params: { name: "Ada" }, max_runs: 1 };
  const input = z.object({ name: z.string() });
  const workflows = [
    defineWorkflow({ id: "greet", schedule, input, run: ({ input }) => `Hello, ${input.name}` }),
    defineWorkflow({
      id: "flaky",
      schedule,
      run: ({ attempt }) => (attempt > 1 ? 2 : new Response("", { status: 503 })),
    }),
    defineWorkflow({ id: "hopeless", schedule, run: () => Promise.reject(new NonRetryableError("never")) }),
    defineWorkflow({ id: "deferred", schedule, run: () => release1.defer() }),
  ];
  const site = world.consumer(({ url, method, headers, text }) =>
    world.hold(handler(new Request(url, { method, headers, body: text }))),
  );
  const { TICKLESS_URL: ticklessUrl, TICKLESS_API_KEY: apiKey } = world.env;
  const handler = serve({
    workflows,
    url: site.url,
    ticklessUrl,
    apiKey,
    secret: `whsec_${"A".repeat(32)}`,
    autoSync: false,
  });
  const { created } = await handler.sync();

  await upgrade(world);
  expect(await handler.sync()).toMatchObject({ created: [], updated: [], deleted: [], unchanged: created });
  await world.advance(120_000);
  const { callback_url } = site.requests.find(({ json }) => json.data.workflow_id === "deferred").json.data;
  await release1.callBack(callback_url, { status: "success", result: "late" });
  const { executions } = await oldClient(world).listExecutions();
  expect(Object.fromEntries(executions.map((each) => [each.workflow_id, each.result ?? each.error]))).toEqual({
    greet: "Hello, Ada",
    flaky: 2,
    hopeless: expect.stringContaining("never"),
    deferred: "late",
  });
});

test("release 1's client walks the lists and recognises the errors", async () => {
  const world = await createWorld();
  const client = oldClient(world);
  const { url } = world.consumer();
  await client.createSchedules({ schedules: Array.from({ length: 7 }, () => ({ url, run_at: "1d" })) });
  const ids = [];
  for await (const { id } of client.iterateSchedules({ limit: 3 })) ids.push(id);
  expect(ids).toEqual([7, 6, 5, 4, 3, 2, 1]);
  await expect(client.getSchedule("none")).rejects.toMatchObject({ name: "TicklessApiError", code: "not_found" });
  await expect(client.createSchedule({ url, cron: "61 * * * *", timezone: "UTC" })).rejects.toMatchObject({
    code: "invalid_cron",
  });
});

test("release 1's command line runs this release", async () => {
  const world = await createWorld();
  const tickless = oldCommandLine(world);
  const { url, requests } = world.consumer();
  await tickless("create", "--to", url, "--cron", "0 9 * * *", "--timezone", "UTC", "--key", "daily");
  expect(await tickless("list")).toContain("daily");
  await tickless("pause", "daily");
  expect(await tickless("get", "daily")).toContain("paused");
  await tickless("resume", "daily");
  await tickless("trigger", "daily");
  await world.advance(5000);
  expect([requests.length, await tickless("history", "daily")]).toEqual([1, expect.stringContaining("success")]);
  expect(await tickless("doctor")).toContain("The whole loop works.");
  await tickless("cancel", "daily");
});

/** What an import must carry over. */
async function liveContentOf(world) {
  const client = oldClient(world);
  const byName = (rows, name) => Object.fromEntries(rows.map((row) => [row[name], row]));
  const { schedules } = await client.listSchedules({ limit: 100 });
  const { workflows } = await client.exportWorkflows();
  const lasting = schedules
    .filter(({ next_run_at, status }) => next_run_at || status === "paused")
    .map(({ key, status, workflow_id, next_run_at, params, task_text, tenant_id, overlap, priority, jitter_secs }) => {
      const paused = status === "paused";
      return {
        key,
        paused,
        workflow_id,
        params,
        task_text,
        tenant_id,
        overlap,
        priority,
        next: jitter_secs || next_run_at,
      };
    });
  const sealed = workflows.map(({ id, url, secret, headers, method, body }) => ({
    id,
    url,
    secret,
    headers,
    method,
    body,
  }));
  return { schedules: byName(lasting, "key"), workflows: byName(sealed, "id") };
}

test("each release imports the other's export", async () => {
  const cwd = folderWith();
  const { world: source } = await deploymentOfRelease1();
  const start = new Date(source.now()).toISOString();
  await oldCommandLine(source, cwd)("export", "old.json");
  const expected = await liveContentOf(source);
  expect(Object.keys(expected.schedules).length).toBeGreaterThan(20);
  await source.close();

  const current = await createWorld({ start });
  const tickless = commandLine(current, { cwd });
  expect(await tickless("import", "old.json")).toMatchObject({ code: 0 });
  expect(await liveContentOf(current)).toMatchObject(expected);
  expect(await tickless("export", "new.json")).toMatchObject({ code: 0 });
  await current.close();

  const old = await worldOfRelease1({ start });
  await oldCommandLine(old, cwd)("import", "new.json");
  expect(await liveContentOf(old)).toMatchObject(expected);
});
