/** What the form's controls hold, and how that maps to the API's fields. */
import { TicklessError } from "../../contract/errors.js";
import { parseInput } from "../../contract/parse.js";
import { policyFields, type Schedule, UpdateSchedule } from "../../contract/schedules.js";
import { CONTENT_FIELDS, SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { checkCron } from "../../core/calendar/index.js";
import { readJson } from "../../http/request.js";
import { jsonText } from "../ui/blocks.js";
import { orRefusal, type Visit } from "../visit.js";

/** By control. Most controls are named after their field. */
export type Values = Record<string, string>;
export type Errors = Record<string, string>;

export const JSON_FIELDS = ["params", "initial_state", "request_context", "metadata"];
const MULTILINE = [...JSON_FIELDS, "task_text"];
const NUMBER_FIELDS = Object.keys(policyFields).filter((field) => field !== "overlap" && field !== "catch_up");
const BOUNDS = ["start_at", "end_at"];
const DIRECT = [
  "label",
  "key",
  "workflow_id",
  "timezone",
  ...BOUNDS,
  ...SCOPE_FIELDS,
  ...CONTENT_FIELDS,
  ...Object.keys(policyFields),
];

/** For each kind of timing, its controls and the fields that they fill. */
const RULES: Record<string, Record<string, string>> = {
  cron: { cron: "cron" },
  every: { every: "every" },
  once: { run_at: "run_at" },
  frequency: { frequency: "frequency", first_at: "run_at" },
};
const NO_RULE = { cron: null, custom_cron: null, every: null, frequency: null, run_at: null };
const CONTROLS = ["kind", ...Object.values(RULES).flatMap(Object.keys), ...DIRECT];

/** The expression, whichever of three fields it was given in. */
export function cronOf({ cron, custom_cron, run_at }: Schedule): string | null {
  if (cron || custom_cron || !run_at) return cron || custom_cron || null;
  try {
    checkCron(run_at, "run_at");
    return run_at;
  } catch {
    return null;
  }
}

export function valuesOf(schedule: Schedule): Values {
  const { every, frequency, run_at } = schedule;
  const cron = cronOf(schedule);
  const direct = DIRECT.map((field) => {
    const value = schedule[field as keyof Schedule];
    return [field, value === null ? "" : JSON_FIELDS.includes(field) ? jsonText(value) : String(value)];
  });
  let rule: Values = { kind: "once", run_at: run_at ?? "" };
  if (cron) rule = { kind: "cron", cron };
  else if (every) rule = { kind: "every", every };
  else if (frequency && frequency !== "once") rule = { kind: "frequency", frequency, first_at: run_at ?? "" };
  return { ...Object.fromEntries(direct), ...rule };
}

/** Treats line breaks as a browser does, so that what it sends back untouched compares equal to what it was given. */
export function readValues(get: (control: string) => string | null | undefined): Values {
  const entries = CONTROLS.map((control) => {
    const text = get(control) ?? "";
    return [control, MULTILINE.includes(control) ? text.replace(/\r\n?/g, "\n") : text.replace(/[\r\n]/g, "")];
  });
  return Object.fromEntries(entries);
}

/** The control beside which a refusal belongs, or `form` if none. */
export function controlOf({ field = "" }: TicklessError, { kind = "" }: Values): string {
  const name = field.replace(/[.[].*/, "");
  if (name === "url") return "workflow_id";
  const inRule = Object.entries(ruleOf(kind)).find(([, filled]) => filled === name);
  return inRule?.[0] ?? (DIRECT.includes(name) ? name : "form");
}

function ruleOf(kind: string): Record<string, string> {
  return (Object.hasOwn(RULES, kind) && RULES[kind]) || { cron: "cron" };
}

/**
 * The fields whose controls differ from what the form first showed. The rest is not sent, so saving changes
 * nothing that the person left alone, even if someone else has changed it meanwhile.
 */
export async function readChanges(
  visit: Visit,
  values: Values,
  shown: Values,
): Promise<{ input: UpdateSchedule; errors: Errors }> {
  const isChanged = (control: string): boolean => values[control] !== shown[control];
  const rule = ruleOf(values.kind ?? "");
  const isNewRule = ["kind", ...Object.keys(rule)].some(isChanged);
  const input: UpdateSchedule = isNewRule ? { ...NO_RULE } : {};
  const errors: Errors = {};

  const controls = [...(isNewRule ? Object.keys(rule) : []), ...DIRECT.filter(isChanged)];
  for (const control of controls) {
    const text = values[control] ?? "";
    const field = control === "workflow_id" && text.includes("/") ? "url" : (rule[control] ?? control);
    const parsed = await orRefusal(async () =>
      parseInput(UpdateSchedule, { [field]: await typed(visit, field, text) }),
    );
    if (parsed instanceof TicklessError) errors[control] = parsed.reason.replace(", without quotes", "");
    else Object.assign(input, parsed);
  }
  for (const control of ["workflow_id", Object.keys(rule)[0] ?? ""]) {
    if (!values[control]?.trim()) errors[control] = "is required.";
  }
  // The form hides the bounds of a one-off.
  if (values.kind === "once" && isNewRule) Object.assign(input, { start_at: null, end_at: null });
  return { input, errors };
}

function typed({ request }: Visit, field: string, text: string): unknown {
  if (text.trim() === "") return null;
  // By the API's own reader, which also refuses numbers that would lose digits.
  if (JSON_FIELDS.includes(field)) return readJson(new Request(request.url, { method: "POST", body: text }));
  return NUMBER_FIELDS.includes(field) && /^\s*[+-]?\d{1,15}\s*$/.test(text) ? Number(text) : text;
}
