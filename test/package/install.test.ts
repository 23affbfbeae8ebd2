import { exec } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, inject, onTestFinished, test } from "vitest";
import { runDev, until } from "../e2e/support.js";
import { emptyFolder, run, sdkTarball, TERMINAL_ENV, writeFiles } from "./run.js";

const { scratch, source, clone, project } = inject("folders");

/** Starts the local stack by this command, pastes the curl that it prints, and waits for the webhook. */
async function fireOne(cwd, ...command) {
  // Not in the folder itself, which another test may be building from.
  const env = { ...TERMINAL_ENV, TICKLESS_DATA_DIR: mkdtempSync(join(scratch, "data-")) };
  const dev = runDev(env, { cwd, command });
  onTestFinished(() => dev.signalGroup("SIGKILL"));
  await dev.ready();
  const [curl] = /curl .*?\n\n/s.exec(dev.output);
  await promisify(exec)(curl, { env: { PATH: process.env.PATH } });
  await until(() => expect(dev.output).toContain("Webhook received, signature verified"));
  dev.signalGroup("SIGINT");
  await until(() => expect(dev.processes()).toEqual([]));
}

test("the README's quick start fires a schedule", async () => {
  const [, block] = /```sh\n(.*?)\n```/s.exec(readFileSync("README.md", "utf8"));
  const [install, start, ...others] = block.split("\n").filter((line) => !/^(git clone|cd) /.test(line));
  // The setup has made the clone and run this in it.
  expect([install, ...others]).toEqual(["npm install"]);
  await fireOne(clone, ...start.split(" "));
});

test("installed from npm pack, tickless dev fires a schedule", async () => {
  await fireOne(project, "npx", "--no", "tickless", "dev");
});

test("installed from a git URL, tickless dev fires a schedule", async () => {
  const folder = emptyFolder(scratch, "from-git");
  writeFiles(folder, { "package.json": "{}" });
  await run(folder, "npm", "install", `git+${pathToFileURL(source)}`);
  await fireOne(folder, "npx", "--no", "tickless", "dev");
});

test("installed alone, the package takes under 80 MB", async () => {
  const folder = emptyFolder(scratch, "alone");
  writeFiles(folder, { "package.json": "{}" });
  await run(
    folder,
    "npm",
    "install",
    join(
      project,
      readdirSync(project).find((name) => name.endsWith(".tgz")),
    ),
  );
  expect(Number.parseInt(await run(folder, "du", "-sk", "node_modules"), 10) * 1024).toBeLessThan(80_000_000);
});

test("the tarball holds the build, the manual and its examples, and every export loads", async () => {
  const installed = join(project, "node_modules/tickless");
  const names = readdirSync(installed).filter((name) => name !== "node_modules");
  expect(names.toSorted()).toEqual([
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "dist",
    "docs",
    "examples",
    "package.json",
  ]);

  const { ".": _, "./package.json": __, ...others } = JSON.parse(readFileSync("package.json", "utf8")).exports;
  for (const { types } of Object.values(others)) expect(existsSync(join(installed, types)), types).toBe(true);
  // It needs its optional peer, so the manual's samples load it instead.
  delete others["./mastra"];
  const exported = async (...flags) => {
    const script = `for (const path of ${JSON.stringify(Object.keys(others))}) await import("tickless" + path.slice(1));
      console.log(Object.keys(await import("tickless")).join());`;
    return (await run(project, process.execPath, ...flags, "--input-type=module", "--eval", script)).trim();
  };
  const entries = "TicklessClock,TicklessSender,createTickless";
  expect([await exported(), await exported("--conditions=workerd")]).toEqual([entries, entries]);
});

test("tickless-sdk installs alone and under 2 MB, and its types hold without any other package", async () => {
  const folder = emptyFolder(scratch, "light");
  const compilerOptions = { module: "nodenext", strict: true, types: [], lib: ["es2023", "dom"] };
  writeFiles(folder, {
    "package.json": "{}",
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    "use.mts": `
      import { createScheduleTool } from "tickless-sdk/agent";
      import { createClient, TicklessApiError } from "tickless-sdk/client";
      import * as serve from "tickless-sdk/serve";

      const options = { url: "https://cron.example.com", apiKey: "key", fetch: () => Response.json({ id: 7 }) };
      // @ts-expect-error
      const { id }: { id: number } = await createClient(options).createSchedule({ overlap: "never" });
      console.log(id, createScheduleTool(options).name, serve.TicklessApiError === TicklessApiError);`,
  });
  await run(folder, "npm", "install", sdkTarball(scratch));
  expect(readdirSync(join(folder, "node_modules")).filter((name) => !name.startsWith("."))).toEqual(["tickless-sdk"]);
  expect(Number.parseInt(await run(folder, "du", "-sk", "node_modules"), 10) * 1024).toBeLessThan(2_000_000);
  await run(folder, join(clone, "node_modules/.bin/tsc"));
  expect(await run(folder, process.execPath, "use.mjs")).toMatch(/7.* schedule .*true/);
});

test.each([
  ["nodenext", "nodenext"],
  ["preserve", "bundler"],
])("with module %s, the types hold in a fresh project and show no internals", async (module, moduleResolution) => {
  const folder = emptyFolder(project, "types");
  const compilerOptions = { module, moduleResolution, strict: true, noEmit: true, types: [], lib: ["es2022", "dom"] };
  writeFiles(folder, {
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    "use.mts": `
      import { createTickless, type LogEntry, type Tickless, type TicklessOptions } from "tickless";
      import worker from "tickless/cloudflare";
      import vercel from "tickless/vercel";

      interface Bindings { TICKLESS_URL: string }
      declare const env: Bindings;
      const options: TicklessOptions = { env, log: (entry: LogEntry) => entry.event };
      const { fetch, tick }: Tickless = createTickless(options);
      const request = new Request("https://cron.example.com");
      const answers: Response[] = [await fetch(request), await vercel.fetch(request), await worker.fetch(request, env, {})];
      await Promise.all([tick(), worker.scheduled({}, env)]);
      // @ts-expect-error
      createTickless({ clock: {} });
      // @ts-expect-error
      await fetch("/health");
      // @ts-expect-error
      await import("tickless/dist/scheduler.js");`,
  });
  const files = await run(folder, join(clone, "node_modules/.bin/tsc"), "--listFiles");
  const loaded = files.split("\n").flatMap((file) => file.split(`${project}/node_modules/`).slice(1));
  expect(loaded.filter((file) => !/^tickless\/dist\/(index|hosts\/[\w-]+)\.d\.ts$/.test(file))).toEqual([]);
  expect(loaded).toContain("tickless/dist/hosts/types.d.ts");
});
