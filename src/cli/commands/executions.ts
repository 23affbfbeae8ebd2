import type { OptionValues } from "commander";
import { parseDelay } from "../../calendar/index.js";
import type { Execution } from "../../contract/executions.js";
import { iso } from "../../core/time.js";
import { connect } from "../connection.js";
import { type Action, CommandError, type Context } from "../context.js";
import { fieldsOf } from "../fields.js";
import { counted, shortTime, table } from "../output.js";
import { type Columns, fieldLines, showList } from "../show.js";

const WHEN: Columns<Execution> = { ID: ({ id }) => id, DUE: ({ scheduled_for }) => shortTime(scheduled_for) };
const OUTCOME: Columns<Execution> = {
  STATUS: ({ status, waiting_for }) => (waiting_for ? `${status} (${waiting_for})` : status),
  ATTEMPTS: ({ attempts }) => attempts.length,
  MS: ({ duration_ms }) => duration_ms,
  ERROR: ({ error }) => error ?? "",
};
export const EXECUTION_COLUMNS: Columns<Execution> = {
  ...WHEN,
  WORKFLOW: ({ workflow_id }) => workflow_id,
  SCHEDULE: ({ schedule_id }) => schedule_id,
  ...OUTCOME,
};

function withSinceAsFrom({ clock }: Context, { since, ...options }: OptionValues): OptionValues {
  if (since === undefined) return options;
  if (options.from !== undefined) throw new CommandError("Give one of --since and --from.");
  return { ...options, from: iso(clock.now() - parseDelay(since.replace(/\s+ago\s*$/i, ""), "since")) };
}

function refuseFilter(options: OptionValues): void {
  if (Object.keys(options).length > 0) throw new CommandError("Give an execution's id or filters, not both.");
}

export const history: Action = async (context, options, [id = ""]) => {
  const client = await connect(context);
  await showList(context, withSinceAsFrom(context, options), {
    name: "executions",
    read: (query) => client.listScheduleExecutions(id, query),
    columns: { ...WHEN, TRIGGER: ({ trigger }: Execution) => trigger, ...OUTCOME },
  });
};

export const executions: Action = async (context, options, [id]) => {
  const client = await connect(context);
  if (id === undefined) {
    const listing = { name: "executions", read: client.listExecutions, columns: EXECUTION_COLUMNS } as const;
    return void (await showList(context, withSinceAsFrom(context, options), listing));
  }
  refuseFilter(options);
  const execution = await client.getExecution(id);
  const { attempts, steps, ...fields } = execution;
  const rows = attempts.map(({ attempt, batch_size, started_at, http_status, duration_ms, error, response }) => [
    batch_size ? `${attempt} (batch of ${batch_size})` : attempt,
    shortTime(started_at),
    http_status,
    duration_ms,
    error ?? response ?? "",
  ]);
  const heading = ["ATTEMPT", "STARTED", "HTTP", "MS", "ANSWER"];
  context.output.result(execution, [
    ...fieldLines(fields),
    ...(steps.length > 0 ? ["", ...stepTable(steps)] : []),
    ...(rows.length > 0 ? ["", ...table([heading, ...rows])] : []),
  ]);
};

function stepTable(steps: Execution["steps"]): string[] {
  const rows = steps.map(({ name, count, kind, status, signals, started_at, until, finished_at, result, error }) => [
    count > 1 ? `${name} #${count}` : name,
    signals ? `${kind} for ${signals.join(" or ")}` : kind,
    status,
    shortTime(started_at),
    shortTime(finished_at ?? until),
    error ?? (result === null ? "" : JSON.stringify(result)),
  ]);
  return table([["STEP", "KIND", "STATUS", "STARTED", "UNTIL", "RESULT"], ...rows]);
}

export const retry: Action = async (context, { all, dryRun, ...options }, [id]) => {
  const { output } = context;
  const [filter, client] = [fieldsOf(withSinceAsFrom(context, options)), await connect(context)];
  if (id !== undefined) {
    refuseFilter(options);
    if (dryRun) throw new CommandError("--dry-run is for filters. Leave out the id, or the flag.");
    const execution = await client.retryExecution(id);
    return void output.result(execution, [`Execution ${execution.id} is on its way again.`]);
  }
  if (!all && Object.keys(filter).length === 0) {
    throw new CommandError("Say which: an execution's id, a filter such as --since 12h, or --all.");
  }
  const matching = { status: "failed", ...filter } as const;
  const done = await client.retryExecutions({ filter: matching, dry_run: dryRun });
  if (dryRun) {
    const count = done.more ? `more than ${counted(done.count, "execution")}` : counted(done.count, "execution");
    return void output.result(done, [`Dry run, nothing changed. It would retry ${count}.`]);
  }
  // Counted once: what fails again meanwhile would match for ever.
  const left = done.more ? (await client.listExecutions({ ...matching, limit: 1 })).total : 0;
  for (const total = done.count + left; done.more && done.count < total; ) {
    output.progress(`Retrying ${done.count} of ${total}`);
    const { count, more } = await client.retryExecutions({ filter: matching });
    Object.assign(done, { count: done.count + count, more });
    if (count === 0) break;
  }
  const rest = done.more ? " More match: run this again for those." : "";
  output.result(done, [`Retrying ${counted(done.count, "execution")}.${rest}`]);
};
