/** The manual's path for a newcomer, followed in an empty folder as it is printed. */
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { freePort } from "../../scripts/servers.js";
import { runDev, until } from "../e2e/support.js";
import { emptyFolder, run, TERMINAL_ENV, writeFiles } from "./run.js";

const { scratch, clone } = inject("folders");
const folder = join(scratch, "first-timer", "shop");
// The guide's port may be taken on this machine.
const port = String(await freePort());

function readGuide(page) {
  const text = readFileSync(`docs/${page}.md`, "utf8").replaceAll("3000", port);
  const files = Array.from(text.matchAll(/^```ts title=(\S+)\n(.*?)^```/gms), ([, name, code]) => [name, code]);
  const commands = Array.from(text.matchAll(/^```sh\n(.*?)^```/gms), ([, block]) => block);
  return { files: Object.fromEntries(files), commands };
}

const guide = readGuide("first-timer");
const [install, startTickless, startApp, signUp] = guide.commands;

function inTerminal(command) {
  const terminal = runDev(TERMINAL_ENV, { cwd: folder, command: ["sh", "-ec", command] });
  onTestFinished(() => terminal.signalGroup("SIGKILL"));
  return terminal;
}

beforeAll(async () => {
  const desk = emptyFolder(scratch, "first-timer");
  symlinkSync(clone, join(desk, "tickless"));
  await run(desk, "sh", "-ec", install);
  writeFiles(folder, guide.files);
});

test("the app sets a timer, and its workflow runs", async () => {
  const tickless = inTerminal(startTickless);
  await until(() => expect(tickless.output).toContain("to .env.local"));
  const app = inTerminal(startApp);
  await until(() => fetch(`http://localhost:${port}`));
  expect(await run(folder, "sh", "-ec", signUp)).toContain("trial:ada");
  await until(() => expect(app.output).toContain("Reminding ada"));
});

test("the app's test passes", async () => {
  const { files, commands } = readGuide("testing");
  writeFiles(folder, files);
  expect(await run(folder, "sh", "-ec", commands[0])).toMatch(/pass 1\n.*fail 0\n/);
});
