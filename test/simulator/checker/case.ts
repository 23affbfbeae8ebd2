import type { Evidence, Row } from "../evidence.js";
import { boundOf, MAX_SKEW } from "../fault-kinds.js";
import type { PlannedSchedule } from "../plan.js";

export type Case = ReturnType<typeof caseOf>;
export type Complain = (rule: string, detail: string) => void;

export const seconds = (time: number | null) => (time === null ? "never" : `${time / 1000}s`);
export const nameOf = ({ id, occurrence }: Pick<Row, "id" | "occurrence">) => `${id} (for ${seconds(occurrence)})`;

/** All the evidence about one schedule. */
export function caseOf(evidence: Evidence, schedule: PlannedSchedule) {
  const own = <T extends { key: string }>(items: T[]) => items.filter(({ key }) => key === schedule.key);
  // A refusal that follows a lost answer may be the echo of a success.
  const calls = own(evidence.calls).filter(({ status, tries }) => status < 300 || tries > 1);
  const skew = evidence.strikes.some(({ fault }) => fault === "clock-skew") ? MAX_SKEW : 0;
  return {
    ...schedule,
    evidence,
    calls,
    skew,
    isOneOff,
    isCreatedLater: schedule.calls[0]?.action === "create",
    isDeleted: calls.some(({ action }) => action === "delete"),
    rows: own(evidence.history),
    deliveries: own(evidence.deliveries),
    claims: own(evidence.claims),
    listed: own(evidence.schedules).at(0),
    jitter: schedule.policy.jitter_secs * 1000,
    /** Whether a fault that can cost an outcome struck between the two times. */
    wasInterrupted: (from: number, until: number) =>
      evidence.strikes.some((hit) => boundOf(hit.fault).repeats && hit.until >= from - skew && hit.at <= until + skew),
    /** The calls that may have given an execution a fresh set of attempts. */
    reopenings: ({ id, occurrence }: Pick<Row, "id" | "occurrence">) =>
      calls.filter(
        (call) =>
          (call.action === "retry-run" && call.executionId === id) ||
          (call.action === "backfill" && call.from <= occurrence && occurrence <= call.to) ||
          (call.action === "resume" && isOneOff(occurrence) && occurrence <= call.answeredAt + skew),
      ),
  };

  function isOneOff(occurrence: number) {
    const calendars = [schedule.calendar, ...calls.flatMap((call) => ("calendar" in call ? [call.calendar] : []))];
    return calendars.some((calendar) => calendar.kind === "once" && calendar.at === occurrence);
  }
}
