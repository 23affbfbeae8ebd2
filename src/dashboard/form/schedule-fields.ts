import { html } from "hono/html";
import { FREQUENCIES, SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { can } from "../../operations/caller.js";
import { card } from "../ui/blocks.js";
import { suggestions } from "../ui/controls.js";
import { sentence } from "../ui/words.js";
import type { Page, Visit } from "../visit.js";
import { editorPage, type FormState, fieldGrid, foldedFields } from "./editor.js";
import type { Field } from "./fields.js";
import { POLICY_CONTROLS } from "./policy-fields.js";
import { type Outlook, previewPanel } from "./preview.js";

export interface ScheduleFormState extends FormState {
  outlook: Outlook;
  workflows: string[];
  calendars: string[];
}

const KINDS = { cron: "Cron", every: "Interval", frequency: "Frequency", rrule: "Rule", once: "Once" };
const RECURRING = ["cron", "every", "frequency", "rrule"];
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
    hint: "A delay like 30m or 3 working days, or a time like 2030-03-01 08:00.",
  },
  { name: "frequency", label: "Repeats", kinds: ["frequency"], options: REPEATS },
  {
    name: "first_at",
    label: "At",
    kinds: ["frequency"],
    placeholder: "08:00",
    hint: "A time of day, or the first run's date and time.",
  },
  {
    name: "rrule",
    label: "Recurrence rule",
    kinds: ["rrule"],
    rows: 3,
    isCode: true,
    placeholder: "FREQ=WEEKLY;INTERVAL=2;BYDAY=FR;BYHOUR=17",
    hint: "An RRULE, with its DTSTART and EXDATE lines if it has any, as a calendar app gives it.",
  },
  { name: "timezone", label: "Time zone", list: "zones", placeholder: "Europe/Berlin" },
  { name: "start_at", label: "Start", kinds: RECURRING, placeholder: "Now" },
  { name: "end_at", label: "End", kinds: RECURRING, placeholder: "Never" },
  { name: "allowed_hours", label: "Allowed hours", placeholder: "Any", hint: "Such as 08:00-20:00." },
  {
    name: "calendar_id",
    label: "Calendar",
    list: "calendars",
    placeholder: "None",
    hint: "It says which days are off.",
  },
  {
    name: "on_day_off",
    label: "On a day off",
    options: ["", "previous", "next"],
    blank: "Skip",
    hint: "Or move to that working day.",
  },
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

/** `edited` is absent when creating. */
export function scheduleFormPage(visit: Visit, state: ScheduleFormState, edited?: { id: string; name: string }): Page {
  const kinds = Object.entries(KINDS).map(
    ([kind, label]) =>
      html`<label><input type="radio" name="kind" value="${kind}" ${kind === state.values.kind && "checked"}>${label}</label>`,
  );
  const label = { name: "label", label: "Label", placeholder: "Morning report" };
  const body = html`<div class="stack">
      ${card("What", fieldGrid(state, [target(visit), label, PARAMS]))}
      ${card("When", [html`<div class="kinds" role="radiogroup" aria-label="Kind of timing">${kinds}</div>`, fieldGrid(state, TIMING)])}
    </div>
    <div class="preview">${card("Next fire times", html`<div id="preview" aria-live="polite">${previewPanel(visit, state.outlook)}</div>`)}</div>
    <div class="stack">
      ${foldedFields(state, "Retries and limits", POLICY_CONTROLS)}
      ${foldedFields(state, "Key, tags and scope", naming(visit))}
      ${foldedFields(state, "More content", CONTENT)}
    </div>
    ${suggestions("workflows", state.workflows)}${suggestions("calendars", state.calendars)}${suggestions("zones", ["UTC"])}`;
  return editorPage(visit, state, {
    title: edited ? "Edit schedule" : "New schedule",
    below: edited?.name ?? "Call an endpoint once, or again and again.",
    parent: edited
      ? { title: edited.name, path: `/schedules/${encodeURIComponent(edited.id)}` }
      : { title: "Schedules", path: "/schedules" },
    saveLabel: edited ? "Save changes" : "Create schedule",
    body,
    hasPreview: true,
    guessesZone: !edited && state.intent === "show" && !visit.settings.defaultTimezone,
  });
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
  return [
    { name: "key", label: "Key", hint: "A name of your own, usable in place of the id." },
    ...scope,
    { name: "tags", label: "Tags", rows: 2, hint: "Up to ten, to filter by." },
  ];
}
