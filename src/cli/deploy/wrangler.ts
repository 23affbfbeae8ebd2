// Runs the project's own wrangler. It keeps the terminal, so that it can sign the user in and ask for an account.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { CommandError, type Context, EXIT } from "../context.js";

/** The latest wrangler needs Node 22. */
const WRANGLER = "wrangler@4.86";
const STANDARD_ERROR = 2;

interface RunOptions {
  /** The stream to return in place of showing it. */
  read?: "stdout" | "stderr";
  env?: Record<string, string>;
  shell?: boolean;
}

export async function installWrangler(context: Context): Promise<void> {
  if (findWrangler(context.cwd)) return;
  context.output.note(`Installing ${WRANGLER}`);
  // On Windows npm is a batch file, which only a shell can start.
  const { ok } = await run(context, "npm", ["install", "--save-dev", WRANGLER], {
    shell: process.platform === "win32",
  });
  if (!ok || !findWrangler(context.cwd)) throw failure(`npm install --save-dev ${WRANGLER}`);
}

export async function hasWorker(context: Context, name: string): Promise<boolean> {
  const { ok, text } = await wrangler(context, ["secret", "list", "--name", name], { read: "stderr" });
  if (ok || /Worker "[^"]*" not found/.test(text)) return ok;
  throw failure("wrangler secret list", text);
}

/** Returns the id of the new configuration. Its cache is off, because a cached read would hide due executions. */
export async function createHyperdrive(context: Context, name: string, databaseUrl: string): Promise<string> {
  const args = ["hyperdrive", "create", name, `--connection-string=${databaseUrl}`, "--caching-disabled"];
  const { ok, text } = await wrangler(context, args, { read: "stdout" });
  const id = /Created new Hyperdrive .*config: (\w+)/.exec(text)?.[1];
  if (ok && id) return id;
  throw failure("wrangler hyperdrive create", text);
}

export async function updateHyperdrive(context: Context, id: string, databaseUrl: string): Promise<void> {
  const args = ["hyperdrive", "update", id, `--connection-string=${databaseUrl}`, "--caching-disabled"];
  if (!(await wrangler(context, args)).ok) throw failure("wrangler hyperdrive update");
}

/** Deploys the folder with these secrets, and returns the Worker's address on workers.dev, if it has one. */
export async function deployWorker(context: Context, secrets: Record<string, string>): Promise<string | undefined> {
  const scratch = await mkdtemp(join(tmpdir(), "tickless-deploy-"));
  const [secretsFile, reportFile] = [join(scratch, "secrets.json"), join(scratch, "report.json")];
  try {
    await writeFile(secretsFile, JSON.stringify(secrets), { mode: 0o600 });
    const env = { WRANGLER_OUTPUT_FILE_PATH: reportFile };
    if (!(await wrangler(context, ["deploy", "--secrets-file", secretsFile], { env })).ok)
      throw failure("wrangler deploy");
    const lines = (await readFile(reportFile, "utf8")).trim().split("\n");
    const reports: { type: string; targets?: string[] }[] = lines.map((line) => JSON.parse(line));
    return reports.find(({ type }) => type === "deploy")?.targets?.find((target) => /^https?:\/\//.test(target));
  } finally {
    await rm(scratch, { recursive: true });
  }
}

export async function buildWorker(context: Context): Promise<void> {
  if (!(await wrangler(context, ["deploy", "--dry-run"])).ok) throw failure("wrangler deploy --dry-run");
}

function findWrangler(folder: string): string | undefined {
  try {
    return join(
      dirname(createRequire(join(folder, "package.json")).resolve("wrangler/package.json")),
      "bin/wrangler.js",
    );
  } catch {
    return undefined;
  }
}

function wrangler(context: Context, args: string[], options?: RunOptions): ReturnType<typeof run> {
  return run(context, process.execPath, [findWrangler(context.cwd) as string, ...args], options);
}

/** The program's output goes to standard error, so that standard output holds only this command's result. */
async function run(
  { cwd, env: shellEnv }: Context,
  command: string,
  args: string[],
  { read, env, shell }: RunOptions = {},
): Promise<{ ok: boolean; text: string }> {
  const to = (stream: string): "pipe" | number => (read === stream ? "pipe" : STANDARD_ERROR);
  const stdio = ["inherit" as const, to("stdout"), to("stderr")];
  const child = spawn(command, args, { cwd, shell, stdio, env: { ...shellEnv, ...env } });
  let text = "";
  (child.stdout ?? child.stderr)?.on("data", (chunk) => {
    text += chunk;
  });
  const [status] = await once(child, "close");
  return { ok: status === 0, text: stripVTControlCharacters(text).trim() };
}

function failure(step: string, output?: string): CommandError {
  const lines = [output, `\`${step}\` failed. Mend what it reports, and run this command again.`];
  return new CommandError(lines.filter(Boolean).join("\n"), "deploy_failed", EXIT.failed);
}
