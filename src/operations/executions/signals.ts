/** What a caller can do to a sequence from outside: send it a signal, or end what it waits for. */
import { quote, TicklessError } from "../../contract/errors.js";
import type { Execution } from "../../contract/executions.js";
import type { EndStep, SendSignal, SignalReceipt } from "../../contract/sequences.js";
import { SEQUENCE_LIMITS } from "../../contract/steps.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { untilFresh } from "../../store/database.js";
import * as store from "../../store/executions/signals.js";
import type { ScheduleRow } from "../../store/schedules/read.js";
import { authorize, type Call } from "../caller.js";
import { once, type Repeatable, recording } from "../idempotency.js";
import { EXECUTION } from "../repeats.js";
import { loadSchedule, type ScheduleRef } from "../schedules/read.js";
import { loadExecution } from "./executions.js";
import { presentExecution } from "./present.js";
import { storedJson } from "./steps.js";

/** The refusal is `wrong_state` if the schedule has ended, and `conflict` if it is live but cannot take the signal. */
export function sendSignal(
  call: Call,
  ref: ScheduleRef,
  { name, data, execution_id }: SendSignal,
): Promise<SignalReceipt> {
  const scope = authorize(call, "schedules:write");
  const signal = { chosen: execution_id ?? null, name, data: storedJson(data, "data") ?? "null" };
  const kind: Repeatable<SignalReceipt> = {
    receiptOf: ({ schedule_id }) => ({ schedules: [{ id: schedule_id }] }),
    async recall(_call, { schedules }) {
      // The first request may have died between its commit and its wake (P3).
      await call.wakeups.wakeAt([call.clock.now()]);
      return { schedule_id: schedules?.[0]?.id as number, name };
    },
  };
  async function send(): Promise<SignalReceipt> {
    const schedule = await loadSchedule(call, scope, ref);
    const target = await store.findSignalTarget(call.database, schedule.id, signal.chosen);
    if (!target.is_open) throw noTarget(schedule, signal.chosen);
    if (target.untaken >= SEQUENCE_LIMITS.untakenSignals) {
      const reason = `The sequence has ${target.untaken} signals that no wait has taken. Send only those that it waits for.`;
      throw new TicklessError("conflict", reason);
    }
    const answer = { schedule_id: schedule.id, name };
    const database = recording(call, kind.receiptOf(answer));
    await writeAndWake(call.wakeups, () => store.storeSignal(database, call.clock.now(), schedule.id, signal));
    return answer;
  }
  return once(call, kind, () => untilFresh(send));
}

function noTarget({ state }: ScheduleRow, chosen: string | null): TicklessError {
  if (chosen)
    return new TicklessError("conflict", "is no open execution of this schedule. Leave it out.", "execution_id");
  if (state === "active" || state === "paused") {
    const reason =
      "No run of this schedule has begun and is still open, so none could take the signal. Send it during a run.";
    return new TicklessError("conflict", reason);
  }
  const remedy = state === "failed" ? " Retry its execution first." : "";
  return new TicklessError("wrong_state", `The schedule is ${state}, so nothing could take the signal.${remedy}`);
}

export function endStep(call: Call, id: string, { name, count }: EndStep): Promise<Execution> {
  const scope = authorize(call, "schedules:write");
  async function end(): Promise<Execution> {
    const [step] = presentExecution(await loadExecution(call, scope, id))
      .steps.filter((each) => each.status === "waiting")
      .filter((each) => each.name === (name ?? each.name) && each.count === (count ?? each.count))
      .sort((a, b) => Date.parse(a.until ?? "") - Date.parse(b.until ?? ""));
    if (!step) {
      const reason = `The execution is in no sleep or wait${name ? ` named ${quote(name)}` : ""}. Read its steps again.`;
      throw new TicklessError("wrong_state", reason);
    }
    const database = recording(call, { executions: [id] });
    await writeAndWake(call.wakeups, () => store.endStepNow(database, call.clock.now(), id, step));
    return presentExecution(await loadExecution(call, scope, id));
  }
  return once(call, EXECUTION, () => untilFresh(end));
}
