import { occurrencesOf } from "../calendars.js";
import type { Row } from "../evidence.js";
import { isOpen } from "./blocked.js";
import { type Case, type Complain, nameOf, seconds } from "./case.js";
import { wasSuperseded } from "./catch-up.js";
import { wasOutcomeLost } from "./excuses.js";
import { isStillHeld } from "./held.js";
import type { Owed } from "./owed.js";
import { isRunOf, snoozesOf, wasPutOff, wasSnoozedAway } from "./putting-off.js";
import { hasRightToStop } from "./retries.js";
import { wasMovedAway } from "./timers.js";
import { versionsOf, waitsForOpening, wasMovedIntoPast } from "./working-days.js";

const covers = (row: Row, time: number) => row.occurrence <= time && time <= row.lastOccurrence;
const countsAsRun = ({ trigger, status }: Row) => trigger === "schedule" && status !== "skipped" && status !== "missed";
const hasRunOut = ({ policy, rows }: Case) => rows.filter(countsAsRun).length >= (policy.max_runs ?? Infinity);

/** P1: every occurrence is on record, once, and nothing else is. */
export function checkRecord(schedule: Case, { required, allowed }: Owed, complain: Complain) {
  const rows = schedule.rows.filter((row) => row.trigger !== "manual" && !wasMovedIntoPast(schedule, row));
  const owedUntil = hasRunOut(schedule) ? Math.max(...rows.map((row) => row.lastOccurrence)) : Infinity;
  for (const time of required) {
    if (time > owedUntil || rows.some((row) => covers(row, time))) continue;
    complain("P1 nothing lost", `the occurrence at ${seconds(time)} is not in the history`);
  }
  // What was planned before an edit of the working days may stay on record as skipped.
  const wasTakenOff = ({ status, occurrence }: Row) =>
    status === "skipped" && versionsOf(schedule).some(({ calendar }) => occurrencesOf(calendar).includes(occurrence));
  for (const row of rows) {
    if (!allowed.has(row.occurrence) && !wasTakenOff(row))
      complain("P1 nothing invented", `${nameOf(row)} is no occurrence`);
    const twin = row.trigger === "schedule" && rows.find((other) => other !== row && covers(other, row.occurrence));
    if (twin) complain("P2 on record once", `${nameOf(row)} is also covered by ${nameOf(twin)}`);
    if (row.missedCount === 0) continue;
    const within = (times: Set<number>) => [...times].filter((time) => covers(row, time)).length;
    if (row.missedCount < within(required) || row.missedCount > within(allowed)) {
      complain("P1 missed count", `${nameOf(row)} counts ${row.missedCount} up to ${seconds(row.lastOccurrence)}`);
    }
  }
  if (rows.filter(countsAsRun).length > (schedule.policy.max_runs ?? Infinity)) complain("max_runs", "is exceeded");

  const triggers = schedule.calls.filter(({ action }) => action === "trigger");
  const least = triggers.filter(({ status }) => status === 202).length;
  const most = triggers.reduce((sum, { tries }) => sum + tries, 0);
  const isSnoozed = ({ occurrence }: Row) => snoozesOf(schedule).some(({ until }) => until === occurrence);
  const manual = schedule.rows.filter((row) => row.trigger === "manual" && !isSnoozed(row)).length;
  if (manual < least || manual > most) complain("P1 nothing lost", `${least} triggers left ${manual} manual runs`);
}

/** P1: every execution has ended, and what the history says of it is true. */
export function checkEndings(schedule: Case, complain: Complain) {
  for (const row of schedule.rows) {
    if (row.finishedAt === null) {
      if (isStillHeld(schedule, row)) continue;
      if (waitsForOpening(schedule, row)) continue;
      complain(
        "P1 nothing stranded",
        `${nameOf(row)} is still ${row.status}, waiting for ${row.waitingFor ?? "nothing"}`,
      );
    } else if (!isJustified(schedule, row, row.finishedAt) || (row.status !== "success" && !row.error)) {
      complain("P1 true reason", `nothing explains why ${nameOf(row)} is ${row.status}: ${row.error}`);
    }
  }
}

