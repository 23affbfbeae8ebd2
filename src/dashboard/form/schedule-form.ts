import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import { parseInput } from "../../contract/parse.js";
import { CreateSchedule, type Schedule, type UpdateSchedule } from "../../contract/schedules.js";
import { authorize, can } from "../../operations/caller.js";
import { withIdempotencyKey } from "../../operations/idempotency.js";
import { suggestCalendars } from "../../operations/monitoring/overview.js";
import { updateSchedule } from "../../operations/schedules/change.js";
import { createSchedule } from "../../operations/schedules/create.js";
import { consequenceOfEdit, getScheduleToEdit, requireUnusedKey } from "../../operations/schedules/preview-changes.js";
import { findTargets, suggestWorkflows } from "../../operations/workflows/overview.js";
import { updateWorkflow } from "../../operations/workflows/workflows.js";
import { filterValue } from "../filters.js";
import { heading } from "../ui/blocks.js";
import { linkButton } from "../ui/controls.js";
import { htmlResponse } from "../ui/layout.js";
import { typedAddress } from "../ui/links.js";
import { declaredNotice, isLiveSchedule } from "../ui/schedule-parts.js";
import { finish, finishSaving } from "../ui/toast.js";
import { nameOf } from "../ui/words.js";
import { href, type Page, type Visit } from "../visit.js";
import type { FormState } from "./editor.js";
import { type Errors, type Filled, openForm, placeFailure, readForm } from "./filled.js";
import { ifUnchanged, rebase, untilMerged } from "./merge.js";
import { readNewAddress } from "./new-address.js";
import { checkTiming, previewPanel } from "./preview.js";
import { type ScheduleFormState, scheduleFormPage } from "./schedule-fields.js";
import { CONTROLS, controlOf, readChanges, roundingWarnings, valuesOf } from "./schedule-values.js";

const QUESTIONS = {
  ends: "This change leaves the schedule no further run. It ends for good, and cannot be resumed.",
  fires: "This change sends a run at once.",
  misses: "This change moves the next run to a time that has passed. That run is not sent, and is recorded as missed.",
};
const ALREADY_CREATED =
  "This form has already created a schedule, from what it held before. Look for it in the list, or press Create for a second one.";

export async function newSchedule(visit: Visit): Promise<Page | Response> {
  authorize(visit, "schedules:write");
  const initial = {
    kind: "cron",
    frequency: "daily",
    workflow_id: filterValue(visit, "workflow_id") ?? "",
    timezone: visit.settings.defaultTimezone ?? "UTC",
  };
  const posted = await readForm(visit, CONTROLS);
  if (!posted) return answer(visit, openForm(CONTROLS, initial, false));
  return answer(visit, posted).catch((error) => keepForm(visit, posted, error));
}

export async function editSchedule(visit: Visit, id: string): Promise<Page | Response> {
  authorize(visit, "schedules:write");
  const posted = await readForm(visit, CONTROLS);
  if (!posted) return edit(visit, id, null);
  return untilMerged(() => edit(visit, id, posted)).catch((error) => keepForm(visit, posted, error, id));
}

async function edit(visit: Visit, id: string, posted: Filled | null): Promise<Page | Response> {
  const { schedule, instants } = await getScheduleToEdit(visit, { id });
  if (schedule.app) return declaredPage(visit, schedule);
  if (!isLiveSchedule(schedule)) {
    throw new TicklessError("wrong_state", `The schedule is ${schedule.status}, so it cannot be edited.`);
  }
  const target = (await findTargets(visit, [schedule])).get(schedule.workflow_id);
  const values = valuesOf(schedule, instants, can(visit.caller, "workflows:write") ? typedAddress(target) : null);
  if (!posted) return answer(visit, openForm(CONTROLS, values, true), schedule);
  const { merged, conflicts } = rebase(CONTROLS, posted, values);
  // A preview shows no conflict, so its page must go on remembering what the form first showed.
  return answer(visit, merged, schedule, conflicts, posted.intent === "save" ? merged : posted);
}

function declaredPage(visit: Visit, schedule: Schedule): Page {
  const actions = linkButton({ label: "Go back", to: href(visit, `/schedules/${schedule.id}`) });
  const body = html`${heading(nameOf(schedule), { actions })}${declaredNotice(schedule)}`;
  return { title: nameOf(schedule), body, status: 409 };
}

