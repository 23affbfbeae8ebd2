import { html } from "hono/html";
import type { Schedule } from "../../contract/schedules.js";
import { FREQUENCIES, SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { DEFAULT_POLICY } from "../../core/defaults.js";
import { can } from "../../operations/caller.js";
import { card, heading, notice } from "../ui/blocks.js";
import { linkButton, suggestions } from "../ui/controls.js";
import { counted, nameOf, sentence } from "../ui/words.js";
import { type Html, href, type Page, type Visit } from "../visit.js";
import { type Field, field } from "./fields.js";
import { type Outlook, previewPanel } from "./preview.js";
import type { Errors, Values } from "./values.js";

interface FormState {
  /** Absent when creating. */
  schedule: Schedule | undefined;
  values: Values;
  shown: Values;
  errors: Errors;
  outlook: Outlook;
  workflows: string[];
}

const KINDS = { cron: "Cron", every: "Interval", frequency: "Frequency", once: "Once" };
const RECURRING = ["cron", "every", "frequency"];
const REPEATS = FREQUENCIES.filter((frequency) => frequency !== "once" && frequency !== "custom");

const TIMING: Field[] = [
  {
    name: "cron",
    label: "Cron expression",
    kinds: ["cron"],
    isCode: true,
    placeholder: "0 9 * * MON-FRI",
    hint: "Minute, hour, day, month, weekday.",
  },
  { name: "every", label: "Every", kinds: ["every"], placeholder: "90m", hint: "Such as 45s, 90m or 1d12h." },
  {
    name: "run_at",
    label: "Run at",
    kinds: ["once"],
    placeholder: "30m",
    hint: "A delay, or a time like 2030-03-01 08:00.",
  },
  { name: "frequency", label: "Repeats", kinds: ["frequency"], options: REPEATS },
  {
    name: "first_at",
    label: "At",
    kinds: ["frequency"],
    placeholder: "08:00",
    hint: "A time of day, or the first run's date and time.",
  },
  { name: "timezone", label: "Time zone", list: "zones", placeholder: "Europe/Berlin" },
  { name: "start_at", label: "Start", kinds: RECURRING, placeholder: "Now" },
  { name: "end_at", label: "End", kinds: RECURRING, placeholder: "Never" },
];

const PARAMS: Field = {
  name: "params",
  label: "Params",
  rows: 5,
  isCode: true,
  placeholder: "{}",
  hint: "JSON, passed to your endpoint untouched.",
};

const CONTENT: Field[] = [
  { name: "task_text", label: "Task text", rows: 3 },
  { name: "target_node_id", label: "Target node id" },
  { name: "initial_state", label: "Initial state", rows: 3, isCode: true, hint: "JSON." },
  { name: "request_context", label: "Request context", rows: 3, isCode: true, hint: "A JSON object." },
  { name: "metadata", label: "Metadata", rows: 3, isCode: true, hint: "A JSON object." },
];

const POLICY: Field[] = [
  { name: "max_retries", label: "Retries", placeholder: DEFAULT_POLICY.max_retries },
  {
    name: "retry_delay_secs",
    label: "Retry delay",
    placeholder: DEFAULT_POLICY.retry_delay_secs,
    hint: "Seconds. Doubles with each retry.",
  },
  {
    name: "overlap",
    label: "Overlap",
    options: ["allow", "skip", "queue"],
    hint: "When an earlier run has not finished.",
  },
  { name: "catch_up", label: "Catch up", options: ["latest", "all"], hint: "Which overdue occurrences fire." },
  { name: "priority", label: "Priority", placeholder: DEFAULT_POLICY.priority, hint: "Higher starts first." },
  {
    name: "jitter_secs",
    label: "Jitter",
    placeholder: DEFAULT_POLICY.jitter_secs,
    hint: "Seconds. Delays each fire by up to this.",
  },
  {
    name: "expires_after_secs",
    label: "Expires after",
    placeholder: "Never",
    hint: "Seconds. A run later than this is missed.",
  },
  { name: "max_runs", label: "Most runs", placeholder: "No limit" },
];

export function formPage(visit: Visit, state: FormState): Page {
  const { schedule, values, errors } = state;
  const fields = (list: Field[]): Html =>
    html`<div class="fields">${list.map((each) => field(each, values, errors))}</div>`;
  const more = (title: string, list: Field[]): Html =>
    html`<details class="card" ${list.some(({ name }) => errors[name]) && "open"}><summary>${title}</summary>${fields(list)}</details>`;
  const kinds = Object.entries(KINDS).map(
    ([kind, label]) =>
      html`<label><input type="radio" name="kind" value="${kind}" ${kind === values.kind && "checked"}>${label}</label>`,
  );
  const back = schedule ? `/schedules/${schedule.id}` : "/schedules";
  const faults = Object.keys(errors).length;
  const title = schedule ? "Edit schedule" : "New schedule";
  const guessesZone = !schedule && visit.request.method !== "POST" && !visit.settings.defaultTimezone;
  const body = html`${heading(title, { below: schedule ? nameOf(schedule) : "Call an endpoint once, or again and again." })}
    ${faults > 0 && html`<div role="alert">${notice("bad", errors.form ?? `Nothing was saved. Check ${counted(faults, "field")} below.`)}</div>`}
    <form class="editor" id="editor" method="post" action="${href(visit, `${back}/${schedule ? "edit" : "new"}`)}" ${guessesZone && "data-guess-zone"}>
      ${schedule && html`<input type="hidden" name="shown" value="${String(new URLSearchParams(state.shown))}">`}
      <div class="stack">
        ${card("What", fields([target(visit), { name: "label", label: "Label", placeholder: "Morning report" }, PARAMS]))}
        ${card("When", [html`<div class="kinds" role="radiogroup" aria-label="Kind of timing">${kinds}</div>`, fields(TIMING)])}
      </div>
      <div class="preview">${card("Next fire times", html`<div id="preview" aria-live="polite">${previewPanel(visit, state.outlook)}</div>`)}</div>
      <div class="stack">
        ${more("Retries and limits", POLICY)}${more("Key and scope", naming(visit))}${more("More content", CONTENT)}
      </div>
      ${suggestions("workflows", state.workflows)}${suggestions("zones", ["UTC"])}
    </form>
    <div class="actions save">
      <button class="button primary" form="editor">${schedule ? "Save changes" : "Create schedule"}</button>
      <noscript><button class="button" form="editor" name="intent" value="preview">Preview</button></noscript>
      ${linkButton({ label: "Discard", to: href(visit, back) })}
    </div>`;
  return { title, parent: { title: schedule ? nameOf(schedule) : "Schedules", path: back }, body };
}

function target({ caller }: Visit): Field {
  const base = { name: "workflow_id", list: "workflows" };
  return can(caller, "workflows:write")
    ? {
        ...base,
        label: "Workflow or URL",
        placeholder: "https://example.com/hook",
        hint: "A workflow's id, or an address to make one for.",
      }
    : { ...base, label: "Workflow", hint: "The id of the workflow to call." };
}

/** A scoped key's own tenant, workspace or user is filled in for it. */
function naming({ caller }: Visit): Field[] {
  const scope = SCOPE_FIELDS.map((name) => ({
    name,
    label: sentence(name.replace("_id", "")),
    placeholder: caller.scope[name] ?? "",
  }));
  return [{ name: "key", label: "Key", hint: "A name of your own, usable in place of the id." }, ...scope];
}
