import type { ScheduleStatus } from "../../contract/vocabulary.js";
import { ALARM_PREFIX } from "../../core/mastra-alarms.js";
import { type OwnerFilter, type Scope, visible } from "../scope.js";
import { allOf, raw, type Sql, sql } from "../sql.js";

/** Filters on what a schedule is called. They also select its executions. */
export interface NameFilter {
  q?: string | null;
  /** The workflows whose address holds `q`. Their schedules match it too. */
  addressed?: string[];
  tag?: string | null;
}

export interface ScheduleSearch extends OwnerFilter, NameFilter {
  status?: ScheduleStatus | "live" | null;
  calendar_id?: string | null;
  /** False leaves out the alarms of Mastra apps. */
  alarms?: boolean;
}

/** `isAlarm` in core/mastra-alarms.ts, as a condition on a schedule's columns. */
export const IS_ALARM = raw(`((starts_with(workflow_id, '${ALARM_PREFIX}')
  and (key = 'wf_' || workflow_id or starts_with(key, '${ALARM_PREFIX}'))) is true)`);

const RUNNING_IDS = raw("(select schedule_id from tickless.executions where status = 'running')");

/** A condition on the schedules aliased `s`. */
export function matchingSchedules(scope: Scope, search: ScheduleSearch): Sql {
  const { status, calendar_id, q, addressed, tag, alarms, ...owner } = search;
  const isActive = status === "pending" || status === "running";
  const executionId = executionIdIn(q);
  return allOf(
    visible("s", scope, owner),
    raw("not s.is_alert"),
    alarms === false && sql`not ${IS_ALARM}`,
    status === "live" ? raw("s.finished_at is null") : status && sql`s.state = ${isActive ? "active" : status}`,
    !!calendar_id && sql`s.calendar ->> 'calendarId' = ${calendar_id}`,
    status === "running" && sql`s.id in ${RUNNING_IDS}`,
    status === "pending" && sql`not exists (select from ${RUNNING_IDS} running where schedule_id = s.id)`,
    !!executionId && sql`s.id = (select schedule_id from tickless.executions where id = ${executionId})`,
    matchesNames({ q: executionId ? null : q, addressed, tag }),
  );
}

/**
 * Matches the schedules aliased `s` by text and by tag. The text is taken literally, so `%` and `_` are no wildcards.
 */
export function matchesNames({ q, addressed = [], tag }: NameFilter): Sql {
  const isNamed = sql`s.search_text <> chr(10) and strpos(s.search_text, lower(${q})) > 0`;
  return allOf(
    !!q && (addressed.length > 0 ? sql`(${isNamed} or s.workflow_id = any(${addressed}))` : isNamed),
    !!tag && sql`s.tags <> '{}' and s.tags @> array[${tag}]::text[]`,
  );
}

/** A search for a whole `webhook-id`, as copied from a consumer's log, means that execution. */
export function executionIdIn(q: string | null | undefined): string | undefined {
  return /^exe_[0-9a-f]{28}$/.exec(q?.toLowerCase() ?? "")?.[0];
}
