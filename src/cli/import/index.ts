import { TicklessError } from "../../contract/errors.js";
import { connect } from "../connection.js";
import { type Action, CommandError, type Context, EXIT } from "../context.js";
import { counted, table } from "../output.js";
import { readText } from "../read-file.js";
import { applyPlan } from "./apply.js";
import { isToml, parseDocument } from "./document.js";
import { planRestore } from "./export-file.js";
import type { Entry, Plan, Source } from "./plan.js";
import { planVercel } from "./vercel.js";
import { planWrangler } from "./wrangler.js";

/** Past this many, only the entries that need attention are listed. --json lists them all. */
const MAX_LISTED = 100;

export const runImport: Action = async (context, { to, env, cronSecret, dryRun = false }, [file = ""]) => {
  const text = await readText(context.cwd, file);
  const source = { document: parseDocument(text, file), file, to, cronSecret, environment: env };
  const plan = await planFor(context, source, isToml(text, file));
  const entries = await applyPlan(context, await connect(context), plan, dryRun);

  const listed = entries.length > MAX_LISTED ? entries.filter(({ note }) => note) : entries;
  const rows = listed.map(({ outcome, kind, name, detail, note }) => [outcome, kind, name, note ?? detail]);
  const [created, existing, refused] = (["created", "exists", "refused"] as const).map(
    (outcome) => entries.filter((entry) => entry.outcome === outcome && entry.kind === "schedule").length,
  ) as [number, number, number];
  const summary = `${counted(created, "schedule")}; ${existing.toLocaleString("en-US")} already there, ${refused} refused.`;
  context.output.result({ dry_run: dryRun, entries, notes: plan.notes }, [
    ...table(rows),
    "",
    dryRun ? `Dry run, nothing changed. It would create ${summary}` : `Created ${summary}`,
    ...plan.notes,
  ]);
  return entries.some(({ outcome }: Entry) => outcome === "refused") ? EXIT.failed : EXIT.ok;
};

/** The content tells the kind of file, so a renamed copy works too. */
async function planFor(context: Context, source: Source, inToml: boolean): Promise<Plan> {
  const { document, file } = source;
  const has = (...names: string[]): boolean => names.some((name) => name in document);
  try {
    if (has("tickless_export")) return planRestore(source, context.clock.now());
    if (has("triggers") || (has("env") && !has("crons", "schedules"))) {
      return await planWrangler(source);
    }
    if (has("crons", "schedules") && !inToml) return await planVercel(source, context);
  } catch (error) {
    throw error instanceof TicklessError ? new CommandError(`${file}: ${error.message}`, error.code) : error;
  }
  throw new CommandError(
    `${file} declares no crons. Expected crons or schedules (vercel.json), triggers.crons (wrangler), ` +
      "or the output of `tickless export`.",
  );
}
