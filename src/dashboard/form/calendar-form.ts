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
import { linesOf, mergeLines } from "./merge.js";
import { settingsForm } from "./settings-form.js";

const TEXTS = ["working_days", "holidays", "extra_working_days", "ics", "include", "exclude"] as const;
const CONTROLS: Controls = {
  all: ["calendar", ...TEXTS],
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
    placeholder: "2030-12-25 Christmas",
    hint: "A date on each line, with its name if you like.",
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
  {
    name: "include",
    label: "Include",
    placeholder: "Federal Holiday",
    hint: "Take only the feed's events that mention one of these. Put commas between them.",
  },
  { name: "exclude", label: "Exclude", placeholder: "School", hint: "Leave out the events that mention one of these." },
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
  const { working_days, holidays, holiday_names, extra_working_days } = stored;
  const values = {
    working_days: working_days.join(", "),
    holidays: holidays.map((date) => `${date} ${holiday_names[date] ?? ""}`.trim()).join("\n"),
    extra_working_days: extra_working_days.join("\n"),
  };
  return { stored, values };
}

async function save(visit: Visit, filled: Filled, editedId: string): Promise<Response | string> {
  const id = editedId || parseInput(CalendarId, { id: filled.values.calendar }).id;
  if (!editedId) await requireNew(() => getCalendar(visit, id));
  const texts = TEXTS.map((name) => [name, filled.values[name]]).filter(([, text]) => text?.trim());
  const input = parseInput(PutCalendar, { ...Object.fromEntries(texts), ...holidaysOf(filled) });
  const tried = editedId ? await putCalendar(visit, id, input, { dry_run: true }) : undefined;
  const question = tried?.warnings?.find(({ code }) => code === "runs_dropped")?.detail;
  if (question && question !== filled.confirmed) return question;
  return finishSaving(visit, "/calendars", "calendar-saved", (await putCalendar(visit, id, input)).warnings);
}

/** A stored name, such as a feed's "9/11 Memorial", could be taken for a second date. So it is sent apart from its line. */
function holidaysOf({ values, shown }: Filled): { holidays?: string; holiday_names?: Record<string, string> } {
  const stored = new Set(linesOf(shown.holidays));
  const lines = linesOf(values.holidays);
  const dateOf = (line: string): string => line.split(" ", 1).join("");
  const names = lines.filter((line) => stored.has(line)).map((line) => [dateOf(line), line.slice(dateOf(line).length)]);
  const holidays = lines.map((line) => (stored.has(line) ? dateOf(line) : line)).join("\n");
  return lines.length > 0 ? { holidays, holiday_names: Object.fromEntries(names) } : {};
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
