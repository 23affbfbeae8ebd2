import {
  type AgendaEntry,
  DAY,
  dateOf,
  mergeRuns,
  moveTo,
  type Place,
  readMoment,
  resolveZone,
  SECOND,
  skippedDateOf,
  startOfDate,
} from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import type { Occurrence, OccurrencePage, OccurrenceQuery } from "../../contract/occurrences.js";
import { SCOPE_FIELDS } from "../../contract/vocabulary.js";
import { nameIds, type Warning, withWarnings } from "../../contract/warnings.js";
import { pick } from "../../core/json.js";
import { iso } from "../../core/time.js";
import { withWorkingDays } from "../../store/calendars/working-days.js";
import { findPlannedSchedules, type PlannedSchedule } from "../../store/schedules/agenda.js";
import { authorize, type Call } from "../caller.js";
import { pageEnd, readPage } from "../pages.js";
import { readRange } from "../time-range.js";

const DEFAULT_DAYS = 30;
const MAX_YEARS_AHEAD = 10;
/** A page reads every recurring schedule that starts before it ends. */
const MAX_SCHEDULES_READ = 10_000;

/** What will be sent, by time and then by schedule. Snoozes are in, and skipped occurrences only on request. */
export async function listOccurrences(call: Call, query: OccurrenceQuery): Promise<OccurrencePage> {
  const scope = authorize(call, "schedules:read");
  const { from: _, to: __, timezone, limit: ___, cursor, with_skipped, ...search } = query;
  const { from, to } = readWindow(call, query);
  const { limit, after: position } = readPage("occurrences", query);
  const resumes = position !== undefined && position.time >= from;
  const after: Place = resumes ? { time: position.time, id: Number(position.id) || 0 } : { time: from, id: 0 };

  for (const count of [2 * limit + 100, MAX_SCHEDULES_READ]) {
    const schedules = await findPlannedSchedules(call.database, scope, search, { after, to, count: count + 1 });
    // Nothing is known of what comes after the first schedule that was left out.
    const [unread] = schedules.splice(schedules.at(-1)?.is_over_bytes ? -1 : count);
    const before = unread ? { time: unread.first_at, id: unread.id } : { time: to, id: Infinity };
    const planned = await withWorkingDays(call.database, schedules);
    const { entries, isCutShort, leftOut } = mergeRuns(
      planned,
      after,
      before,
      limit + 1,
      call.calendarBudget,
      with_skipped,
    );
    const page = entries.slice(0, limit);
    if (unread && !isCutShort && page.length < (count === MAX_SCHEDULES_READ ? 1 : limit)) continue;
    const last = unread || isCutShort || entries.length > limit ? (page.at(-1) ?? null) : null;
    const { next_cursor } = pageEnd("occurrences", { rows: [], total: 0, last });
    return withWarnings({ occurrences: page.map(presentOccurrence), next_cursor }, leftOutWarnings(leftOut));
  }
  const reason = `Over ${MAX_SCHEDULES_READ} recurring schedules, or 8 MiB of rules, would have to be read. Add a filter, such as tenant_id.`;
  throw new TicklessError("invalid_input", reason);
}

function leftOutWarnings(ids: number[]): Warning[] {
  if (ids.length === 0) return [];
  const detail = `Left out, because their runs in this time take too much work to find: schedules ${nameIds(ids)}. Ask for each by its schedule_id, or for an earlier or shorter time.`;
  return [{ code: "costly_timing", detail }];
}

export function readWindow({ clock, settings }: Call, query: OccurrenceQuery): { from: number; to: number } {
  const now = clock.now();
  const zone = query.timezone ? resolveZone(query.timezone, "timezone") : (settings.defaultTimezone ?? "UTC");
  // As with end_at, a bare date covers its whole day.
  const end = query.to && !query.to.includes(":") ? readMoment(query.to, "to") : undefined;
  const lastSecond = end?.form === "date" ? iso(startOfDate(dateOf(end.value) + 1, zone) - SECOND) : query.to;
  const range = readRange({ from: query.from, to: lastSecond }, now, zone);
  const from = Math.max(range.from ?? now, now + 1);
  if (from > now + MAX_YEARS_AHEAD * 366 * DAY) {
    throw new TicklessError("invalid_time", `is over ${MAX_YEARS_AHEAD} years ahead. Give an earlier time.`, "from");
  }
  return { from, to: range.to ?? from + DEFAULT_DAYS * DAY };
}

export function presentOccurrence({ schedule, time, isSkipped }: Omit<AgendaEntry<PlannedSchedule>, "id">): Occurrence {
  const isSnooze = time === schedule.snoozed_until;
  const move = isSnooze ? undefined : moveTo(schedule.calendar, time);
  return {
    schedule_id: schedule.id,
    scheduled_for: iso(time),
    snoozed: isSnooze,
    skipped: isSkipped,
    skipped_date: isSkipped && !isSnooze ? skippedDateOf(schedule, time) : null,
    moved_from: iso(move?.from ?? null),
    ...pick(schedule, ["key", "label", "workflow_id"]),
    timezone: schedule.calendar.timezone,
    ...pick(schedule, SCOPE_FIELDS),
  };
}
