import { afterAll, describe, inject, test } from "vitest";
import { deliveryTests } from "../e2e/delivery-suite.js";
import { closeDatabases } from "../support/databases.js";
import { nextSteps } from "./new-project.js";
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
