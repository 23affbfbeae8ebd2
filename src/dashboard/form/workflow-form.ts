import { html } from "hono/html";
import { parseInput } from "../../contract/parse.js";
import { METHODS, SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { PutWorkflow, type UpdateWorkflow } from "../../contract/workflows.js";
import { DEFAULT_WORKFLOW } from "../../core/defaults.js";
import { getWorkflow, markHeaders, putWorkflow, updateWorkflow } from "../../operations/workflows/workflows.js";
import { card } from "../ui/blocks.js";
import { workflowPath } from "../ui/links.js";
import { finish, finishSaving } from "../ui/toast.js";
import type { Page, Visit } from "../visit.js";
import { editorPage, type FormState, fieldGrid, foldedFields } from "./editor.js";
import type { Field } from "./fields.js";
import { type Errors, type Filled, requireNew } from "./filled.js";
import { POLICY_CONTROLS } from "./policy-fields.js";
import { settingsForm } from "./settings-form.js";
import { CONTROLS, controlOf, LIMIT_ROWS, readChanges, valuesOf, withRowNumbers } from "./workflow-values.js";

const ID: Field = {
  name: "workflow",
  label: "Id",
  placeholder: "daily-report",
  hint: "Schedules call it by this name.",
};

const REQUEST: Field[] = [
  { name: "url", label: "URL", placeholder: "https://example.com/hook", isWide: true },
  { name: "description", label: "Description", isWide: true },
  { name: "http_method", label: "Method", options: METHODS },
  {
    name: "body",
    label: "Body",
    options: ["envelope", "params", "text"],
    hint: "The signed envelope, or only params.",
  },
  {
    name: "headers",
    label: "Headers",
    rows: 3,
    isCode: true,
    isSecret: true,
    placeholder: "Authorization: Bearer …",
    hint: "One on each line. Stored values are never shown: a name with no value keeps its own.",
  },
];

const TIMEOUTS: Field[] = [
  { name: "timeout_secs", label: "Answer within", placeholder: DEFAULT_WORKFLOW.timeout_secs, hint: "Seconds." },
  {
    name: "execution_timeout_secs",
    label: "Callback within",
    placeholder: DEFAULT_WORKFLOW.execution_timeout_secs,
    hint: "Seconds, for a long job.",
  },
  { name: "max_concurrency", label: "Most at once", placeholder: "No limit" },
];

const LIMITS: Field[] = LIMIT_ROWS.flatMap(({ amount, per, by }, index) => [
  { name: amount, label: `Limit ${index + 1}`, placeholder: "Runs" },
  { name: per, label: "Per", hint: index === 0 ? "Such as 1s or 1m." : undefined, placeholder: "At once" },
  { name: by, label: "For each", options: ["", ...SCOPE_FIELDS], blank: "All" },
]);

const BATCHES: Field[] = [
  {
    name: "batch",
    label: "Batch size",
    placeholder: "No batches",
    hint: "The most runs in one webhook, from 2 to 1,000. The endpoint must understand batches.",
  },
  { name: "batch_tenants", label: "Tenants in a batch", options: ["", "mixed"], blank: "Kept apart" },
];

export const workflowForm = settingsForm({
  controls: CONTROLS,
  async read(visit, id) {
    const stored = await getWorkflow(visit, id);
    return { stored, values: valuesOf(stored, await markHeaders(visit, id)) };
  },
  save,
  controlOf,
  page: formPage,
});

async function save(visit: Visit, filled: Filled, id: string): Promise<Response | Errors> {
  const { input, errors } = await readChanges(visit, filled, id === "");
  if (Object.keys(errors).length > 0) return errors;
  if (id === "") return create(visit, filled.values.workflow?.trim() ?? "", input);
  if (Object.keys(input).length === 0) return finish(visit, workflowPath(id), "unchanged");
  const { warnings } = await updateWorkflow(visit, id, input);
  return finishSaving(visit, workflowPath(id), "workflow-saved", warnings);
}

async function create(visit: Visit, id: string, input: UpdateWorkflow): Promise<Response> {
  await requireNew(() => getWorkflow(visit, id));
  const { warnings } = await putWorkflow(visit, id, parseInput(PutWorkflow, input));
  return finishSaving(visit, workflowPath(id), "workflow-created", warnings);
}

function formPage(visit: Visit, given: FormState, id: string): Page {
  const errors = Object.entries(given.errors).map(([control, reason]) => [
    control,
    withRowNumbers(reason, given.values),
  ]);
  const state = { ...given, errors: Object.fromEntries(errors) };
  const isNew = id === "";
  return editorPage(visit, state, {
    title: isNew ? "New workflow" : "Edit workflow",
    below: id || "An endpoint that schedules call.",
    parent: isNew ? { title: "Workflows", path: "/workflows" } : { title: id, path: workflowPath(id) },
    saveLabel: isNew ? "Create workflow" : "Save changes",
    body: html`<div class="stack">
      ${card("Request", fieldGrid(state, isNew ? [ID, ...REQUEST] : REQUEST))}
      ${card("Limits", fieldGrid(state, [...TIMEOUTS, ...LIMITS], "thirds"))}
      ${card("Batches", fieldGrid(state, BATCHES))}
      ${foldedFields(state, "Defaults for its schedules", POLICY_CONTROLS)}
    </div>`,
  });
}
