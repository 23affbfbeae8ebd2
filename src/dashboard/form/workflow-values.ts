/** What the controls of the workflow's form hold, and how that maps to the API's fields. */
import { TicklessError } from "../../contract/errors.js";
import { parseInput } from "../../contract/parse.js";
import { UpdateWorkflow, type Workflow, WorkflowId } from "../../contract/workflows.js";
import { checkDestination } from "../../core/destination.js";
import { orRefusal, type Visit } from "../visit.js";
import {
  type Controls,
  type Errors,
  type Filled,
  isChanged,
  type MergeList,
  required,
  typedNumber,
  type Values,
} from "./filled.js";
import { linesOf, mergeLines } from "./merge.js";
import { POLICY_FIELDS, typedPolicy } from "./policy-fields.js";

const NUMBERS = ["timeout_secs", "execution_timeout_secs", "max_concurrency"] as const;
/** Controls named `id` or `method` would hide those properties of the form from the script. */
const RENAMED: Record<string, string> = { id: "workflow", method: "http_method" };
const FIELDS = ["url", "description", "method", "body", "headers", ...NUMBERS] as const;

export const LIMIT_ROWS = [1, 2, 3, 4].map((row) => ({ amount: `limit_${row}`, per: `per_${row}`, by: `by_${row}` }));
const LIMIT_CONTROLS = LIMIT_ROWS.flatMap(Object.values);
const BATCH_CONTROLS = ["batch", "batch_tenants"];

/** The form shows no header's value, so only a header's mark tells that someone else has set it meanwhile. */
const mergeHeaders: MergeList = (versions, control) => {
  const { shown, typed, stored } = versions;
  const nameOf = (line: string): string => line.replace(/:.*/, "").trim().toLowerCase();
  const markOf = (values: Values, name: string): string | null => new URLSearchParams(values.header_marks).get(name);
  const lines = linesOf(typed[control]);
  const set = lines.filter((line) => /:\s*\S/.test(line)).map(nameOf);
  const removed = linesOf(shown[control])
    .map(nameOf)
    .filter((name) => !lines.map(nameOf).includes(name));
  const contested = [...set, ...removed].filter((name) => ![null, markOf(shown, name)].includes(markOf(stored, name)));
  const theirs = linesOf(stored[control]).filter((line) => !set.includes(nameOf(line)));
  return {
    ...mergeLines({ ...versions, stored: { [control]: theirs.join("\n") } }, control),
    conflict: contested[0] && `Someone else has set ${contested.join(", ")} since you opened the form.`,
  };
};

export const CONTROLS: Controls = {
  all: [
    ...["id", ...FIELDS].map((field) => RENAMED[field] ?? field),
    ...LIMIT_CONTROLS,
    ...BATCH_CONTROLS,
    ...POLICY_FIELDS,
  ],
  multiline: ["headers"],
  group: { name: "the limits", controls: LIMIT_CONTROLS, describe: describeLimits },
  lists: { headers: mergeHeaders },
  remembered: ["header_marks"],
};

export function valuesOf(workflow: Workflow, headerMarks: Record<string, string>): Values {
  const values = Object.fromEntries(FIELDS.map((field) => [RENAMED[field] ?? field, String(workflow[field] ?? "")]));
  for (const [index, row] of LIMIT_ROWS.entries()) {
    const { rate, per, concurrency, by } = workflow.limits?.[index] ?? {};
    Object.assign(values, {
      [row.amount]: String(rate ?? concurrency ?? ""),
      [row.per]: per ?? "",
      [row.by]: by ?? "",
    });
  }
  for (const [field, value] of Object.entries(workflow.defaults)) values[field] = String(value ?? "");
  values.batch = String(workflow.batch?.size ?? "");
  values.batch_tenants = workflow.batch?.mix_tenants ? "mixed" : "";
  const headers = Object.keys(workflow.headers).map((name) => `${name}:`);
  return { ...values, headers: headers.join("\n"), header_marks: String(new URLSearchParams(headerMarks)) };
}

/** The control beside which a refusal belongs, or `form` if none. */
export function controlOf({ field = "" }: TicklessError, { values }: Filled): string {
  const [, index, part] = /^limits\[(\d)\](?:\.(per|by))?/.exec(field) ?? [];
  const row = index === undefined ? undefined : usedRows(values)[Number(index)];
  if (row) return row[(part as "per" | "by" | undefined) ?? "amount"];
  const control = RENAMED[field] ?? field.replace(/^defaults\.|(?<=^batch)\..*/, "");
  return CONTROLS.all.includes(control) ? control : "form";
}

