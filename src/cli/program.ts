import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { TicklessError } from "../contract/errors.js";
import { TicklessApiError } from "../sdk/api-error.js";
import { defineCommands } from "./commands/index.js";
import { type Action, CommandError, EXIT, type ExitCode, type Terminal } from "./context.js";
import { devCommand } from "./dev/index.js";
import { initCommand } from "./init/index.js";
import { Output, printable } from "./output.js";

const { description, version } = createRequire(import.meta.url)("../../package.json");

const HELP = `
Commands that call a deployment take its address and key from --url and --api-key, --env-file, TICKLESS_URL and
TICKLESS_API_KEY, or else from the \`tickless dev\` that runs in this folder.

Exit codes: 0 done, 1 refused or failed, 2 wrong input or setting, 3 unreachable, 4 not found.`;

export async function runProgram(args: string[], terminal: Terminal): Promise<ExitCode> {
  const lines = (text: string): string => text.split("\n").map(printable).join("\n");
  const program = new Command("tickless")
    .description(description)
    .version(version)
    .addHelpText("after", HELP)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(lines(text)),
    });
  for (const command of [devCommand(), initCommand()]) program.addCommand(command.copyInheritedSettings(program));

  let exitCode: ExitCode = EXIT.ok;
  defineCommands(program, async (command, action) => {
    exitCode = await runAction(command, action, terminal);
  });
  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return EXIT.ok;
    return error.code === "commander.error" ? EXIT.failed : EXIT.badInput;
  }
}

async function runAction(command: Command, action: Action, terminal: Terminal): Promise<ExitCode> {
  const { json = false, envFile, url, apiKey, ...options } = command.opts();
  const { stdout, stderr, ...surroundings } = terminal;
  const { env, cwd } = surroundings;
  const output = new Output({ stdout, stderr }, json);
  try {
    if (command.args.some((argument) => !argument.trim())) {
      throw new CommandError(`An argument is empty. Usage: ${command.createHelp().commandUsage(command)}`);
    }
    // Changed in place, because the module that `sync` imports reads the process's own variables.
    if (envFile !== undefined) Object.assign(env, await (await import("./env-file.js")).readEnvFile(cwd, envFile));
    if (url !== undefined) env.TICKLESS_URL = url;
    if (apiKey !== undefined) env.TICKLESS_API_KEY = apiKey;
    return (await action({ ...surroundings, output, envFile }, options, command.args)) ?? EXIT.ok;
  } catch (error) {
    const { exitCode, ...failure } = explain(error, command);
    output.note(...`error: ${failure.detail}`.split("\n"));
    output.result({ error: failure }, []);
    return exitCode;
  }
}

function explain(error: unknown, command: Command): { code: string; detail: string; exitCode: ExitCode } {
  if (error instanceof CommandError) return { code: error.code, detail: error.message, exitCode: error.exitCode };
  if (!(error instanceof TicklessApiError || error instanceof TicklessError)) {
    return { code: "internal_error", detail: (error as Error)?.stack ?? String(error), exitCode: EXIT.failed };
  }
  const { code, field, message, status } = error;
  const flag = command.options.find((option) => option.name() === field?.replaceAll("_", "-"))?.long;
  const detail = (flag && field !== "url" ? message.replace(`${field}:`, `${flag}:`) : message).replace(
    "GET /schedules.",
    "`tickless list`.",
  );
  if (error instanceof TicklessError && code === "misconfigured") return { code, detail, exitCode: EXIT.badInput };
  return { code, detail, exitCode: exitCodeFor(code, status) };
}

function exitCodeFor(code: string, status: number): ExitCode {
  if (code === "not_found") return EXIT.notFound;
  if (["network_error", "timeout", "unexpected_response", "database_unavailable", "busy"].includes(code)) {
    return EXIT.unavailable;
  }
  return status === 400 || status === 413 ? EXIT.badInput : EXIT.failed;
}
