/** The answers to repeats under an Idempotency-Key: the first request's ids, as they now stand. */
import { TicklessError } from "../contract/errors.js";
import type { BulkResult, Execution } from "../contract/executions.js";
import type { Schedule } from "../contract/schedules.js";
import { type Warning, withWarnings } from "../contract/warnings.js";
import { Writer } from "../engine/writer.js";
import { findExecutionsById } from "../store/executions.js";
import type { Receipt } from "../store/idempotency.js";
import { findSchedulesById } from "../store/list-schedules.js";
import type { Call } from "./caller.js";
import type { Repeatable } from "./idempotency.js";
import { presentSchedule } from "./present.js";
import { presentExecution } from "./present-execution.js";

type Warned = Schedule & { warnings?: Warning[] };
type Saved = { schedule: Warned; created: boolean };

export const SAVED: Repeatable<Saved[]> = {
  receiptOf: (saved) => ({ schedules: saved.map(({ schedule: { id, warnings } }) => ({ id, warnings })) }),
  recall: recallSchedules,
};

export const SCHEDULE: Repeatable<Warned> = {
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
  receiptOf: ({ count, more }) => ({ count, more }),
  recall: async (_call, { count = 0, more = false }) => ({ count, more }),
};

async function recallSchedules(call: Call, { schedules = [], created = [] }: Receipt): Promise<Saved[]> {
  const newIds = created.values();
  const items = schedules.map(({ id, warnings }) => ({
    id: id ?? (newIds.next().value as number),
    created: id === null,
    warnings,
  }));
  const ids = items.map(({ id }) => id);
  const rows = await findSchedulesById(call.database, call.clock.now(), call.caller.scope, ids);
  if (rows.length === 0) throw deletedSince();
  await armAgain(
    call,
    rows.map(({ next_run_at }) => next_run_at),
  );
  const rowsById = new Map(rows.map((row) => [row.id, row]));
  return items.flatMap(({ id, created, warnings }) => {
    const row = rowsById.get(id);
    return row ? [{ schedule: withWarnings(presentSchedule(row), warnings), created }] : [];
  });
}

/** P3: a caller repeats when it got no answer, as after a crash between the commit and the arming. */
async function armAgain(call: Call, dueTimes: (number | null)[]): Promise<void> {
  await new Writer(call).arm(dueTimes.filter((time) => time !== null));
}

function deletedSince(): TicklessError {
  const reason = "was used for this request, and what it made has been deleted since. Use a new key to make it again.";
  return new TicklessError("not_found", reason, "Idempotency-Key");
}
