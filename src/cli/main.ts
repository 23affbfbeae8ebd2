#!/usr/bin/env node
import { systemClock } from "../engine/clock.js";
import { patientFetch } from "./patient-fetch.js";
import { runProgram } from "./program.js";

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit(0);
});

const { env, stdout, stderr } = process;
const terminal = { env, cwd: process.cwd(), stdout, stderr, fetch, patientFetch, clock: systemClock };
const exitCode = await runProgram(process.argv.slice(2), terminal);
// The module that `sync` imported may hold connections open for ever.
stderr.write("", () => stdout.write("", () => process.exit(exitCode)));
