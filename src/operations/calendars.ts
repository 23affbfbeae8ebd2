import { type Days, dateOf, formatDate, readDays, readHolidayNames, showDays } from "../calendar/index.js";
import type {
  CalendarPage,
  PutCalendar,
  PutCalendarQuery,
  SavedCalendar,
  WorkingDayCalendar,
} from "../contract/calendars.js";
import { TicklessError } from "../contract/errors.js";
import { type Warning, withWarnings } from "../contract/warnings.js";
import { iso } from "../core/time.js";
import { replanCalendars } from "../engine/chores/replan-calendars.js";
import { tolerate } from "../engine/log.js";
import * as store from "../store/calendars/calendars.js";
import { type Database, untilFresh } from "../store/database.js";
import { findDroppedRuns } from "./calendar-edits.js";
import { authorize, type Call, notFound } from "./caller.js";
import { describeUsers } from "./in-use.js";
import { type PageRequest, pageEnd, readPage } from "./pages.js";
import { requireMatch, whileMatching, withEtag } from "./versions.js";

/** Keeps a page of the largest calendars within a few megabytes. */
const MAX_PAGE_SIZE = 100;

export async function putCalendar(
  call: Call,
  id: string,
  input: PutCalendar,
  { dry_run }: PutCalendarQuery = {},
): Promise<SavedCalendar> {
  authorize(call, "workflows:write");
  const now = call.clock.now();
  // The parser is loaded only for a feed.
  const feed =
    typeof input.ics === "string"
      ? (await import("../calendar/feed/read.js")).readFeed(input.ics, now, input)
      : undefined;
  const days = readDays(input, feed);
  const names = readHolidayNames(input, days, feed);
  const current = await store.findCalendar(call.database, id);
  const { dropped_runs, ...dropped } = await findDroppedRuns(call, current, days);
  const warnings = [...dropped.warnings, ...(feed?.warnings ?? []), ...allPast(days, now)];
  if (dry_run) {
    requireMatch(call, "calendar", current);
    const unsaved = {
      id,
      days,
      holiday_names: names,
      revision: 0,
      replanning: false,
      created_at: current?.created_at ?? now,
      updated_at: now,
    };
    return withWarnings({ ...present(unsaved), dropped_runs }, warnings);
  }
  await call.wakeups.beforeWrite();
  const row = await write(call, id, (database) => store.saveCalendar(database, now, id, days, names));
  // The edit is saved, and the ticks finish a pass that fails here.
  const isDone = !row.replanning || (await tolerate(call.log, "postgres", replanCalendars(call, id)));
  return withWarnings({ ...present({ ...row, replanning: !isDone }), dropped_runs }, warnings);
}

/** Any key may use a calendar, so any key may read one. */
export async function getCalendar({ database }: Call, id: string): Promise<WorkingDayCalendar> {
  const row = await store.findCalendar(database, id);
  if (!row) throw notFound("calendar", id);
  return present(row);
}

export async function listCalendars({ database }: Call, query: PageRequest): Promise<CalendarPage> {
  const page = readPage("calendars", query);
  const listed = await store.listCalendars(database, { ...page, limit: Math.min(page.limit, MAX_PAGE_SIZE) });
  return { calendars: listed.rows.map(present), ...pageEnd("calendars", listed) };
}

export async function deleteCalendar(call: Call, id: string): Promise<void> {
  authorize(call, "workflows:write");
  const result = await write(call, id, (database) => store.deleteUnusedCalendar(database, id));
  if (result === "missing") throw notFound("calendar", id);
  if (result === "deleted") return;
  const reason = `${await describeUsers(call, { calendar_id: id })} Cancel them, or change their calendar_id, first.`;
  throw new TicklessError("calendar_in_use", reason);
}

/** Only a write under If-Match needs to read the calendar first. */
function write<Result>(call: Call, id: string, commit: (database: Database) => Promise<Result>): Promise<Result> {
  return untilFresh(async () => {
    const current = call.ifMatch && (await store.findCalendar(call.database, id));
    requireMatch(call, "calendar", current);
    return commit(whileMatching(call, "calendars", current));
  });
}

function present(row: store.CalendarRow): WorkingDayCalendar {
  const { id, days, replanning, created_at, updated_at } = row;
  const lists = showDays(days);
  const named = lists.holidays.map((date) => [date, row.holiday_names?.[date]]).filter(([, name]) => name);
  const times = { created_at: iso(created_at), updated_at: iso(updated_at) };
  return withEtag(row, { id, ...lists, holiday_names: Object.fromEntries(named), replanning, ...times });
}

function allPast({ holidays }: Days, now: number): Warning[] {
  const last = holidays.at(-1);
  if (last === undefined || last >= dateOf(now) - 1) return [];
  return [{ code: "holidays_run_out", detail: `The last holiday, ${formatDate(last)}, is past. Add the coming ones.` }];
}
