// Sequences, as their consumer and their callers saw them.
import { SECOND } from "../calendars.js";
import type { Evidence, SequenceRecord } from "../evidence.js";
import { MAX_SKEW } from "../fault-kinds.js";
import type { PlannedSequence } from "../plan-sequences.js";
import { type Complain, seconds } from "./case.js";

/** The SDK asks again before a step if its last word from Tickless is older than this. */
const FRESH = 3 * SECOND;
/** With no fault, a signal is served in the following second at the latest, and then takes a few calls. */
const PROMPTLY = 2.5 * SECOND;

export function checkSequence(evidence: Evidence, planned: PlannedSequence, complain: Complain) {
  const record = evidence.sequences.find(({ key }) => key === planned.key);
  const skew = evidence.strikes.some(({ fault }) => fault === "clock-skew") ? 2 * MAX_SKEW : 0;
  const isUndisturbed = evidence.strikes.length === 0 && planned.mishaps === 0;
  checkRuns(record, complain);
  checkFence(evidence, record, complain);
  checkEnding(record, planned, evidence.strikes.length > 0, complain);
  if (!record.execution) return;
  checkSignals(record, skew, complain);
  checkTimes(record, planned, skew, isUndisturbed, complain);
}

function checkRuns({ runs, receipts, passed, calls, execution }: SequenceRecord, complain: Complain) {
  const resume = calls.find(({ action }) => action === "resume");
  for (const { name, at, askedAt, heardAt } of runs) {
    const began = `${name} began at ${seconds(at)}`;
    if (at - heardAt > FRESH) complain("step runs once", `${began}, on what was heard at ${seconds(heardAt)}`);
    // Resuming a one-off that has failed is a retry on request, which runs the failed step again.
    const isReopened = (receipt: SequenceRecord["receipts"][number]) =>
      receipt.status === "failed" && resume?.status < 300 && receipt.sentAt < resume.answeredAt && resume.sentAt <= at;
    const stored = receipts.find((each) => each.name === name && each.status !== "retrying" && !isReopened(each));
    if (stored?.at < askedAt) complain("step runs once", `${began}, and was stored by ${seconds(stored.at)}`);
    for (const { action, status, answeredAt } of calls) {
      const holds = action === "cancel" || (action === "pause" && !(resume?.sentAt <= at));
      if (holds && status < 300 && answeredAt < askedAt) complain("P5 a stop holds", `${began}, after the ${action}`);
    }
  }
  for (const { name, result } of passed) {
    const stored = execution?.steps.find((step) => step.name === name);
    if (JSON.stringify(result) === JSON.stringify(stored?.result)) continue;
    complain(
      "one result",
      `${name} gave ${JSON.stringify(result)}, and is stored as ${JSON.stringify(stored?.result)}`,
    );
  }
}

function checkFence({ deliveries }: Evidence, { key, receipts }: SequenceRecord, complain: Complain) {
  for (const { name, attempt, sentAt } of receipts) {
    if (!deliveries.some((later) => later.key === key && later.attempt > attempt && later.at < sentAt)) continue;
    complain("only the current attempt", `attempt ${attempt} stored ${name} after a later one had begun`);
  }
}

function checkEnding(record: SequenceRecord, planned: PlannedSequence, hadFaults: boolean, complain: Complain) {
  const { execution, calls } = record;
  const isCancelled = calls.some(({ action, status }) => action === "cancel" && status < 300);
  if (isCancelled && (execution?.status ?? "cancelled") === "cancelled") return;
  // The planned failures leave such a sequence no retry to spare for a fault.
  if (execution?.status === "failed" && hadFaults && planned.mishaps === 0) return;
  const ended = execution?.steps.filter(({ status }) => status === "done" || status === "timed_out");
  if (execution?.status === "success" && ended.length === planned.steps.length) return;
  complain("P1 nothing stranded", `it is ${execution?.status} after ${ended?.length} steps: ${execution?.error}`);
}

/** A signal's data is the number of its call. */
function checkSignals({ calls, execution }: SequenceRecord, skew: number, complain: Complain) {
  let untaken = calls.filter(({ action, status }) => action === "signal" && status === 202);
  for (const { name, status, result, until } of execution.steps.filter((step) => step.name.startsWith("wait"))) {
    const taken = untaken.find(({ number }) => status === "done" && number === result.data);
    if (status === "done" && !taken) complain("signal taken once", `${name} took ${result.data}, which was not there`);
    const before = taken ? taken.sentAt : status === "timed_out" ? until - skew - SECOND : -Infinity;
    const overlooked = untaken.find(({ answeredAt }) => answeredAt < before);
    if (overlooked) complain("no signal lost", `${name} passed over the signal ${overlooked.number}`);
    untaken = untaken.filter((signal) => signal !== taken);
  }
}

function checkTimes(
  { execution, passed, calls }: SequenceRecord,
  planned: PlannedSequence,
  skew: number,
  isUndisturbed: boolean,
  complain: Complain,
) {
  const wasStopped = calls.some(({ action }) => action !== "signal");
  for (const { name, result, startedAt, until } of execution.steps.filter((step) => step.until !== null)) {
    const { ms } = planned.steps.find((step) => step.name === name);
    if (until < startedAt + ms || until >= startedAt + ms + SECOND) complain("P3 sleeps", `${name} has a wrong end`);
    const wentOnAt = passed.find((step) => step.name === name)?.at;
    const signal = calls.find(({ action, number }) => action === "signal" && number === result?.data);
    if (!signal && wentOnAt < until - skew) complain("P3 never early", `${name} ended at ${seconds(wentOnAt)}`);
    const due = signal ? Math.max(signal.answeredAt, startedAt) : until;
    if (isUndisturbed && !wasStopped && wentOnAt > due + PROMPTLY) {
      complain("P3 on the second", `${name} was over at ${seconds(due)}, and ended at ${seconds(wentOnAt)}`);
    }
  }
}
