// Skips and snoozes, their undoing, allowed hours and days off.
import type { ApiCall, Row } from "../evidence.js";
import { type Case, type Complain, nameOf, seconds } from "./case.js";
import { mayHaveApplied } from "./moved-runs.js";
import { isSurelyClosed, wasOnDayOff } from "./working-days.js";

/** A request leaves a little after the check of its hours. */
const ON_ITS_WAY = 1000;

export const snoozesOf = ({ calls }: Case) => calls.filter((call) => call.action === "snooze");

export const isRunOf = (call: ApiCall, { trigger, occurrence }: Row) =>
  call.action === "snooze" && trigger === "manual" && occurrence === call.until;

/** Whether the call takes this occurrence away, if it was in time. */
function covers(call: ApiCall, occurrence: number, since: number) {
  if (call.action === "skip") return call.occurrence === occurrence;
  return call.action === "snooze" && since < occurrence && occurrence <= call.until;
}

const undoOf = ({ calls }: Case, { action }: ApiCall) => calls.find((call) => call.action === `un${action}`);

/** Whether the skip or the snooze was surely taken back in time for this occurrence. */
function wasUndone(schedule: Case, call: ApiCall, occurrence: number) {
  const undo = undoOf(schedule, call);
  return undo?.status < 300 && (call.action === "skip" || undo.answeredAt + schedule.skew < occurrence);
}

/** Whether a call or a day off explains why this row is skipped. */
export function wasPutOff(schedule: Case, row: Row) {
  const { calls, skew, deliveries } = schedule;
  // A snooze also takes the place of an occurrence that is overdue, or whose outcome was lost.
  const isUnsent = !deliveries.some((each) => each.id === row.id && !schedule.wentUnheard(each));
  const wasAsked = calls.some(
    (call) =>
      !isRunOf(call, row) &&
      !wasUndone(schedule, call, row.occurrence) &&
      covers(call, row.occurrence, isUnsent ? 0 : call.sentAt - skew) &&
      call.sentAt <= row.finishedAt + skew,
  );
  return wasAsked || wasOnDayOff(schedule, row);
}

/** Whether a snooze took the place of an occurrence that had begun, and so cancelled its retry. */
export function wasSnoozedAway(schedule: Case, { id, trigger, occurrence, finishedAt }: Row) {
  const { claims, skew } = schedule;
  if (trigger === "manual") return false;
  return snoozesOf(schedule).some(
    ({ until, sentAt, answeredAt }) =>
      occurrence < until &&
      sentAt <= finishedAt + skew &&
      claims.some((claim) => claim.id === id && claim.at <= answeredAt + skew),
  );
}

export function checkPuttingOff(schedule: Case, complain: Complain) {
  const { calls, calendar, deliveries, rows, skew } = schedule;
  for (const delivery of deliveries) {
    if (delivery.trigger === "manual") continue;
    const call = calls.find((each) => each.status < 300 && covers(each, delivery.occurrence, each.answeredAt + skew));
    const undo = call && undoOf(schedule, call);
    const mayBeUndone = mayHaveApplied(undo) && undo.sentAt <= delivery.at;
    if (call && !mayBeUndone) complain("P9 put off", `${nameOf(delivery)} was sent in spite of a ${call.action}`);
    const claimedAt = schedule.claimOf(delivery)?.at ?? 0;
    const standsIn = (snooze: ApiCall) =>
      snooze.status < 300 &&
      delivery.occurrence < snooze.sentAt &&
      snooze.answeredAt + skew < claimedAt &&
      rows.some((row) => isRunOf(snooze, row) && row.status !== "cancelled");
    const isOwnRetry =
      delivery.attempt > 1 && delivery.trigger === "schedule" && schedule.reopenings(delivery).length === 0;
    if (isOwnRetry && snoozesOf(schedule).some(standsIn))
      complain("P9 put off", `${nameOf(delivery)} was retried in spite of a snooze`);
    const isJudged = calendar.hours || schedule.reopenings(delivery).length === 0;
    const times = [delivery.senderTime, (schedule.claimOf(delivery)?.at ?? delivery.at) - ON_ITS_WAY - skew];
    if (isJudged && times.every((time) => isSurelyClosed(schedule, time))) {
      complain(
        "P9 put off",
        `${nameOf(delivery)} was sent at ${seconds(delivery.at)}, outside its hours or on a day off`,
      );
    }
  }

  const snoozes = snoozesOf(schedule);
  for (const [index, { until, status }] of snoozes.entries()) {
    const next = snoozes[index + 1] ?? calls.find(({ action }) => action === "unsnooze");
    const run = rows.find((row) => row.trigger === "manual" && row.occurrence === until && row.status !== "cancelled");
    if (!run && status < 300 && !next)
      complain("P9 a yes means it happens", `the snooze until ${seconds(until)} left no run`);
    const wasReplaced = next?.status < 300 && next.answeredAt + skew < until - ON_ITS_WAY;
    if (wasReplaced && run?.startedAt)
      complain("P9 put off", `${nameOf(run)} ran although it was replaced or taken back`);
  }
}
