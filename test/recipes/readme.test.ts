/** The README's lead example, run as it is printed. */
import { readFileSync } from "node:fs";
import { transformSync } from "esbuild";
import { expect, it, onTestFinished, vi } from "vitest";
import * as sdk from "../../src/sdk/serve.js";
import { createTestScheduler } from "../../src/testing/index.js";

/** Answers what the example exports, and the handler that it serves. */
function runExample() {
  const [, source] = /^```ts\n(.*?)^```/ms.exec(readFileSync("README.md", "utf8"));
  const serve = vi.fn(sdk.serve);
  const module = { exports: {} };
  const require = (name) => ({ "tickless-sdk/serve": { ...sdk, serve } })[name];
  const { code } = transformSync(source, { loader: "ts", format: "cjs" });
  new Function("module", "require", "console", code)(module, require, { log() {} });
  return { ...module.exports, handler: serve.mock.results[0].value };
}

async function start(now: string) {
  const example = runExample();
  const t = await createTestScheduler({ now, apps: [example.handler] });
  onTestFinished(t.close);
  const sent = (id: string) => t.deliveries.filter(({ workflow_id }) => workflow_id === id);
  return { ...example, t, sent };
}

it("a second call with the same key starts the 13 days again, and the reminder is sent once", async () => {
  const { t, startTrial, sent, GET, POST, handler } = await start("2031-03-01T00:00:00Z");
  expect([GET, POST]).toEqual([handler.GET, handler.POST]);
  await startTrial("ada");
  await startTrial("bob");
  await t.advance("2d");
  await startTrial("ada");
  await t.advance("20d");
  expect(sent("remind")).toMatchObject([
    { params: { user: "bob" }, scheduled_for: "2031-03-14T00:00:00.000Z" },
    { params: { user: "ada" }, scheduled_for: "2031-03-16T00:00:00.000Z" },
  ]);
});
