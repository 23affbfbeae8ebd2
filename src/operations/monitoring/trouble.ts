/** Which workflows are in trouble, and the runs behind each of their counts. */
import { LIMITS } from "../../contract/limits.js";
import { type FailedAnswer, findFailedAnswers } from "../../store/monitoring/latest-answers.js";
import { isOverdue, isWaiting } from "../../store/monitoring/metrics.js";
import * as outcomes from "../../store/monitoring/outcomes.js";
import { findTrouble, type Lately } from "../../store/monitoring/overview.js";
import type { Sql } from "../../store/sql.js";
import { authorize, type Call, isScoped } from "../caller.js";

export type TroubleKind = outcomes.TroubleKind;
/** A kind of trouble, or one of the two counts of the metrics. */
export type Counted = TroubleKind | "overdue" | "waiting";

export interface Trouble extends outcomes.Trouble {
  /** The endpoint's latest answer, if that was a failure. */
  failure: FailedAnswer | undefined;
  /** The kinds of which there may be more, because counting has stopped. */
  capped: TroubleKind[];
}

export const COUNTED = [...outcomes.TROUBLE_KINDS, "overdue", "waiting"] as const;

const DAY_MS = 86_400_000;
const TROUBLED_WORKFLOWS = 1000;
const NO_RUNS = { retrying: 0, paused: 0, failed: 0, missed: 0, missed_rows: 0, skipped: 0, last_ended_at: null };

export function lately({ clock }: Call, count: number): Lately {
  const now = clock.now();
  return { since: now - DAY_MS, now, count };
}

/** The worst first, which are those whose endpoint is failing. */
export async function listTrouble(call: Call, workflow_id?: string): Promise<Trouble[]> {
  const scope = authorize(call, "schedules:read");
  const period = lately(call, TROUBLED_WORKFLOWS);
  const [counts, failures] = await Promise.all([
    findTrouble(call.database, scope, { workflow_id }, period),
    findFailedAnswers(call.database, scope, { workflow_id, isScoped: isScoped(scope) }, period),
  ]);
  const capped = outcomes.TROUBLE_KINDS.filter(
    (kind) => counts.reduce((sum, each) => sum + rowsOf(each, kind), 0) >= LIMITS.countedExecutions,
  );
  const countsById = new Map(counts.map((each) => [each.workflow_id, each]));
  const failuresById = new Map(failures.map((each) => [each.workflow_id, each]));
  const ids = [...new Set([...countsById.keys(), ...failuresById.keys()])];
  ids.sort((a, b) => Number(failuresById.has(b)) - Number(failuresById.has(a)));
  return ids.map((id) => ({
    ...(countsById.get(id) ?? { ...NO_RUNS, workflow_id: id }),
    failure: failuresById.get(id),
    capped,
  }));
}

/** How many rows the list of this kind has. */
export function rowsOf(trouble: outcomes.Trouble, kind: TroubleKind): number {
  return trouble[kind === "missed" ? "missed_rows" : kind];
}

/** The condition under which an execution is counted. */
export function conditionOf(call: Call, counted: Counted): Sql {
  const { since, now } = lately(call, 0);
  const present = { now, overdueBefore: now - call.settings.staleThresholdSecs * 1000 };
  if (counted === "overdue") return isOverdue(present);
  return counted === "waiting" ? isWaiting(present) : outcomes.isInTrouble(counted, since);
}