function isJustified(schedule: Case, row: Row, finishedAt: number) {
  const { policy, calls, skew } = schedule;
  const deliveries = schedule.deliveries.filter(({ id }) => id === row.id);
  // A run ends at its answer. A cancel that comes before that outcome is written still stops its retry.
  const writtenAt = schedule.evidence.changesOf(row.id).findLast(({ status }) => status === "cancelled")?.at ?? 0;
  const followed = (...actions: string[]) =>
    calls.some(
      (call) =>
        actions.includes(call.action) &&
        (call.executionId ?? row.id) === row.id &&
        call.sentAt <= Math.max(finishedAt + skew, writtenAt) &&
        call.answeredAt + skew >= row.occurrence,
    );
  switch (row.status) {
    case "success":
      return deliveries.some(({ said }) => said === "success");
    case "failed": {
      const last = deliveries.at(-1);
      // A retry that turns out to be too late is claimed, and gives its attempt back unsent.
      const claim = schedule.claims.findLast((each) => each.id === row.id && !schedule.wasHandedBack(each));
      const attempts = claim?.attempt ?? 0;
      const hasFailed =
        last?.attempt === attempts
          ? !["success", "snooze"].includes(last.said) || schedule.wentUnheard(last)
          : wasOutcomeLost(schedule.evidence, claim);
      if (!hasFailed) return false;
      if (last?.said === "give-up") return true;
      if (policy.max_retries === null) return hasRightToStop(schedule, row, attempts);
      const snoozes = deliveries.filter((each) => each.said === "snooze" && !schedule.wentUnheard(each)).length;
      return attempts - snoozes > policy.max_retries;
    }
    case "cancelled": {
      if (row.trigger === "manual" && snoozesOf(schedule).some(({ until }) => until > row.occurrence)) return true;
      if (wasSnoozedAway(schedule, row)) return true;
      if (!schedule.calendar) return wasMovedAway(schedule, row, "set");
      // A one-off's run gives way when its schedule gets another time. No other occurrence may.
      if (schedule.isOneOff(row.occurrence) && wasMovedAway(schedule, row, "retime")) return true;
      // A pause cancels only a run that was asked for, if the schedule finished just before, since no resume can follow.
      const isAskedFor = row.trigger === "manual" || schedule.reopenings(row).length > 0;
      const hasFinished = ["completed", "failed"].includes(schedule.listed?.status);
      return followed("cancel", "cancel-run") || (isAskedFor && hasFinished && followed("pause"));
    }
    case "skipped":
      if (wasPutOff(schedule, row)) return true;
      // A snooze's run waits its turn.
      if (snoozesOf(schedule).some((snooze) => isRunOf(snooze, row))) return false;
      return policy.overlap === "skip" && schedule.rows.some((other) => other !== row && wasInTheWay(other));
    default: {
      const isExpired = finishedAt - row.lastOccurrence > (policy.expires_after_secs ?? Infinity) * 1000;
      if (wasMovedIntoPast(schedule, row)) return true;
      return isExpired || wasSuperseded(schedule, row) || followed("pause", "cancel", "retime", "backfill");
    }
  }

  function wasInTheWay(other: Row) {
    const wasClaimed = schedule.claims.some(({ id, at }) => id === other.id && at <= finishedAt + skew);
    const closing = schedule.evidence
      .changesOf(other.id)
      .findLast((change, index, all) => index > 0 && isOpen(all[index - 1]) && !isOpen(change));
    const states = schedule.evidence.changesOf(other.id).filter(({ at }) => at <= finishedAt + skew);
    const since = states.findLastIndex(({ at }) => at < row.occurrence - skew);
    const wasHeldThroughout = since >= 0 && states.slice(since).every(({ isHeld }) => isHeld);
    return wasClaimed && !wasHeldThroughout && (closing?.at ?? Infinity) + skew >= row.occurrence;
  }
}

/** No schedule is left without its next occurrence, and none goes on that should not. */
export function checkFuture(schedule: Case, { finalStates }: Owed, complain: Complain) {
  const { listed, jitter, evidence } = schedule;
  const fits = finalStates.some(({ mode, calendar }) => {
    if (mode === "absent" || !listed) return mode === "absent" && !listed;
    const next = hasRunOut(schedule) ? undefined : occurrencesOf(calendar).find((time) => time > evidence.endedAt);
    if (mode === "active" && next !== undefined) {
      return listed.status === "pending" && listed.nextRunAt !== null && isWithinJitter(next, listed.nextRunAt);
    }
    // A stop that comes just after the last run leaves the schedule as that run ended it.
    const hasRunToEnd = schedule.rows.some((row) => row.lastOccurrence === occurrencesOf(calendar).at(-1));
    const finished = mode === "active" || hasRunToEnd ? ["completed", "failed"] : [];
    // Its last run may still wait for its hours.
    const active = schedule.rows.some((row) => row.finishedAt === null) ? ["pending"] : finished;
    const statuses = { active, paused: ["paused", ...finished], ended: ["cancelled", ...finished] };
    return listed.nextRunAt === null && statuses[mode].includes(listed.status);
  });
  if (fits) return;
  complain("P1 next occurrence", `the schedule is ${listed?.status}, next at ${seconds(listed?.nextRunAt ?? null)}`);

  function isWithinJitter(next: number, time: number) {
    return next <= time && time <= next + jitter;
  }
}
