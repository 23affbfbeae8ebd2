// When a limit, a pause, its hours or its own endpoint gave an execution good reason to wait.

import { SECOND } from "../calendars.js";
import type { Change, Row } from "../evidence.js";
import { HELD_WORKFLOW, type Limit } from "../workflows.js";
import type { Case } from "./case.js";
import { wasOutcomeLost } from "./excuses.js";
import { holdsOn } from "./held.js";
import type { Indexed } from "./index-evidence.js";
import { erasOf, scopeOf, spacingOf } from "./limits-in-force.js";
import { clipped, type Span } from "./spans.js";
import { closedSpans } from "./working-days.js";

export interface Blocker extends Span {
  /** How soon after its end the next in the queue starts, if that needs no wake. */
  handOverMs?: number;
  /** A rate's wake is armed for the second in which the engine planned its next start, which is no earlier than this. */
  opensFrom?: number;
}

/** A drain that ends a run settles it and claims again. */
const SETTLE_AND_CLAIM = 250;
/** A rate may run slower than it says by this share, since each second's first start waits for its claim. */
const RATE_SLACK = 0.1;

export const isOpen = ({ status }: Change) => ["pending", "running", "suspended"].includes(status);

/** When at least so many of these rows were running. */
function spansFull(changes: Change[], most: number) {
  const running = new Map<string, Change>();
  const spans: Blocker[] = [];
  for (const change of changes) {
    const { id, status, at, invocation } = change;
    const wasFull = running.size >= most;
    const isByItsDrain = running.get(id)?.invocation === invocation;
    if (status === "running") running.set(id, change);
    else running.delete(id);
    if (!wasFull && running.size >= most) spans.push({ from: at, until: Infinity });
    if (wasFull && running.size < most) {
      Object.assign(spans.at(-1), { until: at, handOverMs: isByItsDrain ? SETTLE_AND_CLAIM : undefined });
    }
  }
  return spans;
}

/** A claim spends its place in the rate even if nothing is then sent, and that place may be a second later. */
function spanAfterStart(evidence: Indexed, claim: Change, limit: Limit): Blocker {
  const start = evidence.deliveriesOf(claim.id).find(({ attempt, at }) => attempt === claim.attempt && at >= claim.at);
  const spacing = spacingOf(limit);
  const opensFrom = claim.at + spacing;
  if (!start || start.at > claim.at + SECOND) return { from: claim.at, until: opensFrom + SECOND, opensFrom };
  return { from: start.at, until: start.at + spacing, opensFrom, handOverMs: RATE_SLACK * Math.min(spacing, SECOND) };
}

/** If what a rate lets through has expired, or must wait for something else, the next in its queue goes a second later. */
function wastedTurns(evidence: Indexed, changes: Change[]): Blocker[] {
  return changes.flatMap((change) => {
    if (!change.isLeased || change.status !== "pending") return [];
    const own = evidence.changesOf(change.id);
    const until = (Math.floor(change.at / SECOND) + 1) * SECOND;
    return own[own.indexOf(change) - 2]?.isAtGate ? { from: change.at, until, handOverMs: SETTLE_AND_CLAIM } : [];
  });
}

/** The workflows that a row belonged to, and when. A schedule's waiting rows move with it. */
function staysOf({ evidence, workflow }: Case, row: Row) {
  const moves = evidence.changesOf(row.id).filter((change, index, all) => change.workflow !== all[index - 1]?.workflow);
  if (moves.length === 0) return [{ workflow, from: 0, until: Infinity }];
  return moves.map((move, index) => ({
    workflow: move.workflow,
    from: index === 0 ? 0 : move.at,
    until: moves[index + 1]?.at ?? Infinity,
  }));
}

function blockersIn(workflow: string, schedule: Case, row: Row, since: number) {
  const { evidence } = schedule;
  const spans: Blocker[] = [];
  const rivals: Change[] = [];
  // A row also waits behind its own claim if that one's outcome was lost, since its request may have arrived.
  const isAhead = (claim: Change) => claim.id !== row.id || claim.at < since || wasOutcomeLost(evidence, claim);
  for (const { limits, possible } of erasOf(evidence, workflow)) {
    for (const limit of limits) {
      const shares = ({ key }: Change) => scopeOf(limit, evidence.scheduleOf(key)) === scopeOf(limit, schedule);
      const changes = evidence.changesIn(workflow).filter(shares);
      rivals.push(...changes);
      const full = limit.concurrency
        ? spansFull(changes, limit.concurrency)
        : evidence
            .claimsIn(workflow)
            .filter((claim) => isAhead(claim) && shares(claim))
            .map((claim) => spanAfterStart(evidence, claim, limit));
      spans.push(...clipped(limit.rate ? [...full, ...wastedTurns(evidence, changes)] : full, possible));
    }
  }
  const [pause, resume] = evidence.holds;
  if (pause && workflow === HELD_WORKFLOW && row.trigger !== "manual") {
    spans.push({ from: pause.sentAt, until: resume?.answeredAt ?? Infinity });
  }
  // P8 lets a slow endpoint delay itself, but not the other workflows of its origin.
  for (const { at, busyUntil } of evidence.slowRequestsTo(workflow)) spans.push({ from: at, until: busyUntil + 1 });
  spans.push(...evidence.whenOriginWasSlow(workflow));
  return { spans, rivals };
}

/** The spans that block a row from some time on, and the writes to the rows that it competes with. */
export function blockersOf(schedule: Case, row: Row, since: number) {
  const { evidence, policy } = schedule;
  const spans: Blocker[] = holdsOn(schedule, row);
  const rivals: Change[] = [];

  for (const stay of staysOf(schedule, row)) {
    const blockers = blockersIn(stay.workflow, schedule, row, since);
    spans.push(...clipped(blockers.spans, stay));
    rivals.push(...blockers.rivals);
  }
  if (row.trigger !== "manual") spans.push(...closedSpans(schedule));
  if (policy.overlap !== "allow") {
    rivals.push(...schedule.changes);
    for (const other of schedule.rows) {
      if (other === row) continue;
      const isAhead = policy.overlap === "queue" && other.occurrence <= row.occurrence;
      const changes = evidence.changesOf(other.id);
      for (const [index, change] of changes.entries()) {
        if (!isOpen(change) || change.isHeld || !(isAhead || change.attempt > 0)) continue;
        spans.push({ from: change.at, until: changes[index + 1]?.at ?? Infinity });
      }
    }
  }
  return { spans, rivals: rivals.sort((a, b) => a.at - b.at) };
}
