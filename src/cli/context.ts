import type { OptionValues } from "commander";
import type { Clock } from "../engine/clock.js";
import type { Output, Stream } from "./output.js";

/** All that a command takes from its process, so that tests can supply their own. */
export interface Terminal {
  env: Record<string, string | undefined>;
  cwd: string;
  stdout: Stream;
  stderr: Stream;
  fetch: typeof fetch;
  /** For a request that may take hours to answer. */
  patientFetch?: typeof fetch;
  clock: Clock;
  /** Reads one line of input. It is undefined if the input has ended. */
  ask?(question: string): Promise<string | undefined>;
}

/** One run of a command. `env` already holds the env file, `--url` and `--api-key`. */
export interface Context extends Omit<Terminal, "stdout" | "stderr"> {
  output: Output;
  /** The file that `--env-file` named. */
  envFile?: string;
}

export const EXIT = { ok: 0, failed: 1, badInput: 2, unavailable: 3, notFound: 4 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export type Action = (context: Context, options: OptionValues, args: string[]) => Promise<ExitCode | undefined>;

/** A failure whose message is all that the user needs. */
export class CommandError extends Error {
  override readonly name = "CommandError";

  constructor(
    message: string,
    readonly code: string = "invalid_input",
    readonly exitCode: ExitCode = EXIT.badInput,
  ) {
    super(message);
  }
}

/** Read as the deployment reads its own: trimmed, without pasted quotes, and absent if blank. */
export function variable({ env }: Pick<Context, "env">, name: string): string | undefined {
  return env[name]?.trim().replace(/^(["'])(.*)\1$/, "$2") || undefined;
}

export function requireVariable(context: Context, name: string, what: string): string {
  const value = variable(context, name);
  if (value) return value;
  throw new CommandError(`${name} is not set. It is ${what}. Set it, or give --env-file.`, "misconfigured");
}
