import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import { parseInput } from "../../contract/parse.js";
import { CreateSchedule, type Schedule, type UpdateSchedule } from "../../contract/schedules.js";
import { TIMING_FIELDS } from "../../contract/vocabulary.js";
import { pick } from "../../core/json.js";
import { toRefusal } from "../../http/problem.js";
import { readText } from "../../http/request.js";
import { authorize } from "../../operations/caller.js";
import { updateSchedule } from "../../operations/change-schedules.js";
import { createSchedule } from "../../operations/create-schedules.js";
import { previewEdit, requireUnusedKey, suggestWorkflows } from "../../operations/overview.js";
import { getSchedule, previewSchedule } from "../../operations/read-schedules.js";
import { filterValue } from "../filters.js";
import { declaredNotice, isLiveSchedule } from "../pages/schedule.js";
import { heading } from "../ui/blocks.js";
import { linkButton } from "../ui/controls.js";
import { htmlResponse } from "../ui/layout.js";
import { nameOf } from "../ui/words.js";
import { href, orRefusal, type Page, redirect, type Visit } from "../visit.js";
import { type Outlook, previewPanel } from "./preview.js";
import { controlOf, type Errors, readChanges, readValues, type Values, valuesOf } from "./values.js";
import { formPage } from "./view.js";

const PREVIEWED = [...TIMING_FIELDS, "max_runs"] as const;
const RULE_CONTROLS = ["cron", "every", "run_at", "frequency", "first_at"];

export function newSchedule(visit: Visit): Promise<Page | Response> {
  authorize(visit, "schedules:write");
  return serveForm(visit, {
    kind: "cron",
    workflow_id: filterValue(visit, "workflow_id") ?? "",
    timezone: visit.settings.defaultTimezone ?? "UTC",
  });
}

export async function editSchedule(visit: Visit, id: string): Promise<Page | Response> {
  authorize(visit, "schedules:write");
  const schedule = await getSchedule(visit, { id });
  if (schedule.app) {
    const actions = linkButton({ label: "Go back", to: href(visit, `/schedules/${schedule.id}`) });
    const body = html`${heading(nameOf(schedule), { actions })}${declaredNotice(schedule)}`;
    return { title: nameOf(schedule), body, status: 409 };
  }
  if (visit.request.method !== "POST" && !isLiveSchedule(schedule)) {
    throw new TicklessError("wrong_state", `The schedule is ${schedule.status}, so it cannot be edited.`);
  }
  return serveForm(visit, valuesOf(schedule), schedule);
}

/** Shows, previews or saves. A refused form comes back with all that was typed. */
async function serveForm(visit: Visit, initial: Values, schedule?: Schedule): Promise<Page | Response> {
  const form = visit.request.method === "POST" ? new URLSearchParams(await readText(visit.request)) : null;
  const intent = form ? (form.get("intent") ?? "save") : "show";
  const values = readValues((control) => (form ? form.get(control) : initial[control]));
  const first = form?.has("shown") ? Object.fromEntries(new URLSearchParams(form.get("shown") ?? "")) : initial;
  const shown = readValues((control) => (schedule ? first[control] : ""));
  const { input, errors } = await readChanges(visit, values, shown);

  const timingError = RULE_CONTROLS.some((control) => errors[control]);
  const outlook = timingError ? null : await preview(visit, input, schedule);
  if (intent === "peek") return htmlResponse(previewPanel(visit, outlook));
  if (outlook instanceof TicklessError) errors[controlOf(outlook, values)] ??= outlook.reason;

  let status = intent === "save" ? 400 : 200;
  if (intent === "save" && Object.keys(errors).length === 0) {
    try {
      return await save(visit, input, schedule);
    } catch (error) {
      const refusal = toRefusal(error, visit.log);
      const control = controlOf(refusal, values);
      errors[control] = control === "form" ? refusal.message : refusal.reason;
      status = refusal.status;
    }
  }
  // Suggestions are not worth losing the form for, if the database is what failed.
  const workflows = status >= 500 ? [] : await suggestWorkflows(visit);
  const reported: Errors = intent === "save" ? errors : {};
  return { ...formPage(visit, { schedule, values, shown, errors: reported, outlook, workflows }), status };
}

function preview(visit: Visit, input: UpdateSchedule, schedule?: Schedule): Promise<Outlook> {
  const timing = pick(input, PREVIEWED);
  return orRefusal(() =>
    schedule ? previewEdit(visit, { id: String(schedule.id) }, timing) : previewSchedule(visit, timing),
  );
}

async function save(visit: Visit, input: UpdateSchedule, schedule?: Schedule): Promise<Response> {
  if (schedule) {
    await updateSchedule(visit, { id: String(schedule.id) }, input);
    return redirect(href(visit, `/schedules/${schedule.id}`, { done: "saved" }));
  }
  const creation = parseInput(CreateSchedule, input);
  await requireUnusedKey(visit, creation);
  const saved = await createSchedule(visit, creation);
  return redirect(href(visit, `/schedules/${saved.schedule.id}`, { done: "created" }));
}
