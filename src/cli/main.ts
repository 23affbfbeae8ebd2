#!/usr/bin/env node
import { createInterface } from "node:readline";
import { systemClock } from "../engine/clock.js";
import { patientFetch } from "./patient-fetch.js";
import { runProgram } from "./program.js";

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit(0);
});

async function ask(question: string): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, output: process.stderr, prompt: question });
  reader.prompt();
  const { value } = await reader[Symbol.asyncIterator]().next();
  reader.close();
  return value;
}

const { env, stdout, stderr } = process;
const terminal = { env, cwd: process.cwd(), stdout, stderr, fetch, patientFetch, ask, clock: systemClock };
const exitCode = await runProgram(process.argv.slice(2), terminal);
// The module that `sync` imported may hold connections open for ever.
stderr.write("", () => stdout.write("", () => process.exit(exitCode)));
