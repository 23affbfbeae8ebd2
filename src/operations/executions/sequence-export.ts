/** Moves sequences that have begun from one deployment to another. */
import { TicklessError } from "../../contract/errors.js";
import type { Execution } from "../../contract/executions.js";
import type { ScheduleExportQuery } from "../../contract/export.js";
import type * as contract from "../../contract/sequence-export.js";
import { pick } from "../../core/json.js";
import { iso } from "../../core/time.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { untilFresh } from "../../store/database.js";
import * as store from "../../store/executions/sequence-export.js";
import { authorize, type Call } from "../caller.js";
import { readPage } from "../pages.js";
import { loadSchedule, type ScheduleRef } from "../schedules/read.js";
import { scheduleCancelled } from "../schedules/run.js";
import { readContent } from "../schedules/settings.js";
import { loadExecution } from "./executions.js";
import { presentExecution } from "./present.js";
import { storedJson } from "./steps.js";

export async function exportSequences(
  call: Call,
  query: contract.SequenceExportQuery,
): Promise<contract.SequenceExport> {
  authorize(call, "admin");
  authorize(call, "schedules:read");
  const [scheduleId = "0", id = ""] = query.after?.split(".") ?? [];
  const after = { schedule_id: Number(scheduleId), id };
  const rows = await store.findSequencesAfter(
    call.database,
    after,
    readPage("executions", { limit: query.limit }).limit,
  );
  const last = rows.at(-1);
  const sequences = rows.map((row) => toExported(row, call.clock.now()));
  return { sequences, next: last ? `${last.schedule_id}.${last.id}` : null };
}

function toExported(row: store.SequenceRow, now: number): contract.ExportedSequence {
  const steps = row.steps.flatMap(({ status, ...step }) => {
    if (status === "retrying") return [];
    const times = { started_at: iso(step.started_at), until: iso(step.until), finished_at: iso(step.finished_at) };
    const copied = pick(step, ["name", "count", "kind", "signals", "error", "failures_before"]);
    return { ...copied, status, ...times, result_json: step.result };
  });
  return {
    ...pick(row, ["schedule_id", "id", "trigger", "attempt"]),
    scheduled_for: iso(row.scheduled_for),
    next_attempt_at: iso(row.due_at ?? now),
    content_json: row.content,
    steps,
  };
}

export async function exportSignals(call: Call, query: ScheduleExportQuery): Promise<contract.SignalExport> {
  authorize(call, "admin");
  authorize(call, "schedules:read");
  const rows = await store.findSignalsAfter(call.database, query.after ?? 0, readPage("executions", query).limit);
  return { signals: rows.map((row) => ({ ...row, data: JSON.parse(row.data) })), next: rows.at(-1)?.id ?? null };
}

export async function restoreSequence(
  call: Call,
  ref: ScheduleRef,
  given: contract.RestoreSequence,
): Promise<Execution> {
  authorize(call, "admin");
  const scope = authorize(call, "schedules:write");
  const content = readContent(given.content_json);
  if (!content) throw new TicklessError("invalid_input", "must be a JSON object, as text.", "content_json");
  checkSteps(given.steps);
  const sequence = { ...given, content_json: JSON.stringify(content) };
  return untilFresh(async () => {
    const schedule = await loadSchedule(call, scope, ref);
    if (schedule.state === "cancelled") throw scheduleCancelled();
    const now = call.clock.now();
    // The schedule would later write an execution of its own for that time (P2).
    if (given.trigger !== "manual" && Date.parse(given.scheduled_for) > now && schedule.calendar.kind !== "once") {
      throw new TicklessError("invalid_input", "is in the future, so the sequence cannot have begun.", "scheduled_for");
    }
    const { id } = await writeAndWake(call.wakeups, async () => ({
      ...(await store.restoreSequence(call.database, now, schedule, sequence)),
      due: [Date.parse(given.next_attempt_at)],
    }));
    const execution = await loadExecution(call, scope, id);
    if (execution.step_bytes !== null) return presentExecution(execution);
    const reason = `The schedule has another run for that time, ${id}. Create a one-off as paused before restoring its run.`;
    throw new TicklessError("conflict", reason);
  });
}

/** Steps go into webhooks as they are stored, so one that is malformed would fail every attempt. */
function checkSteps(steps: contract.RestoreSequence["steps"]): void {
  const seen = new Set<string>();
  for (const [index, { name, count, kind, status, until, finished_at, result_json }] of steps.entries()) {
    const refuse = (reason: string): never => {
      throw new TicklessError("invalid_input", reason, `steps[${index}]`);
    };
    if (seen.has(`${count}:${name}`)) refuse("has the name and the count of an earlier step. Keep one of the two.");
    seen.add(`${count}:${name}`);
    if (!until !== (kind === "run")) refuse("needs until if it is a sleep or a wait, and only then.");
    if (!finished_at !== (status === "waiting")) refuse("needs finished_at unless it is waiting, and only then.");
    try {
      storedJson(JSON.parse(result_json ?? "null"), `steps[${index}].result_json`);
    } catch (error) {
      if (error instanceof SyntaxError) refuse("has a result_json that is not JSON text.");
      throw error;
    }
  }
}
