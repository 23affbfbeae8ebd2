/** What the controls of the schedule's form hold, and how that maps to the API's fields. */

import { type Moment, readMoment, refuseCapitalM } from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import { parseInput } from "../../contract/parse.js";
import { type Schedule, UpdateSchedule } from "../../contract/schedules.js";
import { CONTENT_FIELDS, SCOPE_FIELDS } from "../../contract/vocabulary.js";
import type { Warning } from "../../contract/warnings.js";
import { checkNumbers } from "../../core/numbers.js";
import { iso, slotOf } from "../../core/time.js";
import { parseBody } from "../../http/json-body.js";
import type { Instants } from "../../operations/schedules/preview-changes.js";
import { jsonText } from "../ui/blocks.js";
import { cronOf } from "../ui/schedule-parts.js";
import { typeableTime } from "../ui/time.js";
import { orRefusal, type Visit } from "../visit.js";
import { type Controls, type Errors, type Filled, isChanged, type Values } from "./filled.js";
import { mergeLines } from "./merge.js";
import { POLICY_FIELDS, typedPolicy } from "./policy-fields.js";

const JSON_FIELDS = ["params", "initial_state", "request_context", "metadata"];
const MOMENTS = ["run_at", "start_at", "end_at"] as const;
/** The form hides the bounds of a one-off. */
const BOUNDS = ["start_at", "end_at"];
const DIRECT = [
  "label",
  "key",
  "workflow_id",
  "timezone",
  "start_at",
  "end_at",
  "calendar_id",
  "on_day_off",
  "allowed_hours",
  "tags",
  ...SCOPE_FIELDS,
  ...CONTENT_FIELDS,
  ...POLICY_FIELDS,
];

/** For each kind of timing, its controls and the fields that they fill. */
const RULES: Record<string, Record<string, string>> = {
  cron: { cron: "cron" },
  every: { every: "every" },
  rrule: { rrule: "rrule" },
  once: { run_at: "run_at" },
  frequency: { frequency: "frequency", first_at: "run_at" },
};
export const NO_RULE = { cron: null, custom_cron: null, every: null, rrule: null, frequency: null, run_at: null };
export const RULE_CONTROLS: string[] = Object.values(RULES).flatMap(Object.keys);
export const CONTROLS: Controls = {
  all: ["kind", ...RULE_CONTROLS, ...DIRECT, "new_address"],
  multiline: [...JSON_FIELDS, "task_text", "rrule", "tags"],
  group: {
    name: "the timing",
    controls: ["kind", ...RULE_CONTROLS],
    describe: (values) =>
      Object.keys(ruleOf(values.kind ?? ""))
        .map((control) => values[control])
        .join(" ")
        .trim(),
  },
  lists: { tags: mergeLines },
};

/** A delay or an instant shows as a time on the schedule's own clock. `address` stands in for the workflow's id. */
export function valuesOf(stored: Schedule, instants: Instants, address: string | null): Values {
  const schedule = { ...stored, workflow_id: address ?? stored.workflow_id };
  for (const field of MOMENTS) {
    const instant = instants[field];
    const form = momentOf(stored[field] ?? "")?.form;
    if (instant && (form === "delay" || (form === "instant" && instants.timezone))) {
      schedule[field] = typeableTime(instant, instants.timezone);
    }
  }
  const { every, rrule, frequency, run_at } = schedule;
  const cron = cronOf(schedule);
  const direct = DIRECT.map((field) => {
    const value = schedule[field as keyof Schedule];
    return [field, value === null ? "" : JSON_FIELDS.includes(field) ? jsonText(value) : String(value)];
  });
  let rule: Values = { kind: "once", run_at: run_at ?? "" };
  if (cron) rule = { kind: "cron", cron };
  else if (rrule) rule = { kind: "rrule", rrule };
  else if (every) rule = { kind: "every", every };
  else if (frequency && frequency !== "once") rule = { kind: "frequency", frequency, first_at: run_at ?? "" };
  return {
    ...Object.fromEntries(direct),
    tags: schedule.tags.join("\n"),
    on_day_off: schedule.on_day_off?.replace("skip", "") ?? "",
    frequency: "daily",
    ...rule,
  };
}

