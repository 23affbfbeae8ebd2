// The controls of a schedule's policy, which a workflow's form has too, for its defaults.
import { DEFAULT_POLICY } from "../../core/defaults.js";
import type { Field } from "./fields.js";
import { typedNumber } from "./filled.js";

const { retry_delay_secs, overlap, catch_up, priority } = DEFAULT_POLICY;

/** Each hint names Tickless's own default, since a placeholder with it would be wrong under a workflow's defaults. */
const POLICY: Field[] = [
  { name: "max_retries", label: "Retries", hint: "Usually for a day, or until the next run." },
  { name: "retry_delay_secs", label: "Retry delay", hint: `Seconds, usually ${retry_delay_secs}. Doubles each time.` },
  {
    name: "overlap",
    label: "Overlap",
    options: ["", "allow", "skip", "queue"],
    hint: `When an earlier run has not finished. Usually ${overlap}.`,
  },
  {
    name: "catch_up",
    label: "Catch up",
    options: ["", "latest", "all"],
    hint: `Which overdue occurrences fire. Usually the ${catch_up}.`,
  },
  { name: "priority", label: "Priority", hint: `Higher starts first. Usually ${priority}.` },
  { name: "jitter_secs", label: "Jitter", hint: "Seconds. Delays each fire by up to this." },
  { name: "expires_after_secs", label: "Expires after", hint: "Seconds. A run later than this is missed." },
  { name: "max_runs", label: "Most runs", hint: "Usually no limit." },
];

export const POLICY_FIELDS = POLICY.map(({ name }) => name);
export const POLICY_CONTROLS: Field[] = POLICY.map((field) => ({ ...field, placeholder: "Default", blank: "Default" }));

/** What is typed into one of these controls, as the API takes it. */
export function typedPolicy(field: string, text: string): unknown {
  return field === "overlap" || field === "catch_up" ? text.trim() || null : typedNumber(text);
}
