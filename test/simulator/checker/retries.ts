// Automatic retries: none starts that the rules forbid, and none is left out that they owe.
import { DAY, HOUR, SECOND } from "../calendars.js";
import type { Delivery, Row } from "../evidence.js";
import { RETRY_AFTER } from "../fault-kinds.js";
import { type Case, type Complain, nameOf } from "./case.js";

const SURE_RETRIES = 3;
const MAX_TIMEOUTS = 8;
/** A claim may come one round trip before its second. */
const CLAIM_LEAD = 100;

const countAttempts = (deliveries: Delivery[]) => new Set(deliveries.map(({ attempt }) => attempt)).size;
const expiryOf = ({ policy }: Case, ready: number) => ready + ((policy.expires_after_secs ?? Infinity) + 1) * SECOND;
const sinceLastSnooze = (deliveries: Delivery[]) =>
  deliveries.slice(deliveries.findLastIndex(({ said }) => said === "snooze") + 1);

/** The backoff before a retry, which counts from 1. Jitter makes it up to 1.2 times as long. */
const backoffOf = ({ policy }: Case, retry: number, jitter: number) =>
  Math.min(Math.max(policy.retry_delay_secs, 1) * SECOND * 2 ** (retry - 1) * jitter, HOUR);
const sumOver = (retries: number, wait: (retry: number) => number) =>
  Array.from({ length: retries }, (_, index) => wait(index + 1)).reduce((sum, each) => sum + each, 0);

/** When it was first due, which is its occurrence plus its jitter, or the time of a backfill. */
const readyOf = ({ evidence }: Case, row: Row) => evidence.changesOf(row.id)[0]?.dueAt ?? row.occurrence;

export function checkAutomaticRetries(schedule: Case, complain: Complain) {
  if (schedule.policy.max_retries !== null) return;
  const { deliveries, rows, evidence, skew } = schedule;
  for (const [index, delivery] of deliveries.entries()) {
    const row = rows.find(({ id }) => id === delivery.id);
    const earlier = deliveries
      .slice(0, index)
      .filter(({ id, attempt }) => id === row?.id && attempt < delivery.attempt);
    const failures = sinceLastSnooze(earlier);
    const followsSnooze = earlier.some(({ attempt, said }) => attempt === delivery.attempt - 1 && said === "snooze");
    if (!row || delivery.attempt === 1 || followsSnooze || schedule.reopenings(row).length > 0) continue;

    const claimedAt = schedule.claimOf(delivery)?.at ?? delivery.at;
    const ready = readyOf(schedule, row);
    const retry = delivery.attempt - 1 - countAttempts(earlier.filter(({ said }) => said === "snooze"));
    const hasCome = ({ id, trigger, occurrence }: Row) =>
      trigger !== "manual" &&
      ready < occurrence &&
      occurrence <= claimedAt - skew &&
      evidence.changesOf(id)[0]?.at < claimedAt;
    const refusals = failures.filter((each) => each.said === "failure" && !schedule.wentUnheard(each));
    const breaches = {
      "past expires_after_secs": claimedAt - skew >= expiryOf(schedule, ready),
      "after the next occurrence": retry > SURE_RETRIES && rows.some(hasCome),
      "after eight timeouts": countAttempts(failures.filter(({ said }) => said === "nothing")) >= MAX_TIMEOUTS,
      "after a day of backoff": sumOver(countAttempts(refusals), (each) => backoffOf(schedule, each, 1)) > DAY + HOUR,
    };
    for (const [breach, isTrue] of Object.entries(breaches)) {
      if (isTrue) complain("automatic retries", `attempt ${delivery.attempt} of ${nameOf(row)} came ${breach}`);
    }
  }
}

/** Whether the reason that a failed run's error gives for having no further retry is true. */
export function hasRightToStop(schedule: Case, row: Row, attempts: number) {
  const { skew, wentUnheard } = schedule;
  const deliveries = schedule.deliveries.filter(({ id }) => id === row.id);
  const heard = deliveries.filter((each) => each.said !== "nothing" && !wentUnheard(each));
  const retry = attempts - countAttempts(heard.filter(({ said }) => said === "snooze"));
  const backoff = backoffOf(schedule, retry, 1.2);
  const asked = deliveries.at(-1)?.fault === "consumer-fails" ? RETRY_AFTER : 0;
  const latestStart = row.finishedAt + skew + CLAIM_LEAD + Math.max(backoff, asked) + SECOND;
  const isNext = ({ trigger, occurrence }) =>
    trigger !== "manual" && row.occurrence < occurrence && occurrence <= latestStart;
  const reasons = {
    expires_after_secs: latestStart >= expiryOf(schedule, row.occurrence),
    "next occurrence": retry > SURE_RETRIES && schedule.changes.some(isNext),
    "timed out": attempts - countAttempts(heard) >= MAX_TIMEOUTS,
    "for a day": sumOver(retry, (each) => Math.max(backoffOf(schedule, each, 1.2), RETRY_AFTER) + SECOND) > DAY,
  };
  const given = row.error?.split("No more retries:")[1] ?? "";
  return Object.entries(reasons).some(([words, isTrue]) => isTrue && given.includes(words));
}
