import { afterAll, describe, inject, test } from "vitest";
import { deliveryTests } from "../e2e/delivery-suite.js";
import { closeDatabases } from "../support/databases.js";
import { initProject } from "./new-project.js";
import { buildWorker, deploy } from "./runtimes.js";

const folders = inject("folders");
afterAll(closeDatabases);

describe("the repository, built by wrangler", () => {
  deliveryTests(async () => deploy(await buildWorker(folders.clone, folders)));
});

describe("a project from init cloudflare, built by wrangler", () => {
  let project: Awaited<ReturnType<typeof initProject>>;
  deliveryTests(async () => {
    project = await initProject(folders, "cloudflare");
    return deploy(await buildWorker(project.folder, folders), project);
  });

  test("passes the doctor, as init's last step runs it", () => project.follow("doctor"));
});
