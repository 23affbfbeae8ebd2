// Release 2 does not know batches, and sends each execution of a batched workflow by itself.
import { expect, test } from "vitest";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { SECRET } from "../sdk/support.js";
import { release2, rollBack, upgrade, worldOf } from "./releases.js";

test("runBatch gets what release 2 sends after a rollback, and batches return with the next upgrade", async () => {
  const world = await worldOf(release2);
  await upgrade(world);
  const calls = [];
  const digest = defineWorkflow({
    id: "digest",
    batch: { size: 100 },
    runBatch({ items }) {
      calls.push(items.map(({ attempt }) => attempt));
      if (calls.length === 1) throw new Error("provider down");
      for (const item of items) item.succeed(item.input);
    },
  });
  const site = world.consumer(({ url, method, headers, text }) =>
    app(new Request(url, { method, headers, body: text })),
  );
  const { TICKLESS_URL: ticklessUrl, TICKLESS_API_KEY: apiKey } = world.env;
  const settings = { url: site.url, secret: SECRET, ticklessUrl, apiKey, autoSync: false };
  const app = serve({ workflows: [digest], ...settings, onError() {} });
  await world.run(app.sync());
  for (const user of ["ada", "bob"]) {
    await world.api("POST", "/schedules", {
      workflow_id: "digest",
      cron: "5 * * * * *",
      timezone: "UTC",
      params: user,
    });
  }
  await world.advance(6000);

  rollBack(world);
  await expect(world.run(app.sync())).rejects.toThrow("batch: unknown field");
  await world.advance(60_000);
  await upgrade(world);
  await world.advance(60_000);
  expect(calls).toEqual([[1, 1], [2], [2], [1], [1], [1, 1]]);
  const { executions } = (await world.api("GET", "/executions?status=success")).body;
  expect(executions.map(({ result }) => result).sort()).toEqual(["ada", "ada", "ada", "bob", "bob", "bob"]);
});
