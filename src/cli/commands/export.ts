import { open, rename, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { isSameJson } from "../../core/json.js";
import { iso } from "../../core/time.js";
import { TicklessApiError, type TicklessClient } from "../../sdk/client.js";
import { connect } from "../connection.js";
import { type Action, CommandError, type Context, EXIT } from "../context.js";
import { EXPORT_VERSION } from "../import/export-file.js";
import { counted, printable } from "../output.js";

const PAGE_SIZE = 200;

type Totals = Record<"schedules" | "workflows" | "calendars" | "apps" | "sequences" | "signals", number>;
type Write = (lines: string[]) => unknown;

export const runExport: Action = async (context, _options, [file]) => {
  const { output } = context;
  const client = await connect(context);
  const writeAll = (write: Write): Promise<Totals> => writeExport(context, client, write);
  const { calendars, sequences, signals, ...totals } = file
    ? await writeFile(resolve(context.cwd, file), writeAll)
    : await writeAll((lines) => output.print(lines));
  const what = [
    counted(totals.schedules, "schedule"),
    counted(totals.workflows, "workflow"),
    counted(totals.apps, "app"),
    ...(calendars ? [counted(calendars, "calendar")] : []),
    ...(sequences ? [counted(sequences, "sequence")] : []),
  ];
  const summary = `Exported ${what.join(", ")}. The export holds secrets: keep it as you keep them.`;
  if (file)
    output.result({ file, ...totals, calendars: calendars || undefined, sequences: sequences || undefined }, [summary]);
  else output.note(summary);
};

/** One JSON document with an item on each line, written as it is read. If it is cut short, it does not parse. */
async function writeExport({ clock, output }: Context, client: TicklessClient, write: Write): Promise<Totals> {
  const totals: Totals = { schedules: 0, workflows: 0, calendars: 0, apps: 0, sequences: 0, signals: 0 };
  async function append(list: keyof Totals, items: object[]): Promise<void> {
    await write(items.map((item) => (totals[list]++ === 0 ? " " : ",") + JSON.stringify(withoutNulls(item))));
    output.progress(`Exported ${totals[list]} ${list}`);
  }

  // Schedules come first, so that each one's workflow exists by the time that workflows are read.
  let schedules = await client.exportSchedules({ limit: PAGE_SIZE });
  await write([`{"tickless_export": ${EXPORT_VERSION}, "exported_at": "${iso(clock.now())}", "schedules": [`]);
  while (schedules.next !== null) {
    await append("schedules", schedules.schedules);
    for (const { detail } of schedules.warnings ?? []) output.note(`warning: ${detail}`);
    schedules = await client.exportSchedules({ after: schedules.next, limit: PAGE_SIZE });
  }
  // Signals are read before the steps, so one that a wait takes meanwhile is in the file twice rather than not at all.
  await write(['], "signals": [']);
  for (let page = await client.exportSignals().catch(noneIfOlder); page && page.next !== null; ) {
    await append("signals", page.signals);
    page = await client.exportSignals({ after: page.next, limit: PAGE_SIZE });
  }
  await write(['], "sequences": [']);
  for (let page = await client.exportSequences().catch(noneIfOlder); page && page.next !== null; ) {
    await append("sequences", page.sequences);
    page = await client.exportSequences({ after: page.next, limit: PAGE_SIZE });
  }
  await write(['], "workflows": [']);
  for (let page = await client.exportWorkflows(); page.next !== null; ) {
    await append("workflows", page.workflows);
    page = await client.exportWorkflows({ after: page.next });
  }
  await write(['], "apps": [']);
  for await (const { id, url, deployed_at } of client.iterateApps()) await append("apps", [{ id, url, deployed_at }]);
  await write(['], "calendars": [']);
  for await (const { id, working_days, holidays, holiday_names, extra_working_days } of client.iterateCalendars()) {
    // An earlier release refuses to import a field that it does not know, so names are there only if there are any.
    const names = Object.keys(holiday_names ?? {}).length > 0 && { holiday_names };
    await append("calendars", [{ id, working_days, holidays, ...names, extra_working_days }]);
  }
  await write(["]}"]);
  return totals;
}

/** A deployment of release 2 has no sequences, and no route for them. */
function noneIfOlder(error: unknown): null {
  if (error instanceof TicklessApiError && error.code === "not_found") return null;
  throw error;
}

/** An earlier release refuses to import a field that it does not know, so an empty `moves` is left out too. */
function withoutNulls(item: object): object {
  const isSet = ([field, value]: [string, unknown]): boolean =>
    value !== null && !(field === "moves" && isSameJson(value, []));
  return Object.fromEntries(Object.entries(item).filter(isSet));
}

/** An export that fails leaves an earlier one as it was. */
async function writeFile(path: string, writeAll: (write: Write) => Promise<Totals>): Promise<Totals> {
  const draft = `${path}.${process.pid}.draft`;
  try {
    const handle = await open(draft, "wx", 0o600);
    const write: Write = (lines) => handle.appendFile(lines.map((line) => `${printable(line)}\n`).join(""));
    const totals = await writeAll(write).finally(() => handle.close());
    await rename(draft, path);
    return totals;
  } catch (error) {
    await rm(draft, { force: true });
    const { syscall, code } = error as NodeJS.ErrnoException;
    throw syscall ? new CommandError(`Cannot write ${path} (${code}).`, "write_failed", EXIT.failed) : error;
  }
}
