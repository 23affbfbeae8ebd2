import { afterAll, describe, expect, inject, test } from "vitest";
import { UPSTASH_VARIABLES } from "../../src/settings.js";
import { deliveryTests } from "../e2e/delivery-suite.js";
import { closeDatabases } from "../support/databases.js";
import { nextSteps } from "./new-project.js";
import { emptyFolder, run } from "./run.js";
import { buildWorker, deploy } from "./runtimes.js";

const folders = inject("folders");
afterAll(closeDatabases);

describe("the repository, built by wrangler", () => {
  deliveryTests(async () => deploy(await buildWorker(folders.clone, folders)));
});

describe("a project from the guide, built by wrangler", () => {
  let project: ReturnType<typeof nextSteps>;
  deliveryTests(async () => {
    project = nextSteps(folders.guides.cloudflare);
    return deploy(await buildWorker(project.folder, folders, project.folder), project);
  });

  test("passes the doctor, as init's last step runs it", () => project.follow("doctor"));
});

describe("a project from `tickless deploy`, built by wrangler, with Postgres alone", () => {
  const deployment = deliveryTests(async () => {
    // Inside the guide's project, where the package and wrangler are installed.
    const installed = folders.guides.cloudflare.folder;
    const folder = emptyFolder(installed, "alone");
    const database = "postgresql://me:password@ep-quiet.eu-central-1.aws.neon.tech/db";
    const tickless = `${installed}/node_modules/.bin/tickless`;
    await run(folder, tickless, "deploy", "cloudflare", "--dry-run", "--database-url", database);
    const runtime = await buildWorker(folder, folders, installed);
    const withoutUpstash = Object.fromEntries(UPSTASH_VARIABLES.map((name) => [name, ""]));
    return deploy((env, onOutput) => runtime({ ...env, ...withoutUpstash }, onOutput));
  });

  test("is woken by its alarm", async () => {
    expect(await (await fetch(`${deployment().url}/health`)).json()).toMatchObject({ status: "ok", wakeups: "alarm" });
    expect(deployment().qstashCalls()).toBe(0);
  });
});