/** The API counts the limits that it was sent, while the form counts its rows, of which some may be empty. */
export function withRowNumbers(reason: string, values: Values): string {
  const places = usedRows(values).map((row) => LIMIT_ROWS.indexOf(row));
  return reason.replace(/limits\[(\d)\]/g, (_path, index) => `limits[${places[index] ?? index}]`);
}

/** The fields whose controls differ from what the form first showed, and a reason beside each wrong control. */
export async function readChanges(
  { settings }: Visit,
  filled: Filled,
  isNew: boolean,
): Promise<{ input: UpdateWorkflow; errors: Errors }> {
  const { values } = filled;
  const input: UpdateWorkflow = {};
  const errors: Errors = {};
  async function check(read: () => unknown): Promise<void> {
    const result = await orRefusal(read);
    if (result instanceof TicklessError) errors[controlOf(result, filled)] = result.reason;
  }
  const add = (field: string, value: unknown): unknown =>
    Object.assign(input, parseInput(UpdateWorkflow, { [field]: value }));

  if (isNew) await check(() => parseInput(WorkflowId, { id: values.workflow }));
  for (const field of FIELDS) {
    const control = RENAMED[field] ?? field;
    const text = values[control] ?? "";
    if (field === "url" && (isNew || isChanged(filled, control))) {
      await check(() => {
        if (!text.trim()) throw required("url");
        add("url", checkDestination(text.trim(), settings.allowedPrivateHosts));
      });
    } else if (isChanged(filled, control)) await check(() => add(field, typed(field, text)));
  }
  if (LIMIT_CONTROLS.some((control) => isChanged(filled, control))) await check(() => add("limits", limitsOf(values)));
  if (BATCH_CONTROLS.some((control) => isChanged(filled, control))) await check(() => add("batch", batchOf(values)));
  if (POLICY_FIELDS.some((control) => isChanged(filled, control)))
    await check(() => add("defaults", defaultsOf(values)));
  return { input, errors };
}

function typed(field: string, text: string): unknown {
  if (field === "headers") return headersOf(text);
  return NUMBERS.some((name) => name === field) ? typedNumber(text) : text.trim() || null;
}

function headersOf(text: string): Record<string, string | null> {
  const headers = new Map<string, string | null>();
  for (const [index, line] of text.split("\n").entries()) {
    if (!line.trim()) continue;
    const [, name, value] = /^([^:]+):(.*)$/.exec(line)?.map((part) => part.trim()) ?? [];
    if (!name || headers.has(name)) {
      const fault = name ? "repeats a name" : "has no name and colon";
      throw new TicklessError(
        "invalid_input",
        `line ${index + 1} ${fault}. Write each once, as Name: value.`,
        "headers",
      );
    }
    headers.set(name, value || null);
  }
  return Object.fromEntries(headers);
}

function batchOf(values: Values): object | null {
  const size = typedNumber(values.batch ?? "");
  return size === null ? null : { size, mix_tenants: values.batch_tenants === "mixed" };
}

function defaultsOf(values: Values): object {
  const filledIn = POLICY_FIELDS.filter((field) => values[field]?.trim());
  return Object.fromEntries(filledIn.map((field) => [field, typedPolicy(field, values[field] ?? "")]));
}

function usedRows(values: Values): typeof LIMIT_ROWS {
  return LIMIT_ROWS.filter(({ amount, per, by }) => values[amount]?.trim() || values[per]?.trim() || values[by]);
}

function describeLimits(values: Values): string {
  const rows = usedRows(values).map(({ amount, per, by }) => {
    const limit = `${values[amount]} ${values[per] ? `per ${values[per]}` : "at once"}`;
    return values[by] ? `${limit} for each ${values[by].replace("_id", "")}` : limit;
  });
  return rows.join(", ");
}

function limitsOf(values: Values): object[] {
  return usedRows(values).map((row, index) => {
    const amount = typedNumber(values[row.amount] ?? "");
    if (amount === null) throw required(`limits[${index}]`);
    const per = values[row.per]?.trim();
    return { ...(per ? { rate: amount, per } : { concurrency: amount }), by: values[row.by] || undefined };
  });
}