/** The control beside which a refusal belongs, or `form` if none. */
export function controlOf({ field = "" }: TicklessError, { kind = "" }: Values): string {
  const name = field.replace(/[.[].*/, "");
  if (name === "url") return "workflow_id";
  const inRule = Object.entries(ruleOf(kind)).find(([, filled]) => filled === name);
  return inRule?.[0] ?? (visibleControls(kind).includes(name) ? name : "form");
}

/** An error on a hidden control could not be seen, and what such a control holds is not meant. */
function visibleControls(kind: string): string[] {
  return DIRECT.filter((control) => kind !== "once" || !BOUNDS.includes(control));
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
  filled: Filled,
  edited: Schedule | undefined,
): Promise<{ input: UpdateSchedule; errors: Errors }> {
  const { values } = filled;
  const rule = ruleOf(values.kind ?? "");
  // A time that is stored as an instant shows without its offset, and so must follow a new zone as a typed one would.
  const followsZone = (control: string): boolean => {
    const field = MOMENTS.find((each) => each === (rule[control] ?? control));
    return !!field && isChanged(filled, "timezone") && values[control] !== (edited?.[field] ?? "");
  };
  const isSent = (control: string): boolean => isChanged(filled, control) || followsZone(control);
  const isNewRule = ["kind", ...Object.keys(rule)].some(isSent);
  const input: UpdateSchedule = isNewRule ? { ...NO_RULE } : {};
  const errors: Errors = {};

  const controls = [...(isNewRule ? Object.keys(rule) : []), ...visibleControls(values.kind ?? "").filter(isSent)];
  for (const control of controls) {
    const text = values[control] ?? "";
    const field = control === "workflow_id" && text.includes("/") ? "url" : (rule[control] ?? control);
    const parsed = await orRefusal(() =>
      parseInput(UpdateSchedule, { [field]: field === "tags" ? tagsOf(filled) : typed(field, text) }),
    );
    if (parsed instanceof TicklessError) errors[control] = parsed.reason;
    else Object.assign(input, parsed);
  }
  for (const control of ["workflow_id", Object.keys(rule)[0] ?? ""]) {
    if (!values[control]?.trim()) errors[control] = "is required.";
  }
  if (values.kind === "once" && isNewRule) Object.assign(input, { start_at: null, end_at: null });
  // With no calendar there is no day off, whatever its select still says.
  if (!values.calendar_id?.trim() && input.on_day_off) input.on_day_off = undefined;
  // An edit that repeats the stored delay would leave the time where it is.
  for (const field of edited ? MOMENTS : []) {
    const { form, value } = momentOf(input[field] ?? "") ?? {};
    if (form === "delay" && value) input[field] = iso(slotOf(visit.now + value) * 1000);
  }
  return { input, errors };
}

function typed(field: string, text: string): unknown {
  if (text.trim() === "") return null;
  if (!JSON_FIELDS.includes(field)) return POLICY_FIELDS.includes(field) ? typedPolicy(field, text) : text;
  const value = parseBody(text);
  checkNumbers(text);
  return value;
}

/** Commas part them too, except in a tag that the schedule already has. */
function tagsOf({ values, shown }: Filled): string[] {
  const known = shown.tags?.split("\n") ?? [];
  const tags = (values.tags ?? "").split("\n").flatMap((line) => (known.includes(line) ? line : line.split(",")));
  return tags.map((tag) => tag.trim()).filter(Boolean);
}

/** Of decimals in its JSON that lose digits. */
export function roundingWarnings(filled: Filled): Warning[] {
  return JSON_FIELDS.filter((field) => isChanged(filled, field)).flatMap((field) =>
    checkNumbers(filled.values[field] ?? ""),
  );
}

/** Text that cannot be read, or could mean two things, is left as it was typed, for the operation to refuse. */
function momentOf(text: string): Moment | null {
  try {
    refuseCapitalM(text, "run_at");
    return readMoment(text, "run_at");
  } catch {
    return null;
  }
}