/** Shows, previews or saves. `kept` is what the form holds if it is shown again. */
async function answer(
  visit: Visit,
  filled: Filled,
  schedule?: Schedule,
  conflicts: Errors = {},
  kept: Filled = filled,
): Promise<Page | Response> {
  const { input, errors } = await readChanges(visit, filled, schedule);
  const { outlook, faults } = await checkTiming(visit, filled, { input, errors, schedule });
  if (filled.intent === "peek") return htmlResponse(previewPanel(visit, outlook));

  const state: ScheduleFormState = { ...kept, errors: {}, status: 200, outlook, workflows: [], calendars: [] };
  if (filled.intent === "save") {
    state.errors = { ...faults, ...errors, ...conflicts };
    if (Object.keys(state.errors).length > 0) state.status = Object.keys(conflicts).length > 0 ? 409 : 400;
    else if (!schedule) return create(visit, filled, input);
    else {
      const result = await askOrUpdate(visit, filled, schedule, input);
      if (result instanceof Response) return result;
      Object.assign(state, result);
    }
  }
  [state.workflows, state.calendars] = await Promise.all([suggestWorkflows(visit), suggestCalendars(visit)]);
  return scheduleFormPage(visit, state, schedule && { id: String(schedule.id), name: nameOf(schedule) });
}

async function create(visit: Visit, filled: Filled, input: UpdateSchedule): Promise<Response> {
  const creation = parseInput(CreateSchedule, input);
  const call = await withIdempotencyKey(visit, filled.idempotencyKey, [visit.path, filled.values]);
  await requireUnusedKey(call, creation);
  const { schedule } = await createSchedule(call, creation);
  return finishSaving(visit, `/schedules/${schedule.id}`, "created", [
    ...(schedule.warnings ?? []),
    ...roundingWarnings(filled),
  ]);
}

/** Saves an edit, unless the person must first choose or agree to something. */
async function askOrUpdate(
  visit: Visit,
  filled: Filled,
  schedule: Schedule,
  { url, ...rest }: UpdateSchedule,
): Promise<Response | Pick<FormState, "question" | "choices">> {
  const [ref, path] = [{ id: String(schedule.id) }, `/schedules/${schedule.id}`];
  const address = url ? await readNewAddress(visit, schedule, url, filled.values) : undefined;
  if (address?.choice === null) return { choices: address.question };
  const input = address?.choice === "schedule" ? { ...rest, url } : rest;
  const consequence = await consequenceOfEdit(visit, ref, input);
  const question = consequence && QUESTIONS[consequence];
  if (question && question !== filled.confirmed) return { question, choices: address?.question };

  // The address reaches other schedules too, so it changes only once this one's edit has been accepted.
  const edited = Object.keys(input).length > 0 && (await updateSchedule(ifUnchanged(visit, schedule), ref, input));
  const moved =
    address?.choice === "workflow" &&
    url &&
    (await updateWorkflow(visit, schedule.workflow_id, { url }).catch((error) => {
      // Showing the form again would say that nothing was saved.
      if (!edited || !(error instanceof TicklessError)) throw error;
      const detail = `The other changes were saved, but the workflow's address was not. ${error.message}`;
      return { warnings: [{ code: "address_not_saved", detail }] };
    }));
  const saved = [edited, moved].filter((each) => !!each);
  if (saved.length === 0) return finish(visit, path, "unchanged");
  return finishSaving(visit, path, "saved", [
    ...saved.flatMap(({ warnings = [] }) => warnings),
    ...roundingWarnings(filled),
  ]);
}

/** Makes no query, since the database may be what failed. */
function keepForm(visit: Visit, filled: Filled, error: unknown, id?: string): Page {
  const state = { ...filled, ...placeFailure(visit, error, (refusal) => controlOf(refusal, filled.values)) };
  if (error instanceof TicklessError && error.field === "Idempotency-Key") {
    Object.assign(state, { errors: { form: ALREADY_CREATED }, idempotencyKey: crypto.randomUUID() });
  }
  const subject = id === undefined ? undefined : { id, name: `Schedule ${id}` };
  return scheduleFormPage(visit, { ...state, outlook: null, workflows: [], calendars: [] }, subject);
}
