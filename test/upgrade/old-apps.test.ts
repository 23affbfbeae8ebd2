// Programs written against release 2, with its SDK and its command line, while today's code answers them.
import { expect, test } from "vitest";
import { z } from "zod";
import { muteErrors } from "../sdk/support.js";
import { createWorld } from "../support/world.js";
import { clientOf, commandLineOf, release2, upgrade, worldOf } from "./releases.js";

test("an app on release 2's SDK syncs without a change, runs, retries, snoozes, calls back and sets timers", async () => {
  muteErrors();
  const world = await worldOf(release2);
  const { defineWorkflow, serve, NonRetryableError } = release2;
  const schedule = { every: "1m", params: { name: "Ada" }, max_runs: 1, max_retries: 3 };
  const input = z.object({ name: z.string() });
  const timer = defineWorkflow({ id: "timer", input, run: ({ input }) => `Time is up, ${input.name}` });
  let visits = 0;
  const workflows = [
    defineWorkflow({ id: "greet", schedule, input, run: ({ input }) => `Hello, ${input.name}` }),
    defineWorkflow({
      id: "flaky",
      schedule,
      run: ({ attempt }) => (attempt > 1 ? 2 : new Response("", { status: 503 })),
    }),
    defineWorkflow({ id: "hopeless", schedule, run: () => Promise.reject(new NonRetryableError("never")) }),
    defineWorkflow({ id: "deferred", schedule, run: () => release2.defer() }),
    defineWorkflow({ id: "patient", schedule, run: () => (++visits > 1 ? "at last" : release2.snooze("20s")) }),
    timer,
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
    production: true,
  });
  const { created } = await handler.sync();

  await upgrade(world);
  expect(await handler.sync()).toMatchObject({ created: [], updated: [], deleted: [], unchanged: created });
  await timer.schedule({ name: "Bob" }, { run_at: "30s" });
  await timer.schedule({ name: "Eve" }, { run_at: "20s", key: "withdrawn" });
  expect(await timer.cancel("withdrawn")).toMatchObject({ status: "cancelled" });
  await world.advance(120_000);
  expect(site.requests.filter(({ json }) => json.data.workflow_id === "timer")).toHaveLength(1);
  const { callback_url } = site.requests.find(({ json }) => json.data.workflow_id === "deferred").json.data;
  await release2.callBack(callback_url, { status: "success", result: "late" });
  const { executions } = await clientOf(release2, world).listExecutions();
  const sent = executions.filter(({ attempts }) => attempts.length > 0);
  expect(Object.fromEntries(sent.map((each) => [each.workflow_id, each.result ?? each.error]))).toEqual({
    greet: "Hello, Ada",
    flaky: 2,
    hopeless: expect.stringContaining("never"),
    deferred: "late",
    patient: "at last",
    timer: "Time is up, Bob",
  });
});

test("release 2's client walks the lists and recognises the errors", async () => {
  const world = await createWorld();
  const client = clientOf(release2, world);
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

test("release 2's command line works", async () => {
  const world = await createWorld();
  const tickless = commandLineOf(release2, world);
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
  expect(await tickless("export")).toContain("0 9 * * *");
  await tickless("cancel", "daily");
  expect(await tickless("get", "daily")).toContain("cancelled");
});
