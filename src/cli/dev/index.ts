import { Command } from "commander";
import type { LocalStack, StackOptions } from "../../local/stack.js";
import { StartupError } from "../../local/startup-error.js";
import { createClient } from "../../sdk/client.js";
import { stopRequested, stopWithNpm } from "../signals.js";
import { followApp, readAppUrl } from "./app.js";
import { describeArrival, describeLogEntry, describeStack, line } from "./output.js";

const DEFAULT_PORT = "8787";
const DEFAULT_DATA_DIR = ".tickless";

type Flags = { app?: string; verbose?: boolean };

/** A way to run Tickless locally. */
export interface DevRuntime {
  description: string;
  /** The variables that it heeds, besides PORT and TICKLESS_DATA_DIR, with their meanings. */
  uses: Record<string, string>;
  /** The variables that it says it ignores, when they are set. */
  ignores: string[];
  start(options: StackOptions): Promise<LocalStack>;
}

export const ON_THE_TIMER: DevRuntime = {
  description: "run Tickless on this machine, with a Postgres of its own",
  uses: { LOCAL_POSTGRES_URL: "a PostgreSQL server to use in place of the embedded one" },
  ignores: ["DATABASE_URL", "UPSTASH_REDIS_REST_URL", "QSTASH_URL"],
  // Loaded here so that other commands do not pay for the scheduler and the database.
  start: async (options) => (await import("../../local/timer-runtime.js")).startTimerStack(options),
};

export function devCommand(runtime: DevRuntime = ON_THE_TIMER): Command {
  return new Command("dev")
    .description(runtime.description)
    .option(
      "--app <url>",
      "your app, such as http://localhost:3000: gives it its variables, and keeps it synced",
      readAppUrl,
    )
    .option("--verbose", "show every line of the log, not only failures")
    .addHelpText("after", describeVariables(runtime))
    .action((flags: Flags, command: Command) => runDev(runtime, flags, command));
}

function describeVariables({ uses, ignores }: DevRuntime): string {
  const variables = {
    PORT: `where it listens, on 127.0.0.1 (${DEFAULT_PORT}; 0 takes any free port)`,
    TICKLESS_DATA_DIR: `where data and generated secrets last (${DEFAULT_DATA_DIR})`,
    ...uses,
  };
  const rows = Object.entries(variables).map(([name, meaning]) => `  ${name.padEnd(20)}${meaning}`);
  const note = `Settings are passed on. These are ignored, since they may be production's: ${ignores.join(", ")}.`;
  return ["", "Variables:", ...rows, "", note].join("\n");
}

async function runDev(runtime: DevRuntime, { app, verbose = false }: Flags, command: Command): Promise<void> {
  const env = {
    ...process.env,
    PORT: process.env.PORT?.trim() || DEFAULT_PORT,
    TICKLESS_DATA_DIR: process.env.TICKLESS_DATA_DIR?.trim() || DEFAULT_DATA_DIR,
  };
  stopWithNpm();
  console.log("Starting Tickless. The first start creates the database, which takes some seconds.");
  const stack = await runtime
    .start({
      env,
      onDemoArrival: (arrival) => console.log(describeArrival(arrival)),
      onLog(entry): void {
        if (verbose || entry.level !== "info") console.log(describeLogEntry(entry));
      },
    })
    .catch((error) => {
      if (error instanceof StartupError) command.error(error.message);
      throw error;
    });

  const stop = stopRequested();
  console.log(describeStack(stack, env, Object.keys(runtime.uses), runtime.ignores));
  const following = new AbortController();
  if (app) {
    const { giveVariables } = await import("./app-variables.js");
    const lines = await giveVariables(process.cwd(), stack, app).catch((error) => [
      `The app was not given its variables. ${error.message}`,
    ]);
    for (const text of lines) console.log(line(text));
    void followApp(app, createClient(stack), (text) => console.log(line(text)), following.signal);
  }
  const crashed = await Promise.race([stop.then(() => false), ...(stack.ended ? [stack.ended.then(() => true)] : [])]);
  following.abort();
  await stack.close();
  if (crashed) command.error("The Worker's runtime stopped unexpectedly. Your data is kept: start Tickless again.");
  process.exit(0);
}
