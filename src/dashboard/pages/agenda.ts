/** What will fire: a month at a glance, or with `day` the runs of one day. */
import { html } from "hono/html";
import { resolveZone, toWall } from "../../calendar/index.js";
import type { WorkingDayCalendar } from "../../contract/calendars.js";
import { TicklessError } from "../../contract/errors.js";
import { type Occurrence, OccurrenceQuery } from "../../contract/occurrences.js";
import { iso } from "../../core/time.js";
import { getCalendar } from "../../operations/calendars.js";
import { suggestCalendars } from "../../operations/monitoring/overview.js";
import { listOccurrences } from "../../operations/schedules/agenda.js";
import { listDays } from "../../operations/schedules/month.js";
import { getSchedule } from "../../operations/schedules/read.js";
import { suggestWorkflows } from "../../operations/workflows/overview.js";
import { filterValue, readFilter } from "../filters.js";
import { card, empty, heading, notice } from "../ui/blocks.js";
import { linkButton } from "../ui/controls.js";
import { scheduleLink, workflowLink } from "../ui/links.js";
import { badFilter, filterBar } from "../ui/lists.js";
import { clockIn, datesOfMonth, monthGrid, monthName, shiftMonth } from "../ui/month.js";
import { relative } from "../ui/time.js";
import { type Content, type Html, here, href, orRefusal, type Page, type Visit } from "../visit.js";

const Filter = OccurrenceQuery.omit({ from: true, to: true, timezone: true, limit: true, cursor: true, status: true });
const RUNS_ON_A_PAGE = 100;

interface View {
  zone: string;
  /** Whose days off are marked. */
  calendar: WorkingDayCalendar | undefined;
}

export async function agendaPage(visit: Visit): Promise<Page> {
  const [workflows, calendars] = await Promise.all([suggestWorkflows(visit), suggestCalendars(visit)]);
  const shown = await orRefusal(async () => {
    const filter = readFilter(visit, Filter);
    const view = await readView(visit, filter.schedule_id, calendars);
    const day = filterValue(visit, "day");
    return { view, content: await (day ? dayCard(visit, filter, view, day) : monthCard(visit, filter, view)) };
  });
  const isRefused = shown instanceof TicklessError;
  const actions = linkButton({ label: "Calendars", icon: "schedules", to: href(visit, "/calendars") });
  const controls = isRefused ? null : viewControls(visit, shown.view, calendars);
  const body = html`${heading("Agenda", { below: "What will fire, and which days are off.", actions })}
    ${filterBar(visit, "Search by label or key", Object.keys(Filter.shape), workflows, controls)}
    ${isRefused ? html`<div class="card">${badFilter(visit, shown)}</div>` : shown.content}`;
  return { title: "Agenda", body, status: isRefused ? 400 : 200 };
}

/** One schedule's agenda starts in its own zone and calendar. */
async function readView(visit: Visit, scheduleId: number | undefined, calendars: string[]): Promise<View> {
  const schedule = scheduleId ? await getSchedule(visit, { id: String(scheduleId) }) : undefined;
  const zone = filterValue(visit, "timezone") ?? schedule?.timezone ?? visit.settings.defaultTimezone ?? "UTC";
  const id = filterValue(visit, "calendar_id") ?? (schedule ? schedule.calendar_id : calendars[0]);
  return { zone: resolveZone(zone, "timezone"), calendar: id ? await getCalendar(visit, id) : undefined };
}

function viewControls(visit: Visit, { zone, calendar }: View, calendars: string[]): Html {
  const ids = [...new Set([calendar?.id ?? "", ...calendars])];
  const options = ids.map((id) => html`<option value="${id}">${id ? `Days off: ${id}` : "No days off"}</option>`);
  const kept = ["month", "day"].map((name) => {
    const value = filterValue(visit, name);
    return value && html`<input type="hidden" name="${name}" value="${value}">`;
  });
  return html`<input class="choice" name="timezone" value="${zone}" aria-label="Time zone" autocomplete="off">
    ${calendars.length > 0 && html`<select class="choice" name="calendarId" aria-label="Days off">${options}</select>`}${kept}`;
}

async function monthCard(visit: Visit, filter: OccurrenceQuery, { zone, calendar }: View): Promise<Html> {
  const present = iso(toWall(visit.now, zone)).slice(0, 7);
  const month = filterValue(visit, "month") ?? present;
  if (!/^2\d{3}-(0[1-9]|1[0-2])$/.test(month)) {
    throw new TicklessError("invalid_input", `must be a month, such as ${present}.`, "month");
  }
  const days = await listDays(visit, filter, datesOfMonth(month), zone);
  const steps = html`<div class="actions">
    ${month > present && linkButton({ label: "Earlier", to: here(visit, { month: shiftMonth(month, -1) }) })}
    ${linkButton({ label: "Later", to: here(visit, { month: shiftMonth(month, 1) }) })}</div>`;
  return card(monthName(month), monthGrid(visit, days, zone, calendar), steps);
}

async function dayCard(visit: Visit, filter: OccurrenceQuery, { zone }: View, day: string): Promise<Html> {
  if (!/^2\d{3}-\d\d-\d\d$/.test(day))
    throw new TicklessError("invalid_input", "must be a date, such as 2030-03-01.", "day");
  const range = { from: day, to: day, timezone: zone, limit: RUNS_ON_A_PAGE, cursor: filterValue(visit, "cursor") };
  const { occurrences, next_cursor, warnings = [] } = await listOccurrences(visit, { ...filter, ...range });
  const list =
    occurrences.length > 0
      ? html`<ol class="feed">${occurrences.map((run) => item(visit, run, zone))}</ol>`
      : empty("schedules", "Nothing will fire", "No run is planned for what is left of this day.");
  const later = next_cursor && linkButton({ label: "Later", to: here(visit, { cursor: next_cursor }) });
  const month = linkButton({ label: "Month", to: here(visit, { day: null, cursor: null, month: day.slice(0, 7) }) });
  const leftOut = warnings.map(({ detail }) => notice("warn", "Some runs are not shown", detail));
  return card(day, [leftOut, list, later && html`<div class="actions foot">${later}</div>`], month);
}

function item(visit: Visit, run: Occurrence, zone: string): Content {
  const at = Date.parse(run.scheduled_for);
  return html`<li data-key="${run.schedule_id} ${at}">
    <div><span class="line">${scheduleLink(visit, { ...run, id: run.schedule_id })}</span><span class="sub line">${workflowLink(visit, run.workflow_id)}${run.snoozed && " · snoozed"}</span></div>
    <div>${clockIn(run, zone)}<span class="sub" data-fires="${at}">${relative(visit, at)}</span></div>
  </li>`;
}
