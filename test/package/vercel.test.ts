import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { VERCEL_MAX_DURATION_SECS } from "../../src/cli/init/templates.js";
import { deliveryTests } from "../e2e/delivery-suite.js";
import { closeDatabases } from "../support/databases.js";
import { nextSteps } from "./new-project.js";
import { emptyFolder, run, writeFiles } from "./run.js";
import { deploy, onNode } from "./runtimes.js";

const folders = inject("folders");
const tools = join(folders.scratch, "vercel-cli");

// Not a dev dependency: it weighs 360 MB, and an install from a git URL fetches those too.
beforeAll(async () => {
  const manifest = { dependencies: { vercel: "64.0.2" }, overrides: { sandbox: "4.5.0" } };
  writeFiles(tools, { "package.json": JSON.stringify(manifest) });
  await run(tools, "npm", "install", "--ignore-scripts");
});
afterAll(closeDatabases);

/** Builds with no account, and runs the function from a folder that holds only the files that Vercel traced. */
async function buildFunction(folder, { installCommand = "" } = {}) {
  const settings = { installCommand, nodeVersion: "22.x" };
  writeFiles(folder, {
    ".vercel/project.json": JSON.stringify({ projectId: "prj_test", orgId: "team_test", settings }),
  });
  const globalConfig = emptyFolder(tools, "config");
  await run(folder, join(tools, "node_modules/.bin/vercel"), "build", "--prod", "--standalone", "-Q", globalConfig);
  const readOutput = (name) => JSON.parse(readFileSync(join(folder, ".vercel/output", name), "utf8"));

  const { crons, routes } = readOutput("config.json");
  expect(crons).toEqual([{ path: "/engine/tick", schedule: "* * * * *" }]);
  for (const path of [crons[0].path, "/api/schedules"]) {
    expect(routes.find(({ src, status }) => src && !status && new RegExp(src).test(path)).dest).toBe("/");
  }
  const { handler, maxDuration, runtime } = readOutput("functions/index.func/.vc-config.json");
  expect({ maxDuration, runtime }).toEqual({
    maxDuration: VERCEL_MAX_DURATION_SECS,
    runtime: expect.stringMatching(/^nodejs/),
  });

  const isolated = emptyFolder(folders.scratch, "function");
  cpSync(join(folder, ".vercel/output/functions/index.func"), isolated, { recursive: true });
  return onNode(join(isolated, handler), crons[0].path);
}

describe("the repository, built by Vercel", () => {
  deliveryTests(async () => deploy(await buildFunction(folders.clone)), { timing: true });
});

describe("a project from the guide, installed and built by Vercel", () => {
  let project: ReturnType<typeof nextSteps>;
  deliveryTests(async () => {
    project = nextSteps(folders.guides.vercel);
    // Vercel gets the project's own files and nothing around them.
    const upload = emptyFolder(folders.scratch, "vercel/upload");
    for (const file of readdirSync(project.folder, { withFileTypes: true })) {
      if (file.isFile() && !file.name.startsWith(".")) cpSync(join(project.folder, file.name), join(upload, file.name));
    }
    return deploy(await buildFunction(upload, { installCommand: null }), project);
  });

  test("passes the doctor, as init's last step runs it", () => project.follow("doctor"));
});
