#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { devCommand } from "./dev.js";

const { description, version } = createRequire(import.meta.url)("../../package.json");

const program = new Command("tickless").description(description).version(version);
program.addCommand(devCommand());

await program.parseAsync();
