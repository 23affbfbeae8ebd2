import { html } from "hono/html";
import type { WorkingDayCalendar } from "../../contract/calendars.js";
import { iso } from "../../core/time.js";
import { listCalendars } from "../../operations/calendars.js";
import { can } from "../../operations/caller.js";
import { readPage } from "../filters.js";
import { empty, heading } from "../ui/blocks.js";
import { confirmButton, linkButton } from "../ui/controls.js";
import { NEW } from "../ui/links.js";
import { type Column, noMatch, pager, table } from "../ui/lists.js";
import { mark } from "../ui/status.js";
import { NOTHING } from "../ui/time.js";
import { number } from "../ui/words.js";
import { type Content, href, type Page, type Visit } from "../visit.js";

export async function calendarsPage(visit: Visit): Promise<Page> {
  const { calendars, total } = await listCalendars(visit, readPage(visit));
  const create =
    can(visit.caller, "workflows:write") &&
    linkButton({ label: "New calendar", icon: "plus", look: "primary", to: href(visit, `/calendars/${NEW}`) });
  const text = "A calendar lists working days and holidays, so that a schedule can skip days off or move around them.";
  const list =
    calendars.length > 0
      ? [table(columns(visit), calendars), pager(visit, total)]
      : (noMatch(visit, {}) ?? empty("schedules", "No calendars yet", text, create));
  const body = html`${heading("Calendars", { below: "Working days and holidays.", actions: create })}<div class="card">${list}</div>`;
  return { title: "Calendars", parent: { title: "Agenda", path: "/agenda" }, body };
}

function columns(visit: Visit): Column<WorkingDayCalendar>[] {
  const today = iso(visit.now).slice(0, 10);
  const nextHoliday = ({ holidays, holiday_names }: WorkingDayCalendar): Content => {
    const next = holidays.find((date) => date >= today);
    if (next === undefined) return holidays.length > 0 ? mark("missed", "all are past") : NOTHING;
    return [next, holiday_names[next] && html`<span class="sub">${holiday_names[next]}</span>`];
  };
  return [
    {
      title: "Calendar",
      look: "main",
      cell: ({ id, replanning }) =>
        html`<a class="name line" href="${href(visit, "/agenda", { calendarId: id })}">${id}</a>${replanning && html`<span class="sub">Its last edit is still reaching its schedules.</span>`}`,
    },
    { title: "Working days", look: "wide", cell: ({ working_days }) => working_days.join(", ") },
    {
      title: "Holidays",
      cell: ({ holidays }) => [
        number(holidays.length),
        holidays.length > 0 && html`<span class="sub">to ${holidays.at(-1)}</span>`,
      ],
    },
    { title: "Next holiday", cell: nextHoliday },
    { title: "Actions", look: "end", cell: ({ id }) => can(visit.caller, "workflows:write") && actions(visit, id) },
  ];
}

function actions(visit: Visit, id: string): Content {
  const to = (action: string): string => href(visit, `/calendars/${encodeURIComponent(id)}/${action}`);
  const remove = confirmButton(
    { label: "Delete", icon: "trash", look: "danger", to: to("delete") },
    { title: `Delete ${id}?`, text: "It is refused while live schedules use the calendar.", yes: "Delete calendar" },
  );
  return html`<div class="actions">${linkButton({ label: "Edit", icon: "edit", to: to("edit") })}${remove}</div>`;
}
