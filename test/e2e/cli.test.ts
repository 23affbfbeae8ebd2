import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startLocalStack } from "../../stack/worker-runtime.js";
import { folderWith } from "../cli/support.js";
import { createConsumer, until } from "./support.js";

const MAIN = resolve("dist/cli/main.js");

function tickless(cwd, ...args) {
  return new Promise((done) => {
    execFile(process.execPath, [MAIN, ...args], { cwd, env: { PATH: process.env.PATH } }, (error, out, err) =>
      done({ code: error?.code ?? 0, out, err }),
    );
  });
}

test("the built command line finds the local stack, passes doctor, fires, syncs and exports", async () => {
  const cwd = folderWith({
    ".dev.vars": `TICKLESS_WEBHOOK_SECRET="whsec_${"A".repeat(32)}"\n`,
    "app.ts": `
      import { defineWorkflow, serve } from ${JSON.stringify(resolve("dist/sdk/serve.js"))};
      setInterval((): void => {}, 1000);
      const report = defineWorkflow({ id: "report", schedule: { cron: "0 3 1 1 *" }, run() {} });
      export default serve({ url: "http://127.0.0.1:3000", workflows: [report] });`,
  });
  const stack = await startLocalStack({ env: { TICKLESS_DATA_DIR: join(cwd, ".tickless") } });
  onTestFinished(stack.close);
  const consumer = await createConsumer(stack, "job");
  onTestFinished(consumer.close);
  await stack.tick();
  const ok = (words) => ({ code: 0, out: expect.stringContaining(words), err: expect.stringContaining(stack.url) });

  // Redis has under a second to answer, which a busy machine can miss.
  await until(async () => expect(await tickless(cwd, "doctor")).toEqual(ok("The whole loop works.")));
  expect(await tickless(cwd, "create", "--workflow-id", "job", "--run-at", "1s")).toEqual(ok("Schedule 1 is"));
  await until(() => expect(consumer.verified()).toHaveLength(1));
  expect(await tickless(cwd, "sync", "app.ts", "--env-file", ".dev.vars")).toEqual(ok("Synced: 1 created"));
  expect(await tickless(cwd, "export", "backup.json")).toEqual(ok("2 workflows, 1 app"));
  expect(JSON.parse(readFileSync(join(cwd, "backup.json"), "utf8")).schedules.at(-1).key).toBe("wf_report");
  expect((await tickless(cwd, "get", "nothing")).code).toBe(4);
});
