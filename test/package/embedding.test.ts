import { readFileSync } from "node:fs";
import { join } from "node:path";
import { transform } from "esbuild";
import { afterAll, describe, inject } from "vitest";
import { projectFiles } from "../../src/cli/init/templates.js";
import { deliveryTests } from "../e2e/delivery-suite.js";
import { closeDatabases } from "../support/databases.js";
import { emptyFolder, writeFiles } from "./run.js";
import { buildWorker, deploy, onNode } from "./runtimes.js";

const folders = inject("folders");
afterAll(closeDatabases);

/** A folder whose entry is the first sample under this heading of the manual. */
async function appFromManual(heading, entry) {
  const section = readFileSync("docs/embedding.md", "utf8").split(`## ${heading}\n`)[1];
  const { code } = await transform(/```ts\n(.*?)```/s.exec(section)[1], { loader: "ts" });
  const folder = emptyFolder(folders.project, "app");
  writeFiles(folder, { ...projectFiles("cloudflare", "paid"), [entry]: code });
  return folder;
}

describe("mounted in a Hono app on Workers", () => {
  deliveryTests(async () => {
    const folder = await appFromManual("On Cloudflare Workers", "worker.mjs");
    return deploy(await buildWorker(folder, folders), { path: "/cron" });
  });
});

describe("mounted in a Hono app on Node", () => {
  deliveryTests(async () => {
    const folder = await appFromManual("On Vercel or Node", "app.mjs");
    return deploy(onNode(join(folder, "app.mjs"), "/cron/engine/tick"), { path: "/cron" });
  });
});
