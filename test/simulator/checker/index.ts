// The checker imports nothing from src/. It judges by the plan, the consumers' logs, the table's rows and what the API lists.

import type { Evidence } from "../evidence.js";
import { checkBatches, checkBatchRetries } from "./batches.js";
import { type Case, type Complain, caseOf } from "./case.js";
import { checkCatchUp } from "./catch-up.js";
import { checkDeliveries, checkMoves, checkStops } from "./deliveries.js";
import { checkFlow } from "./flow.js";
import { checkHeld } from "./held.js";
import { checkEndings, checkFuture, checkRecord } from "./history.js";
import { checkInbox } from "./inbox.js";
import { indexEvidence } from "./index-evidence.js";
import { checkLateness, checkOutcomes, NO_LATENESS, worstOf } from "./lateness.js";
import { checkCost, checkHold, checkOverlap } from "./limits.js";
import { checkMovedRun } from "./moved-runs.js";
import { checkDamaged, checkWriteLoad } from "./neighbours.js";
import { workOutOwed } from "./owed.js";
import { checkPuttingOff } from "./putting-off.js";
import { checkAutomaticRetries } from "./retries.js";
import { checkSequence } from "./sequences.js";
import { checkOldRuns, checkTimer, isTimerOccurrence } from "./timers.js";

export interface Violation {
  rule: string;
  /** The schedule's key, if it is about one. */
  key?: string;
  detail: string;
}

export function check(gathered: Evidence) {
  const evidence = indexEvidence(gathered);
  const violations: Violation[] = evidence.surprises.map((detail) => ({ rule: "no unexplained error", detail }));
  const about =
    (key?: string): Complain =>
    (rule, detail) =>
      violations.push({ rule, key, detail });
  let occurrences = 0;
  let lateness = NO_LATENESS;

  for (const planned of evidence.plan.schedules) {
    const schedule = caseOf(evidence, planned);
    const complain = about(planned.key);
    if (schedule.damage) {
      checkDamaged(schedule, complain);
      continue;
    }
    if (schedule.calendar) checkCalendar(schedule, complain);
    else {
      checkDeliveries(schedule, (time) => isTimerOccurrence(schedule, time), complain);
      checkTimer(schedule, complain);
      checkOldRuns(schedule, complain);
    }
    if (schedule.isDeleted) continue;
    checkEndings(schedule, complain);
    checkAutomaticRetries(schedule, complain);
    checkBatchRetries(schedule, complain);
    checkHeld(schedule, complain);
    checkOutcomes(schedule, complain);
    lateness = worstOf(lateness, checkLateness(schedule, complain));
    for (const { trigger, missedCount } of schedule.rows) occurrences += trigger === "manual" ? 0 : missedCount || 1;
  }
  for (const planned of evidence.plan.sequences ?? []) {
    checkSequence(evidence, planned, about(planned.key));
    occurrences++;
  }
  checkHold(evidence, about());
  checkFlow(evidence, about());
  checkBatches(evidence, about());
  checkCost(evidence, about());
  checkWriteLoad(evidence, about());
  checkInbox(evidence, about());
  return { violations, occurrences, lateness };
}

function checkCalendar(schedule: Case, complain: Complain) {
  const owed = workOutOwed(schedule);
  checkDeliveries(schedule, (time) => owed.allowed.has(time), complain);
  checkStops(schedule, complain);
  checkMoves(schedule, complain);
  checkOverlap(schedule, complain);
  if (schedule.isDeleted) {
    if (schedule.listed) complain("P5 a stop holds", "the schedule is still listed after its deletion");
    return;
  }
  checkRecord(schedule, owed, complain);
  checkFuture(schedule, owed, complain);
  checkPuttingOff(schedule, complain);
  checkMovedRun(schedule, complain);
  checkCatchUp(schedule, complain);
}
