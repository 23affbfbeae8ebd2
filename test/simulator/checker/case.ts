import type { Answer, Change, Delivery, Row } from "../evidence.js";
import { MAX_SKEW } from "../fault-kinds.js";
import type { PlannedSchedule } from "../plan.js";
import { releaseOf, wasOutcomeLost } from "./excuses.js";
import type { Indexed } from "./index-evidence.js";

export type Case = ReturnType<typeof caseOf>;
export type Complain = (rule: string, detail: string) => void;

export const seconds = (time: number | null) => (time === null ? "never" : `${time / 1000}s`);
export const nameOf = ({ id, occurrence }: Pick<Row, "id" | "occurrence">) => `${id} (for ${seconds(occurrence)})`;

/** All the evidence about one schedule. */
export function caseOf(evidence: Indexed, schedule: PlannedSchedule) {
  const { byKey } = evidence;
  const { key } = schedule;
  // A refusal that follows a lost answer may be the echo of a success.
  const calls = byKey.calls(key).filter(({ status, tries }) => status < 300 || tries > 1);
  const changes = byKey.changes(key);
  const claims = byKey.claims(key);
  const claimOf = (delivery: Delivery) =>
    claims.findLast(({ id, attempt, at }) => id === delivery.id && attempt === delivery.attempt && at <= delivery.at);
  const wasCutOff = ({ sender, objectCall }: Delivery) =>
    objectCall !== undefined && evidence.strikesOn(sender).some((hit) => hit.objectCall === objectCall);
  // A wrong clock counts if its invocation wrote to this schedule's rows, or may have taken one of its calls.
  const isSkewed = evidence.strikes.some(
    ({ fault, at, invocation }) =>
      fault === "clock-skew" &&
      (changes.some((change) => change.invocation === invocation) ||
        calls.some(({ sentAt, answeredAt }) => sentAt <= at && at <= answeredAt)),
  );
  const skew = isSkewed ? MAX_SKEW : 0;
  return {
    ...schedule,
    evidence,
    calls,
    skew,
    isOneOff,
    isCreatedLater: schedule.calls[0]?.action === "create",
    isDeleted: calls.some(({ action }) => action === "delete"),
    rows: byKey.rows(key),
    deliveries: byKey.deliveries(key),
    claims,
    changes,
    claimOf,
    listed: byKey.listed(key).at(0),
    jitter: schedule.policy.jitter_secs * 1000,
    /** Whether a fault kept what this consumer said from the table. */
    wentUnheard: (delivery: Delivery) =>
      (delivery.callback?.tries ?? 1) > 1 || wasCutOff(delivery) || wasOutcomeLost(evidence, claimOf(delivery)),
    wasHandedBack: (claim: Change) => releaseOf(evidence, claim)?.attempt < claim.attempt,
    /** The calls that may have given an execution a fresh set of attempts. */
    reopenings: ({ id, occurrence }: Pick<Row, "id" | "occurrence">) =>
      calls.filter(
        (call) =>
          (call.action === "retry-run" && call.executionId === id) ||
          (call.action === "backfill" && call.from <= occurrence && occurrence <= call.to) ||
          (call.action === "resume" &&
            isOneOff(occurrence) &&
            occurrence <= call.answeredAt + skew &&
            !wasOpenThroughout(id, call)),
      ),
  };

  /** A resume adds no second run to a one-off whose run is held or under way. */
  function wasOpenThroughout(id: string, { sentAt, answeredAt }: Answer) {
    const states = evidence.changesOf(id).filter(({ at }) => at <= answeredAt);
    return states[0]?.at < sentAt && states.every(({ status }) => status === "pending" || status === "running");
  }

  function isOneOff(occurrence: number) {
    const calendars = [schedule.calendar, ...calls.flatMap((call) => ("calendar" in call ? [call.calendar] : []))];
    return calendars.some((calendar) => calendar?.kind === "once" && calendar.at === occurrence);
  }
}
