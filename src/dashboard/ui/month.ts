/** A month is written as 2027-03, and a date counts days since 1970-01-01. */
import { html } from "hono/html";
import { DAY, dateOf, formatDate, isDayOff, toWall, weekdayOf } from "../../calendar/index.js";
import type { WorkingDayCalendar } from "../../contract/calendars.js";
import type { Occurrence } from "../../contract/occurrences.js";
import { iso } from "../../core/time.js";
import type { Day } from "../../operations/schedules/month.js";
import { type Content, type Html, here, href, type Visit } from "../visit.js";
import { nameOf, number } from "./words.js";

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const SCHEDULES_IN_A_DAY = 3;

export function shiftMonth(month: string, by: number): string {
  const start = new Date(month);
  return iso(start.setUTCMonth(start.getUTCMonth() + by)).slice(0, 7);
}

export function datesOfMonth(month: string): number[] {
  const [first, next] = [dateOf(Date.parse(month)), dateOf(Date.parse(shiftMonth(month, 1)))];
  return Array.from({ length: next - first }, (_, index) => first + index);
}

export function monthName(month: string): string {
  return new Date(month).toLocaleDateString("en-US", { month: "long", year: "numeric", timeZone: "UTC" });
}

/** With seconds only if it has some. */
export function clockIn({ scheduled_for }: Occurrence, zone: string): string {
  return iso(toWall(Date.parse(scheduled_for), zone))
    .slice(11, 19)
    .replace(/:00$/, "");
}

export function monthGrid(visit: Visit, days: Day[], zone: string, calendar: WorkingDayCalendar | undefined): Html {
  const today = dateOf(toWall(visit.now, zone));
  const runCounts = new Map<number, number>();
  for (const { schedule_id } of days.flatMap(({ runs }) => runs)) {
    runCounts.set(schedule_id, (runCounts.get(schedule_id) ?? 0) + 1);
  }
  const cells = days.map((day) => {
    const date = formatDate(day.date);
    const off = calendar && isDayOff(calendar, date) && (calendar.holidays.includes(date) ? "holiday" : "day off");
    const weekday = (weekdayOf(day.date) + 6) % 7;
    const title = html`<span class="weekday">${WEEKDAYS[weekday]} </span>${new Date(day.date * DAY).getUTCDate()}`;
    return html`<li class="day column-${weekday + 1} ${off && "off"} ${day.date < today && "past"}" data-key="${date}" ${day.date === today && html`aria-current="date"`}>
      <p><strong>${title}</strong>${off && html` <span class="sub">${off}</span>`}</p>${runsOf(visit, day, zone, runCounts)}</li>`;
  });
  return html`<div class="month"><div class="weekdays" aria-hidden="true">${WEEKDAYS.map((name) => html`<span>${name}</span>`)}</div><ol>${cells}</ol></div>`;
}

/** The first run of each of the rarest schedules, which frequent ones would hide, and a link to the rest. */
function runsOf(visit: Visit, { date, runs, isWhole }: Day, zone: string, runCounts: Map<number, number>): Content {
  const firsts = runs
    .filter((run, index) => runs.findIndex(({ schedule_id }) => schedule_id === run.schedule_id) === index)
    .sort((a, b) => (runCounts.get(a.schedule_id) ?? 0) - (runCounts.get(b.schedule_id) ?? 0))
    .slice(0, SCHEDULES_IN_A_DAY)
    .sort((a, b) => runs.indexOf(a) - runs.indexOf(b));
  const lines = firsts.map((run) => {
    const name = nameOf({ ...run, id: run.schedule_id });
    return html`<a class="run line" href="${href(visit, `/schedules/${run.schedule_id}`)}" title="${name}" data-fires="${Date.parse(run.scheduled_for)}"><span class="muted">${clockIn(run, zone)}</span> <bdi>${name}</bdi></a>`;
  });
  const count = runs.length === 0 ? "Not counted" : `${number(runs.length)}${isWhole ? "" : "+"} runs`;
  const all = html`<a class="link" href="${here(visit, { day: formatDate(date), month: null })}">${count}</a>`;
  return [lines, (!isWhole || runs.length > firsts.length) && all];
}
