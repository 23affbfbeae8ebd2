// When a limit, a pause, its hours or its own endpoint gave an execution good reason to wait.

import { isClosed, MINUTE, SECOND } from "../calendars.js";
import type { Change, Row } from "../evidence.js";
import { HELD_WORKFLOW, type Limit, type PlannedWorkflow } from "../workflows.js";
import type { Case } from "./case.js";
import { holdsOn } from "./held.js";

export interface Span {
  from: number;
  until: number;
}

export const isOpen = ({ status }: Change) => ["pending", "running", "suspended"].includes(status);

export const limitsOf = ({ cap, limits }: PlannedWorkflow): Limit[] =>
  cap === null ? limits : [{ concurrency: cap, isByTenant: false }, ...limits];
export const spacingOf = ({ rate, perSecs }: Limit) => (perSecs * SECOND) / rate;

/** When at least so many of these rows were running. */
function spansFull(changes: Change[], most: number) {
  const running = new Set<string>();
  const spans: Span[] = [];
  for (const { id, status, at } of changes) {
    const wasFull = running.size >= most;
    if (status === "running") running.add(id);
    else running.delete(id);
    if (!wasFull && running.size >= most) spans.push({ from: at, until: Infinity });
    if (wasFull && running.size < most) spans[spans.length - 1].until = at;
  }
  return spans;
}

/** The spans that block a row from some time on, and the writes to the rows that it competes with. */
export function blockersOf(schedule: Case, row: Row, since: number) {
  const { evidence, calendar, policy, tenant, workflow } = schedule;
  const planned = evidence.workflowOf(workflow);
  const spans = holdsOn(schedule, row);
  const rivals: Change[] = [];

  for (const limit of limitsOf(planned)) {
    const shares = ({ key }: { key: string }) => !limit.isByTenant || evidence.scheduleOf(key).tenant === tenant;
    const changes = evidence.changesIn(workflow).filter(shares);
    rivals.push(...changes);
    if (limit.concurrency) spans.push(...spansFull(changes, limit.concurrency));
    else {
      // A claim spends its place in the rate even if nothing is then sent, and may be for a start a second later.
      const claims = evidence.claims.filter(
        (claim) => claim.workflow === workflow && (claim.id !== row.id || claim.at < since) && shares(claim),
      );
      for (const { at } of claims) spans.push({ from: at, until: at + SECOND + spacingOf(limit) });
    }
  }
  if (calendar && row.trigger !== "manual" && (calendar.hours || calendar.dayOff)) {
    for (let from = 0; from <= evidence.endedAt; from += MINUTE) {
      if (isClosed(calendar, from)) spans.push({ from, until: from + MINUTE });
    }
  }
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
  const [pause, resume] = evidence.holds;
  if (pause && workflow === HELD_WORKFLOW && row.trigger !== "manual") {
    spans.push({ from: pause.sentAt, until: resume?.answeredAt ?? Infinity });
  }
  // P8 lets a slow endpoint delay itself.
  for (const { at, busyUntil } of evidence.slowRequestsTo(planned.host)) spans.push({ from: at, until: busyUntil + 1 });
  return { spans, rivals };
}

/** The parts of a span that none of the others covers. */
export function uncovered({ from, until }: Span, others: Span[]) {
  const parts: Span[] = [];
  for (const other of others.toSorted((a, b) => a.from - b.from)) {
    if (other.from >= until) break;
    if (other.from > from) parts.push({ from, until: other.from });
    from = Math.max(from, other.until);
  }
  return from < until ? [...parts, { from, until }] : parts;
}
