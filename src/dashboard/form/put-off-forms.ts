/** The small forms that snooze a schedule, and that pause it with an end or a reason. */
import { html } from "hono/html";
import { Snooze } from "../../contract/occurrences.js";
import { parseInput } from "../../contract/parse.js";
import type { Schedule } from "../../contract/schedules.js";
import { Pause } from "../../contract/timing.js";
import { authorize, type Call } from "../../operations/caller.js";
import { pauseSchedule } from "../../operations/schedules/change.js";
import { getSchedule } from "../../operations/schedules/read.js";
import { snoozeSchedule } from "../../operations/schedules/snooze.js";
import { card } from "../ui/blocks.js";
import { type Done, finishSaving } from "../ui/toast.js";
import { nameOf } from "../ui/words.js";
import type { Page, Visit } from "../visit.js";
import { editorPage, type FormState, fieldGrid } from "./editor.js";
import type { Field } from "./fields.js";
import { openForm, placeFailure, readForm, type Values } from "./filled.js";

interface PutOff {
  title: string;
  meaning: string;
  fields: Field[];
  done: Done;
  save(call: Call, id: string, given: Values): Promise<Schedule>;
}

const UNTIL: Field = {
  name: "until",
  label: "Until",
  placeholder: "2h",
  hint: "A delay, or a time like 2030-03-01 08:00 in the schedule's zone.",
};

export const snoozeForm = putOffForm({
  title: "Snooze",
  meaning: "One run then, in place of any up to it",
  fields: [UNTIL],
  done: "snoozed",
  save: (call, id, given) => snoozeSchedule(call, { id }, parseInput(Snooze, given)),
});

export const pauseForm = putOffForm({
  title: "Pause",
  meaning: "Nothing fires meanwhile, and retries wait",
  fields: [
    { ...UNTIL, placeholder: "It is resumed" },
    { name: "reason", label: "Reason", hint: "For whoever wonders why." },
  ],
  done: "paused",
  save: (call, id, given) => pauseSchedule(call, { id }, parseInput(Pause, { until: null, reason: null, ...given })),
});

function putOffForm(form: PutOff): (visit: Visit, id: string) => Promise<Page | Response> {
  const names = form.fields.map(({ name }) => name);
  const controls = { all: names, multiline: [] };
  return async (visit, id) => {
    authorize(visit, "schedules:write");
    const page = (state: FormState, name: string): Page =>
      editorPage(visit, state, {
        title: form.title,
        below: name,
        parent: { title: name, path: `/schedules/${encodeURIComponent(id)}` },
        saveLabel: form.title,
        body: html`<div class="stack">${card(form.meaning, fieldGrid(state, form.fields))}</div>`,
      });
    const posted = await readForm(visit, controls);
    if (!posted) {
      const schedule = await getSchedule(visit, { id });
      // A blank field removes what the present pause has, so the form starts with those values.
      const initial = { until: schedule.paused_until ?? "", reason: schedule.pause_reason ?? "" };
      return page({ ...openForm(controls, initial, false), errors: {}, status: 200 }, nameOf(schedule));
    }
    try {
      const given = Object.fromEntries(Object.entries(posted.values).filter(([, text]) => text.trim()));
      const saved = await form.save(visit, id, given);
      return await finishSaving(visit, `/schedules/${saved.id}`, form.done, saved.warnings);
    } catch (error) {
      const failure = placeFailure(visit, error, ({ field = "" }) => (names.includes(field) ? field : "form"));
      return page({ ...posted, ...failure }, `Schedule ${id}`);
    }
  };
}
