import { Command } from "commander";
import { StartupError } from "../../local/startup-error.js";
import { createClient } from "../../sdk/client.js";
import { followApp, readAppUrl } from "./app.js";
import { describeArrival, describeLogEntry, describeStack, line } from "./output.js";

const DEFAULT_PORT = "8787";
const DEFAULT_DATA_DIR = ".tickless";

const VARIABLES = `
Variables:
  PORT                where it listens, on 127.0.0.1 (${DEFAULT_PORT}; 0 takes any free port)
  TICKLESS_DATA_DIR   where data and generated secrets last (${DEFAULT_DATA_DIR})
  LOCAL_POSTGRES_URL  a PostgreSQL server to use in place of the embedded one
  LOCAL_REDIS_URL     a Redis server to use in place of the embedded one

Settings are passed on. DATABASE_URL and the UPSTASH_REDIS_ variables are ignored, since they may be production's.`;

export function devCommand(): Command {
  return new Command("dev")
    .description("run Tickless on this machine, with stand-ins for Neon, Upstash Redis and QStash")
    .option(
      "--app <url>",
      "your app, such as http://localhost:3000: gives it its variables, and keeps it synced",
      readAppUrl,
    )
    .option("--verbose", "show every line of the Worker's log, not only failures")
    .addHelpText("after", VARIABLES)
    .action(runDev);
}

async function runDev({ app, verbose = false }: { app?: string; verbose?: boolean }, command: Command): Promise<void> {
  const env = {
    ...process.env,
    PORT: process.env.PORT?.trim() || DEFAULT_PORT,
    TICKLESS_DATA_DIR: process.env.TICKLESS_DATA_DIR?.trim() || DEFAULT_DATA_DIR,
  };
  stopWithNpm();
  console.log("Starting Tickless. The first start creates the database, which takes some seconds.");
  // Loaded here so that other commands do not pay for the stand-ins.
  const { startLocalStack } = await import("../../local/stack.js");
  const stack = await startLocalStack({
    env,
    onDemoArrival: (arrival) => console.log(describeArrival(arrival)),
    onLog(entry): void {
      if (verbose || entry.level !== "info") console.log(describeLogEntry(entry));
    },
  }).catch((error) => {
    if (error instanceof StartupError) command.error(error.message);
    throw error;
  });

  const stop = stopRequested();
  console.log(describeStack(stack, env));
  const following = new AbortController();
  if (app) {
    const { giveVariables } = await import("./app-variables.js");
    const lines = await giveVariables(process.cwd(), stack, app).catch((error) => [
      `The app was not given its variables. ${error.message}`,
    ]);
    for (const text of lines) console.log(line(text));
    void followApp(app, createClient(stack), (text) => console.log(line(text)), following.signal);
  }
  const crashed = await Promise.race([stop.then(() => false), stack.ended.then(() => true)]);
  following.abort();
  await stack.close();
  if (crashed) command.error("The Worker's runtime stopped unexpectedly. Your data is kept: start Tickless again.");
  process.exit(0);
}

/** The handlers stay, since one Ctrl-C arrives twice: from the terminal, and forwarded by npm. */
function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
  });
}

/** npm forwards a signal to the shell that runs its script, and some shells die without passing it on. */
function stopWithNpm(): void {
  if (!process.env.npm_lifecycle_event) return;
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && process.kill(process.pid, "SIGTERM"), 250).unref();
}
