/** What will fire: a month at a glance, or with `day` the runs of one day. */
import { html } from "hono/html";
import { resolveZone, toWall } from "../../calendar/index.js";
import type { WorkingDayCalendar } from "../../contract/calendars.js";
import { TicklessError } from "../../contract/errors.js";
import { fields, integerInQuery } from "../../contract/fields.js";
import { type Occurrence, OccurrenceQuery } from "../../contract/occurrences.js";
import { iso } from "../../core/time.js";
import { getCalendar } from "../../operations/calendars.js";
import { suggestCalendars } from "../../operations/monitoring/overview.js";
import { listOccurrences } from "../../operations/schedules/agenda.js";
import { listDays } from "../../operations/schedules/month.js";
import { getSchedule } from "../../operations/schedules/read.js";
import { suggestWorkflows, withAddresses } from "../../operations/workflows/overview.js";
import { ADDRESS_FILTERS, filterValue, readFilter } from "../filters.js";
import { card, empty, heading, notice } from "../ui/blocks.js";
import { linkButton } from "../ui/controls.js";
import { scheduleLink, workflowLink } from "../ui/links.js";
import { badFilter, filterBar } from "../ui/lists.js";
import { clockIn, datesOfMonth, monthGrid, monthName, shiftMonth } from "../ui/month.js";
import { runControls, runMark } from "../ui/run-controls.js";
import { relative } from "../ui/time.js";
import { type Content, type Html, here, href, orRefusal, type Page, type Visit } from "../visit.js";

const Filter = OccurrenceQuery.omit({
  from: true,
  to: true,
  timezone: true,
  limit: true,
  cursor: true,
  status: true,
  with_skipped: true,
}).extend(ADDRESS_FILTERS);
const Only = fields({ only: integerInQuery(1, Number.MAX_SAFE_INTEGER).optional() });
const RUNS_ON_A_PAGE = 100;
/** No calendar's id can start with this sign. */
const NO_DAYS_OFF = "~none";

interface View {
  zone: string;
  /** Whose days off are marked. */
  calendar: WorkingDayCalendar | undefined;
}

export async function agendaPage(visit: Visit): Promise<Page> {
  const [workflows, calendars] = await Promise.all([suggestWorkflows(visit), suggestCalendars(visit)]);
  const shown = await orRefusal(async () => {
    const filter = await withAddresses(visit, readFilter(visit, Filter));
    const view = await readView(visit, filter, calendars);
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

/** The days off are those that were chosen, or else those of the calendar or the schedule that the agenda is about. */
async function readView(visit: Visit, filter: OccurrenceQuery, calendars: string[]): Promise<View> {
  const schedule = filter.schedule_id ? await getSchedule(visit, { id: String(filter.schedule_id) }) : undefined;
  const zone = filterValue(visit, "timezone") ?? schedule?.timezone ?? visit.settings.defaultTimezone ?? "UTC";
  const asked = filterValue(visit, "daysOff") ?? filter.calendar_id;
  if (asked && asked !== NO_DAYS_OFF)
    return { zone: resolveZone(zone, "timezone"), calendar: await getCalendar(visit, asked) };
  // Among several calendars, any one would be a guess. A finished schedule may name one that has been deleted.
  const implied = schedule ? schedule.calendar_id : calendars.length === 1 && calendars[0];
  const found = !asked && implied ? await orRefusal(() => getCalendar(visit, implied)) : undefined;
  return { zone: resolveZone(zone, "timezone"), calendar: found instanceof TicklessError ? undefined : found };
}

function viewControls(visit: Visit, { zone, calendar }: View, calendars: string[]): Html {
  const chosen = calendar?.id ?? NO_DAYS_OFF;
  const options = [...new Set([chosen, NO_DAYS_OFF, ...calendars])].map(
    (id) => html`<option value="${id}">${id === NO_DAYS_OFF ? "No days off" : `Days off: ${id}`}</option>`,
  );
  const kept = ["month", "day"].map((name) => {
    const value = filterValue(visit, name);
    return value && html`<input type="hidden" name="${name}" value="${value}">`;
  });
  return html`<input class="choice" name="timezone" value="${zone}" aria-label="Time zone" autocomplete="off" ${!visit.query.has("timezone") && "data-zone-not-asked"}>
    ${calendars.length > 0 && html`<select class="choice" name="daysOff" aria-label="Days off">${options}</select>`}${kept}`;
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
  const { only } = readFilter(visit, Only);
  const query = { ...filter, ...range, schedule_id: only ?? filter.schedule_id, with_skipped: true };
  const { occurrences, next_cursor, warnings = [] } = await listOccurrences(visit, query);
  const list =
    occurrences.length > 0
      ? html`<ol class="feed runs">${occurrences.map((run) => item(visit, run, zone, day))}</ol>`
      : empty("schedules", "Nothing will fire", "No run is planned for what is left of this day.");
  const later = next_cursor && linkButton({ label: "Later", to: here(visit, { cursor: next_cursor }) });
  const month = linkButton({
    label: "Month",
    to: here(visit, { day: null, cursor: null, only: null, month: day.slice(0, 7) }),
  });
  const all = only && linkButton({ label: "All of this day", to: here(visit, { only: null, cursor: null }) });
  const leftOut = warnings.map(({ detail }) => notice("warn", "Some runs are not shown", detail));
  return card(
    day,
    [leftOut, list, later && html`<div class="actions foot">${later}</div>`],
    html`<div class="actions">${all}${month}</div>`,
  );
}

function item(visit: Visit, run: Occurrence, zone: string, day: string): Content {
  const at = Date.parse(run.scheduled_for);
  const agenda = here(visit).split("?")[1];
  const usual = (instant: string): string => {
    const date = iso(toWall(Date.parse(instant), zone)).slice(0, 10);
    return date === day ? clockIn(instant, zone) : `${date} ${clockIn(instant, zone)}`;
  };
  return html`<li data-key="${run.schedule_id} ${at}">
    <div><span class="line"><span class="${run.skipped && "is-skipped"}">${clockIn(run.scheduled_for, zone)} ${scheduleLink(visit, { ...run, id: run.schedule_id })}</span> ${runMark(run, usual)}</span>
      <span class="sub line">${workflowLink(visit, run.workflow_id)} · <span data-fires="${at}">${relative(visit, at)}</span></span></div>
    ${runControls(visit, run, { agenda, timezone: zone })}
  </li>`;
}
