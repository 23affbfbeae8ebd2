/** The quota of the caller's key. Every write of a schedule comes through here. */

import { findGapBelow } from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import { countLiveSchedules, expectLiveAtMost } from "../../store/schedules/quota.js";
import type { ScheduleRow, ScheduleSettings } from "../../store/schedules/read.js";
import type { Sql } from "../../store/sql.js";
import type { Call } from "../caller.js";

const RULE_FIELDS = ["cron", "custom_cron", "every", "rrule", "frequency", "run_at"] as const;

/** What an edit leaves as it is passes, since a key with more room may have set it. */
export function checkQuota({ caller }: Call, now: number, wanted: ScheduleSettings, current?: ScheduleRow): void {
  const { max_priority, min_interval_secs } = caller.quota;
  if (max_priority !== null && wanted.priority > max_priority && wanted.priority !== current?.priority) {
    const reason = `${wanted.priority} is over this key's quota, max_priority (${max_priority}). Lower it.`;
    throw new TicklessError("quota_exceeded", reason, "priority");
  }
  if (min_interval_secs === null || wanted.calendar === current?.calendar) return;
  const gap = findGapBelow(wanted.calendar, min_interval_secs * 1000, now);
  if (gap === null) return;
  const reason = `has occurrences ${gap / 1000} s apart, under this key's quota, min_interval_secs (${min_interval_secs}). Space them out.`;
  const field = RULE_FIELDS.find((name) => wanted.timing[name]?.trim());
  throw new TicklessError("quota_exceeded", reason, field);
}

/** The live schedules that count towards `max_schedules`. A key without that quota pays no query. */
export async function countTowardsQuota({ caller: { quota, scope }, database }: Call): Promise<number> {
  return quota.max_schedules === null ? 0 : countLiveSchedules(database, scope, quota.max_schedules);
}

/** Refuses to add more live schedules than fit. Answers the statements that keep it so when requests race. */
export async function guardScheduleCount(call: Call, added: number, counted?: number): Promise<Sql[]> {
  const { quota, scope } = call.caller;
  if (quota.max_schedules === null || added <= 0) return [];
  const room = quota.max_schedules - (counted ?? (await countTowardsQuota(call)));
  if (added <= room) return expectLiveAtMost(scope, quota.max_schedules - added);
  const reason = `This key's quota, max_schedules (${quota.max_schedules}), has room for ${room} more live schedules, not ${added}. Cancel some first.`;
  throw new TicklessError("quota_exceeded", reason);
}
