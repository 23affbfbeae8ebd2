/** The answers to repeats under an Idempotency-Key: the first request's ids, as they now stand. */
import { TicklessError } from "../contract/errors.js";
import type { BulkResult, Execution } from "../contract/executions.js";
import { LIMITS } from "../contract/limits.js";
import type { Schedule } from "../contract/schedules.js";
import { withWarnings } from "../contract/warnings.js";
import { findExecutionsById } from "../store/executions/read.js";
import type { Receipt } from "../store/idempotency.js";
import { firstThatFit } from "../store/pages.js";
import { findSchedulesById } from "../store/schedules/list.js";
import type { ScheduleRow } from "../store/schedules/read.js";
import type { Call } from "./caller.js";
import { presentExecution } from "./executions/present.js";
import type { Repeatable } from "./idempotency.js";
import { presentSchedule } from "./schedules/present.js";

type Saved = { schedule: Schedule; created: boolean };

export const SAVED: Repeatable<Saved[]> = {
  receiptOf: (saved) => ({ schedules: saved.map(({ schedule: { id, warnings } }) => ({ id, warnings })) }),
  recall: recallSchedules,
};

export const SCHEDULE: Repeatable<Schedule> = {
  receiptOf: ({ id, warnings }) => ({ schedules: [{ id, warnings }] }),
  recall: async (call, receipt) => ((await recallSchedules(call, receipt))[0] as Saved).schedule,
};

export const EXECUTIONS: Repeatable<Execution[]> = {
  receiptOf: (executions) => ({ executions: executions.map(({ id }) => id) }),
  async recall(call, { executions = [] }) {
    const rows = await findExecutionsById(call.database, call.caller.scope, executions);
    if (rows.length === 0 && executions.length > 0) throw deletedSince();
    await armAgain(
      call,
      rows.map(({ status, due_at }) => (status === "pending" ? due_at : null)),
    );
    return rows.map(presentExecution);
  },
};

export const EXECUTION: Repeatable<Execution> = {
  receiptOf: (execution) => EXECUTIONS.receiptOf([execution]),
  recall: async (call, receipt) => (await EXECUTIONS.recall(call, receipt))[0] as Execution,
};

export const COUNT: Repeatable<BulkResult> = {
  receiptOf: ({ count, more, left_paused }) => ({ count, more, left_paused }),
  recall: async (_call, { count = 0, more = false, left_paused }) => ({ count, more, left_paused }),
};

async function recallSchedules(call: Call, { schedules = [], created = [] }: Receipt): Promise<Saved[]> {
  const newIds = created.values();
  const items = schedules.map(({ id, warnings }) => ({
    id: id ?? (newIds.next().value as number),
    created: id === null,
    warnings,
  }));
  const ids = items.map(({ id }) => id);
  const found = await findSchedulesById(call.database, call.clock.now(), call.caller.scope, ids);
  // The first answer held at most what its request sent, and a page of what it kept. Edits may have added to that.
  const rows = firstThatFit(found, ({ content }) => content, LIMITS.requestValues + LIMITS.pageValues);
  if (rows.length === 0) throw deletedSince();
  await armAgain(
    call,
    found.map(({ next_run_at }) => next_run_at),
  );
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  const detail = `This repeat leaves out ${items.length - rows.length} of the schedules, deleted or grown since.`;
  const leftOut = rows.length < items.length ? [{ code: "left_out", detail }] : [];
  return items
    .filter(({ id }) => rowsById.has(id))
    .map(({ id, created, warnings = [] }, index) => {
      const schedule = call.calendarBudget.forRow(() => presentSchedule(rowsById.get(id) as ScheduleRow));
      return { schedule: withWarnings(schedule, index === 0 ? [...warnings, ...leftOut] : warnings), created };
    });
}

/** P3: a caller repeats when it got no answer, as after a crash between the commit and the arming. */
async function armAgain(call: Call, dueTimes: (number | null)[]): Promise<void> {
  await call.wakeups.wakeAt(dueTimes.filter((time) => time !== null));
}

function deletedSince(): TicklessError {
  const reason = "was used for this request, and what it made has been deleted since. Use a new key to make it again.";
  return new TicklessError("not_found", reason, "Idempotency-Key");
}
