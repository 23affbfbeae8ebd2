import { html } from "hono/html";
import { CalendarId, PutCalendar } from "../../contract/calendars.js";
import { parseInput } from "../../contract/parse.js";
import { getCalendar, putCalendar } from "../../operations/calendars.js";
import { card } from "../ui/blocks.js";
import { finishSaving } from "../ui/toast.js";
import type { Page, Visit } from "../visit.js";
import { editorPage, type FormState, fieldGrid } from "./editor.js";
import type { Field } from "./fields.js";
import { type Controls, type Filled, requireNew, type Values } from "./filled.js";
import { mergeLines } from "./merge.js";
import { settingsForm } from "./settings-form.js";

const LISTS = ["working_days", "holidays", "extra_working_days"] as const;
const CONTROLS: Controls = {
  all: ["calendar", ...LISTS, "ics"],
  multiline: ["holidays", "extra_working_days", "ics"],
  lists: { holidays: mergeLines, extra_working_days: mergeLines },
};

const ID: Field = { name: "calendar", label: "Id", placeholder: "office", hint: "Schedules use it by this name." };
const FIELDS: Field[] = [
  { name: "working_days", label: "Working days", placeholder: "MON-FRI" },
  {
    name: "holidays",
    label: "Holidays",
    rows: 6,
    isCode: true,
    placeholder: "2030-12-25",
    hint: "A date on each line.",
  },
  {
    name: "extra_working_days",
    label: "Extra working days",
    rows: 2,
    isCode: true,
    hint: "Worked whatever their weekday.",
  },
  {
    name: "ics",
    label: "Holiday feed",
    rows: 3,
    isCode: true,
    accepts: ".ics,text/calendar",
    placeholder: "BEGIN:VCALENDAR",
    hint: "The text of an .ics file. Its dates join the lists above.",
  },
];

export const calendarForm = settingsForm({
  controls: CONTROLS,
  read,
  save,
  controlOf({ field = "" }) {
    const control = field === "id" ? "calendar" : field.replace(/\[.*/, "");
    return CONTROLS.all.includes(control) ? control : "form";
  },
  page: formPage,
});

async function read(visit: Visit, id: string): Promise<{ stored: object; values: Values }> {
  const stored = await getCalendar(visit, id);
  const { working_days, holidays, extra_working_days } = stored;
  const values = {
    working_days: working_days.join(", "),
    holidays: holidays.join("\n"),
    extra_working_days: extra_working_days.join("\n"),
  };
  return { stored, values };
}

async function save(visit: Visit, filled: Filled, editedId: string): Promise<Response> {
  const id = editedId || parseInput(CalendarId, { id: filled.values.calendar }).id;
  if (!editedId) await requireNew(() => getCalendar(visit, id));
  const texts = [...LISTS, "ics"].map((name) => [name, filled.values[name]]);
  const input = parseInput(PutCalendar, Object.fromEntries(texts.filter(([, text]) => text?.trim())));
  return finishSaving(visit, "/calendars", "calendar-saved", (await putCalendar(visit, id, input)).warnings);
}

function formPage(visit: Visit, state: FormState, id: string): Page {
  const isNew = id === "";
  return editorPage(visit, state, {
    title: isNew ? "New calendar" : "Edit calendar",
    below: isNew ? "Which days are worked." : `${id}. A change reaches every schedule that uses it.`,
    parent: { title: "Calendars", path: "/calendars" },
    saveLabel: isNew ? "Create calendar" : "Save changes",
    body: html`<div class="stack">${card("Days", fieldGrid(state, isNew ? [ID, ...FIELDS] : FIELDS))}</div>`,
  });
}
