import type { Change, Row } from "../evidence.js";
import { blockersOf, isOpen } from "./blocked.js";
import { type Case, type Complain, nameOf, seconds } from "./case.js";
import { deadlineFor, excusesFor, JUST_WRITTEN, ON_THE_SECOND, type Wait } from "./excuses.js";
import { wasPutOff } from "./putting-off.js";
import { uncovered } from "./spans.js";
import { wasMovedIntoPast } from "./working-days.js";

/** How long a drain may gather outcomes and next occurrences before it writes them. */
const GATHERING = 1500;
/** An occurrence that is no later than this leaves the next one time to be armed, even a second after it. */
const PUNCTUAL = 400;
const IDLE_IN_A_QUEUE = JUST_WRITTEN + ON_THE_SECOND;

/** The worst times from when an execution was due until it was sent, or else ended. */
export interface Lateness {
  /** Of those that nothing held back. Nothing is taken off this figure. */
  free: number;
  /** Of those that a limit, an overlap rule, a pause, closed hours or their own slow endpoint held back. */
  held: number;
  /** The same, less the time for which they were held back. */
  heldNet: number;
}

export const NO_LATENESS: Lateness = { free: 0, held: 0, heldNet: 0 };

export const worstOf = (a: Lateness, b: Partial<Lateness>): Lateness => ({
  free: Math.max(a.free, b.free ?? 0),
  held: Math.max(a.held, b.held ?? 0),
  heldNet: Math.max(a.heldNet, b.heldNet ?? 0),
});

/** A part of a wait in which nothing blocked the row. The hand-over from what blocked it before may take some of it. */
type Gap = Wait & { handOverMs: number };

/** P3, P4 and P8: each first attempt and each retry comes on time, once nothing blocks it. */
export function checkLateness(schedule: Case, complain: Complain) {
  const deadlineOf = (gap: Gap) => deadlineFor(gap.due, excusesFor(schedule.evidence, gap));
  let worst = NO_LATENESS;
  for (const row of schedule.rows) {
    if (row.trigger === "backfill" || wasMovedIntoPast(schedule, row) || schedule.reopenings(row).length > 0) continue;
    for (const wait of [...firstWait(schedule, row), ...retryWaits(schedule, row)]) {
      const gaps = gapsIn(schedule, row, wait);
      const [whole, net] = [wait.until - wait.from, sumOf(gaps, ({ from, until }) => until - from)];
      worst = worstOf(worst, net < whole ? { held: whole, heldNet: net } : { free: whole });

      for (const gap of gaps) {
        if (gap.until <= gap.due + ON_THE_SECOND || gap.until <= deadlineOf(gap)) continue;
        const waited = `waited from ${seconds(gap.from)} until ${seconds(gap.until)}`;
        complain("P4 lateness", `${nameOf(row)} ${waited}, past ${seconds(deadlineOf(gap))}`);
      }

      // Gaps that each pass would still add up, so a queue's whole wait has only the allowance of one.
      const idleIn = ({ from, until, handOverMs }: Gap) => Math.max(until - Math.max(from, wait.due), 0) - handOverMs;
      if (gaps.length < 2 || sumOf(gaps, (gap) => Math.max(idleIn(gap), 0)) <= IDLE_IN_A_QUEUE) continue;
      const unexcused = gaps.filter((gap) => deadlineOf(gap) <= gap.due + ON_THE_SECOND);
      const idle = sumOf(unexcused, idleIn);
      if (idle > IDLE_IN_A_QUEUE)
        complain("P3 pace", `${nameOf(row)} waited for ${seconds(idle)} while it could start`);
    }
  }
  return worst;
}

const sumOf = <Item>(items: Item[], read: (item: Item) => number) => items.reduce((sum, item) => sum + read(item), 0);

/** When the row was next sent, or else ended. */
function dealtWithAt({ deliveries }: Case, row: Row, afterAttempt = 0) {
  return deliveries.find(({ id, attempt }) => id === row.id && attempt > afterAttempt)?.at ?? row.finishedAt;
}

function waitOf({ evidence }: Case, row: Row, times: Pick<Wait, "from" | "due" | "until">): Wait {
  const changes = evidence.changesOf(row.id).filter(({ at }) => at <= times.until);
  const index = Math.max(
    changes.findLastIndex(({ at, isLeased }) => at <= times.from && !isLeased),
    0,
  );
  // A row may be claimed ahead of its second, or by a host whose clock is ahead.
  return { ...times, written: changes[index], touches: changes.slice(index + 1) };
}

