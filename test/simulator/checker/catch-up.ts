// With catch_up "latest", an overdue occurrence gives way to a later one, also when both wait behind a limit.
import type { Change, Row } from "../evidence.js";
import { STALE_THRESHOLD } from "../fault-kinds.js";
import { type Case, type Complain, nameOf } from "./case.js";

/** A claim judges by the time at which it was sent, which can be this long before it is seen. */
const CLAIM_ON_ITS_WAY = 6000;

/** Whether an occurrence was overdue when it was recorded as missed, and a later one was there to take its place. */
export function wasSuperseded({ policy, changes, skew }: Case, row: Row) {
  if (policy.catch_up !== "latest" || row.finishedAt - row.occurrence <= STALE_THRESHOLD) return false;
  return changes.some(({ occurrence }) => row.lastOccurrence < occurrence && occurrence <= row.finishedAt + skew);
}

export function checkCatchUp(schedule: Case, complain: Complain) {
  const { policy, changes, claims, rows, evidence, jitter, skew } = schedule;
  if (policy.catch_up !== "latest" || schedule.calls.length > 0) return;
  /** The later occurrences that were at a gate just before the statement that made this change. */
  function waitingBehind(change: Change) {
    const states = new Map(changes.filter(({ at }) => at < change.at).map((each) => [each.id, each]));
    return [...states.values()].filter(({ occurrence, isAtGate }) => isAtGate && occurrence > change.occurrence);
  }

  for (const claim of claims) {
    const isOverdue = claim.at - claim.occurrence > STALE_THRESHOLD + jitter + skew + CLAIM_ON_ITS_WAY;
    if (claim.attempt > 1 || !isOverdue) continue;
    const hasQueued = evidence.changesOf(claim.id).some(({ at, isAtGate }) => isAtGate && at < claim.at);
    const [later] = hasQueued ? waitingBehind(claim) : [];
    if (later) complain("catch_up", `${nameOf(claim)} was sent when overdue, while ${nameOf(later)} waited too`);
  }

  // If the turn went to another schedule, a frequent schedule might never get one.
  for (const row of rows.filter((each) => each.status === "missed" && !policy.expires_after_secs)) {
    const own = evidence.changesOf(row.id);
    const lastAtGate = own.findLastIndex(({ isAtGate }) => isAtGate);
    const release = lastAtGate < 0 ? undefined : own[lastAtGate + 1];
    if (!release || release.at - row.occurrence <= STALE_THRESHOLD + jitter + skew + CLAIM_ON_ITS_WAY) continue;
    const behind = waitingBehind(release);
    const wasReleasedWith = ({ id }: Change) => evidence.changesOf(id).some(({ at }) => at === release.at);
    if (behind.length > 0 && !behind.some(wasReleasedWith)) {
      complain("catch_up", `${nameOf(row)} was missed, and ${nameOf(behind[0])} did not take its turn`);
    }
  }
}
