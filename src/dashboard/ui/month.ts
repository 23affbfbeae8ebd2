/** A month is written as 2027-03, and a date counts days since 1970-01-01. */
import { html } from "hono/html";
import { DAY, dateOf, formatDate, isDayOff, toWall, weekdayOf } from "../../calendar/index.js";
import type { WorkingDayCalendar } from "../../contract/calendars.js";
import { iso } from "../../core/time.js";
import type { Day } from "../../operations/schedules/month.js";
import { type Content, type Html, here, type Visit } from "../visit.js";
import { counted, nameOf, number } from "./words.js";

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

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
export function clockIn(instant: string, zone: string): string {
  return iso(toWall(Date.parse(instant), zone))
    .slice(11, 19)
    .replace(/:00$/, "");
}

export function monthGrid(visit: Visit, days: Day[], zone: string, calendar: WorkingDayCalendar | undefined): Html {
  const today = dateOf(toWall(visit.now, zone));
  const cells = days.map((day) => {
    const date = formatDate(day.date);
    const off =
      calendar &&
      isDayOff(calendar, date) &&
      (calendar.holidays.includes(date) ? (calendar.holiday_names[date] ?? "holiday") : "day off");
    const weekday = (weekdayOf(day.date) + 6) % 7;
    const title = html`<span class="weekday">${WEEKDAYS[weekday]} </span>${new Date(day.date * DAY).getUTCDate()}`;
    return html`<li class="day column-${weekday + 1} ${off && "off"} ${day.date < today && "past"}" data-key="${date}" ${day.date === today && html`aria-current="date"`}>
      <p><strong>${title}</strong>${off && html` <span class="sub line" title="${off}">${off}</span>`}</p>${runsOf(visit, day, zone)}</li>`;
  });
  return html`<div class="month"><div class="weekdays" aria-hidden="true">${WEEKDAYS.map((name) => html`<span>${name}</span>`)}</div><ol>${cells}</ol></div>`;
}

/** A run leads to its schedule's runs on that day, where it can be changed. The count leads to all of the day's. */
function runsOf(visit: Visit, { date, shown, count, isAllShown, isWhole }: Day, zone: string): Content {
  const ofDay = (only?: number): string => here(visit, { day: formatDate(date), month: null, only });
  const lines = shown.map((run) => {
    const name = nameOf({ ...run, id: run.schedule_id });
    const mark = run.skipped ? "skipped" : run.moved_from && "moved";
    return html`<a class="run line" href="${ofDay(run.schedule_id)}" title="${name}" data-fires="${Date.parse(run.scheduled_for)}"><span class="muted ${run.skipped && "is-skipped"}">${clockIn(run.scheduled_for, zone)}</span> <bdi class="${run.skipped && "is-skipped"}">${name}</bdi></a>${mark && html`<span class="run-mark">${mark}</span>`}`;
  });
  const total = isWhole ? counted(count, "run") : count === 0 ? "Not counted" : `${number(count)}+ runs`;
  return [lines, !(isWhole && isAllShown) && html`<a class="link" href="${ofDay()}">${total}</a>`];
}