function firstWait(schedule: Case, row: Row): Wait[] {
  const until = dealtWithAt(schedule, row);
  // No request is owed for these. A drain that died may have left a start on record for one that was put off.
  const isPutOff = row.status === "skipped" && wasPutOff(schedule, row) && until === row.finishedAt;
  if (until === null || isPutOff || (row.status === "cancelled" && row.startedAt === null)) return [];
  const [creation] = schedule.evidence.changesOf(row.id);
  const jittered = Math.min(creation?.dueAt ?? 0, row.occurrence + schedule.jitter);
  const ready = Math.max(row.occurrence, jittered);
  // A manual run bears the time of the host that took the call, and a timer may be set for the past.
  const from = row.trigger === "manual" || !schedule.calendar ? Math.max(ready, creation?.at ?? 0) : ready;
  const writes = schedule.calls.filter(({ sentAt, answeredAt }) => sentAt <= from && from < answeredAt + JUST_WRITTEN);
  const due = Math.max(from, ...writes.map(({ answeredAt }) => answeredAt + JUST_WRITTEN));
  const wait = waitOf(schedule, row, { from, due, until });

  // The previous occurrence writes this one, so its lateness, which is judged by itself, passes on.
  const createdAt = creation?.at ?? 0;
  // A backfill that opens a row again changes its trigger.
  const wasScheduled = ({ id }: Row) => schedule.evidence.changesOf(id)[0]?.trigger === "schedule";
  const previous = schedule.rows.findLast((other) => wasScheduled(other) && other.occurrence < row.occurrence);
  if (row.trigger === "manual" || !schedule.calendar || !previous || createdAt + JUST_WRITTEN <= from) return [wait];
  const previousAt = dealtWithAt(schedule, previous) ?? Infinity;
  wait.touches.push(
    ...schedule.evidence.changesOf(previous.id).filter(({ at }, index) => index > 0 && at <= createdAt),
  );
  if (previousAt > previous.occurrence + PUNCTUAL) {
    wait.due = Math.max(due, Math.min(createdAt, previousAt + GATHERING) + JUST_WRITTEN);
  }
  return [wait];
}

/** From the time that the table gives, since a retry's delay is partly chance. */
function retryWaits(schedule: Case, row: Row): Wait[] {
  const changes = schedule.evidence.changesOf(row.id);
  const isRetry = ({ status, attempt }: Change, index: number) =>
    status === "pending" && changes[index - 1]?.status === "running" && changes[index - 1].attempt === attempt;
  return changes.filter(isRetry).flatMap((retry) => {
    const { at, attempt } = retry;
    // A retry that is held from the start shows its time only when it is released.
    const dueAt = changes.slice(changes.indexOf(retry)).find(({ isHeld }) => !isHeld)?.dueAt ?? null;
    const until = dealtWithAt(schedule, row, attempt);
    if (until === null || dueAt === null) return [];
    const from = Math.max(at, dueAt);
    return waitOf(schedule, row, { from, due: Math.max(Math.ceil(dueAt / 1000) * 1000, at + JUST_WRITTEN), until });
  });
}

function gapsIn(schedule: Case, row: Row, wait: Wait): Gap[] {
  const { spans, rivals } = blockersOf(schedule, row, wait.from);
  return uncovered(wait, spans).map(({ from, until }) => {
    // Behind a rate, the drain that made the last start is the one to make the next.
    const since = Math.min(from - JUST_WRITTEN, rivals.findLast(({ at }) => at <= from)?.at ?? from);
    const others = rivals.filter(({ at }) => since <= at && at <= until);
    const due = from > wait.from ? Math.max(wait.due, from + JUST_WRITTEN) : wait.due;
    const wasSeen = schedule.evidence
      .changesOf(row.id)
      .some(({ at, isLeased }) => isLeased && wait.from <= at && at <= from);
    const unservedSince = wasSeen ? undefined : wait;
    const ended = spans.filter((span) => span.until <= from);
    const handOverMs = Math.max(0, ...ended.map((span) => span.until + (span.handOverMs ?? JUST_WRITTEN) - from));
    const touches = [...wait.touches, ...others];
    const opensFrom = ended.find((span) => span.until === from && span.opensFrom <= from)?.opensFrom;
    return { from, due, until, written: wait.written, touches, unservedSince, handOverMs, opensFrom };
  });
}

/** An outcome that is written late holds a place, and holds back a retry, for no reason. */
export function checkOutcomes({ evidence, deliveries, claimOf }: Case, complain: Complain) {
  for (const delivery of deliveries) {
    const claim = claimOf(delivery);
    if (!claim) continue;
    const changes = evidence.changesOf(claim.id);
    const since = changes.slice(changes.indexOf(claim));
    const until = since.find((change) => !change.isLeased || !isOpen(change))?.at;
    const due = delivery.busyUntil + GATHERING;
    if (until === undefined || until <= due + ON_THE_SECOND) continue;
    const wait = { from: delivery.at, due, until, written: claim, touches: since.filter(({ at }) => at < until) };
    const deadline = deadlineFor(due, excusesFor(evidence, wait));
    if (until <= deadline) continue;
    complain("P4 outcome", `${nameOf(claim)} kept its lease until ${seconds(until)}, past ${seconds(deadline)}`);
  }
}
