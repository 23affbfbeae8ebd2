/** What a consumer does at `callback_url`/steps. The token, already verified, is its whole authority. */
import {
  type Calendar,
  countingDaysOf,
  DAY,
  dueSecondOf,
  type Moment,
  readMoment,
  zoneOf,
} from "../../calendar/index.js";
import { isRestricted, nextAllowed } from "../../calendar/stepping.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { LIMITS } from "../../contract/limits.js";
import { parseInput, tooDeep } from "../../contract/parse.js";
import { type StepReceipt, StepReport, type StoredSteps } from "../../contract/sequences.js";
import { kindConflict, SEQUENCE_LIMITS, type StepKind, type StoredStep } from "../../contract/steps.js";
import { tidy } from "../../contract/tidy.js";
import { DEFAULT_WORKFLOW } from "../../core/defaults.js";
import { byteLength, isDeeperThan, storable } from "../../core/json.js";
import { parseKeepingDigits } from "../../core/json-text.js";
import type { CallbackSubject } from "../../engine/delivery/callback-token.js";
import { afterFailure } from "../../engine/delivery/outcomes.js";
import type { Invocation } from "../../engine/invocation.js";
import { untilFresh } from "../../store/database.js";
import { findExecution } from "../../store/executions/read.js";
import * as store from "../../store/executions/steps.js";
import { EVERYTHING } from "../../store/scope.js";

const MAX_ERROR_LENGTH = 500;

const FIELDS_OF: Record<StepKind, (keyof StepReport)[]> = {
  run: ["result", "error", "retry", "duration_ms"],
  sleep: ["until"],
  wait: ["signal", "timeout"],
};

/** A result is kept out of the parse, which refuses strings that a step that has done its work must be able to store. */
export function parseStepReport(body: unknown): StepReport {
  const hasResult = typeof body === "object" && body !== null && "result" in body;
  const report = parseInput(StepReport, tidy(StepReport, hasResult ? { ...body, result: undefined } : body));
  return hasResult ? { ...report, result: body.result } : report;
}

export async function listSteps({ database }: Invocation, { id, attempt }: CallbackSubject): Promise<StoredSteps> {
  const found = await store.findStoredSteps(database, id, attempt);
  if (!found) throw superseded();
  return { steps: parseKeepingDigits(found.steps) as StoredStep[], yield: found.must_yield };
}

/** It takes one query, and one more for a failure, or for a sleep that needs the schedule's calendar. */
export async function reportStep(
  invocation: Invocation,
  subject: CallbackSubject,
  report: StepReport,
): Promise<StepReceipt> {
  const { name, kind } = report;
  refuseOtherKinds(report);
  const now = invocation.clock.now();
  const step = {
    execution_id: subject.id,
    attempt: subject.attempt,
    name,
    count: report.count ?? 1,
    kind,
    started_at: now - (report.duration_ms ?? 0),
    ...(kind === "run" ? await endOfRun(invocation, subject, report) : { status: "waiting" as const }),
    signals: report.signal,
    failures_before: report.failures_before,
  };
  async function write(calendar?: Calendar): Promise<StepReceipt> {
    const until = invocation.calendarBudget.forSchedule(() => endOfWaiting(report, now, calendar));
    const written = await untilFresh(() =>
      store.storeStep(invocation.database, now, { ...step, until, knows_calendar: calendar !== undefined }),
    );
    if ("refusal" in written) throw refusalOf(written, report);
    if ("calendar" in written) return write(written.calendar);
    return {
      step: parseKeepingDigits(written.step) as StoredStep,
      yield: written.must_yield,
      timeout_secs: written.timeout_secs ?? DEFAULT_WORKFLOW.timeout_secs,
    };
  }
  return write();
}

function refuseOtherKinds(report: StepReport): void {
  for (const [kind, names] of Object.entries(FIELDS_OF)) {
    const stray = kind !== report.kind && names.find((name) => (report[name] ?? null) !== null);
    if (stray) throw new TicklessError("invalid_input", `is only for a step of the kind ${kind}. Leave it out.`, stray);
  }
  const missing = report.kind !== "run" && FIELDS_OF[report.kind].find((name) => !report[name]);
  if (missing) throw new TicklessError("invalid_input", `is required for a ${report.kind}. Add it.`, missing);
}

/** A step has failed for good once this attempt would get no retry. Only then may the consumer's code catch that. */
async function endOfRun(
  invocation: Invocation,
  subject: CallbackSubject,
  { result, error, retry }: StepReport,
): Promise<Pick<store.StepWrite, "status" | "result" | "error">> {
  if (!error) return { status: "done", result: storedJson(result, "result") };
  const reason = storable(error, MAX_ERROR_LENGTH);
  if (retry === false) return { status: "failed", error: reason };
  const execution = await findExecution(invocation.database, EVERYTHING, subject.id);
  if (!execution) throw superseded();
  const isLast = afterFailure(invocation, execution, { error: reason }).status === "failed";
  return { status: isLast ? "failed" : "retrying", error: reason };
}

/** A step's result or a signal's data, as the JSON text that is stored. */
export function storedJson(value: unknown, field: string): string | undefined {
  if (isDeeperThan(value, LIMITS.contentDepth)) throw tooDeep(field);
  const json: string | undefined = JSON.stringify(value);
  if (json === undefined || byteLength(json) <= LIMITS.resultBytes) return json;
  throw new TicklessError("too_large", "is over 64 KiB. Store the data elsewhere, and give its id.", field);
}

/** When a sleep ends or a wait times out. Without a calendar, it is undefined if it depends on a zone. */
function endOfWaiting(report: StepReport, now: number, calendar?: Calendar): number | undefined {
  const field = report.kind === "sleep" ? "until" : "timeout";
  const text = report[field];
  if (!text) return undefined;
  const moment = readMoment(text, field);
  if (!calendar && needsZone(moment)) return undefined;
  const end = dueSecondOf(moment, field, now, calendar ? zoneOf(calendar) : null, calendar && countingDaysOf(calendar));
  if (end > now + SEQUENCE_LIMITS.waitDays * DAY + 1000) {
    throw new TicklessError("invalid_time", `${quote(text)} is over a year away. Use several steps.`, field);
  }
  const earliest = Math.max(end, now);
  return calendar && isRestricted(calendar) ? nextAllowed(calendar, earliest) : earliest;
}

function needsZone({ form, workingDays }: Moment): boolean {
  return workingDays !== undefined || (form !== "delay" && form !== "instant");
}

function refusalOf(refused: store.StepRefusal, { name, kind }: StepReport): TicklessError {
  if (refused.refusal === "superseded") return superseded();
  if (refused.refusal === "kind") return new TicklessError("wrong_state", kindConflict(name, refused.kind, kind));
  if (refused.refusal === "batch") {
    return new TicklessError("wrong_state", "A workflow that takes batches cannot have steps. Remove its batch.");
  }
  const reason =
    refused.refusal === "steps"
      ? "A sequence has at most 1,000 steps. Go on in a new schedule."
      : "The results of a sequence's steps are at most 1 MiB together. Store the data elsewhere, and return its id.";
  return new TicklessError("too_large", reason);
}

function superseded(): TicklessError {
  return new TicklessError("superseded", "This attempt has ended, or its execution has been deleted. Stop the work.");
}
