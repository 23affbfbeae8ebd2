import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { createJiti } from "jiti";
import type { SyncResult } from "../../contract/apps.js";
import { findConnection } from "../connection.js";
import { type Action, CommandError, EXIT } from "../context.js";
import { adviceOnEnvFiles } from "../env-file.js";
import { table } from "../output.js";

type Report = SyncResult & { skipped?: string };

interface Handler {
  sync(options: { dryRun?: boolean; force?: boolean; url?: string }): Promise<Report>;
}

const OUTCOMES = ["created", "updated", "deleted", "unchanged"] as const;

/** Modules that a framework or a runtime supplies, and that Node lacks or cannot load. A sync runs no workflow. */
const HOST_MODULES = {
  "server-only": {},
  "cloudflare:workers": {
    env: process.env,
    DurableObject: Object,
    WorkerEntrypoint: Object,
    WorkflowEntrypoint: Object,
  },
};

export const runSync: Action = async (context, { dryRun, force, appUrl }, [file = ""]) => {
  const path = resolve(context.cwd, file);
  if (!existsSync(path)) throw new CommandError(`There is no file ${file}. Name the module that exports your handler.`);
  // The handler reads these itself, and may also have been given them in code.
  const connection = await findConnection(context);
  if (connection) context.env.TICKLESS_URL = connection.url;
  if (connection?.apiKey) context.env.TICKLESS_API_KEY = connection.apiKey;

  context.output.note(...(context.envFile ? [] : await adviceOnEnvFiles(context.cwd)));
  const handler = await loadHandler(path, file);
  const report = await handler.sync({ dryRun, force, url: appUrl }).catch((error) => {
    throw explain(error);
  });
  const rows = OUTCOMES.flatMap((outcome) => report[outcome].map((key) => [outcome, key]));
  const totals = OUTCOMES.map((outcome) => `${report[outcome].length} ${outcome}`).join(", ");
  const summary = dryRun ? `Dry run, nothing changed: ${totals}.` : `Synced: ${totals}.`;
  context.output.result(report, report.skipped ? [report.skipped] : [...table(rows), summary]);
};

async function loadHandler(path: string, file: string): Promise<Handler> {
  let exported: Record<string, unknown>;
  try {
    const options = { tsconfigPaths: true, jsx: true, interopDefault: false, virtualModules: HOST_MODULES };
    exported = await createJiti(path, options).import(path);
  } catch (error) {
    throw new CommandError(`Cannot load ${file}: ${(error as Error)?.message ?? error}`, "load_failed", EXIT.failed);
  }
  // A route file exports one handler under several names.
  const [handler, ...others] = new Set([exported, ...Object.values(exported)].filter(isHandler));
  if (handler && others.length === 0) return handler;
  throw new CommandError(
    handler
      ? `${file} exports several handlers. Give each app a module of its own, and sync them one by one.`
      : `${file} exports no handler. Export what serve or ticklessScheduler returned, under any name.`,
  );
}

function isHandler(value: unknown): value is Handler {
  return typeof (value as Partial<Handler> | null | undefined)?.sync === "function";
}

/** The module may have loaded another copy of the SDK, whose errors are of other classes. */
function explain({ message, code = "sync_failed", status }: Error & { code?: string; status?: number }): CommandError {
  const exitCode = status === 0 || status === 503 ? EXIT.unavailable : status === 400 ? EXIT.badInput : EXIT.failed;
  return new CommandError(message.replace("force=true", "--force"), code, exitCode);
}
