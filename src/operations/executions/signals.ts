/** What a caller can do to a sequence from outside: send it a signal, or end what it waits for. */
import { quote, TicklessError } from "../../contract/errors.js";
import type { Execution } from "../../contract/executions.js";
import type { EndStep, SendSignal, SignalReceipt } from "../../contract/sequences.js";
import { SEQUENCE_LIMITS } from "../../contract/steps.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { untilFresh } from "../../store/database.js";
import * as store from "../../store/executions/signals.js";
import type { ScheduleState } from "../../store/schedules/read.js";
import { authorize, type Call } from "../caller.js";
import { once, type Repeatable, recording } from "../idempotency.js";
import { EXECUTION } from "../repeats.js";
import { loadSchedule, type ScheduleRef } from "../schedules/read.js";
import { loadExecution } from "./executions.js";
import { presentExecution } from "./present.js";
import { storedJson } from "./steps.js";

/** The refusal is `wrong_state` if the schedule has ended, and `conflict` if it is live but cannot take the signal. */
export function sendSignal(call: Call, ref: ScheduleRef, input: SendSignal): Promise<SignalReceipt> {
  const scope = authorize(call, "schedules:write");
  const { name } = input;
  const checked = signalFrom(input);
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
    const signal = { ...checked, schedule_id: schedule.id };
    const [target] = await store.findSignalTargets(call.database, [signal]);
    checkSignalTarget(signal, target as store.SignalTarget, schedule.state);
    const answer = { schedule_id: schedule.id, name };
    const database = recording(call, kind.receiptOf(answer));
    await writeAndWake(call.wakeups, () => store.storeSignals(database, call.clock.now(), [signal]));
    return answer;
  }
  return once(call, kind, () => untilFresh(send));
}

export function signalFrom({ name, data, execution_id }: SendSignal): Omit<store.Signal, "schedule_id"> {
  return { chosen: execution_id ?? null, name, data: storedJson(data, "data") ?? "null" };
}

export function checkSignalTarget({ chosen }: store.Signal, target: store.SignalTarget, state: ScheduleState): void {
  if (!target.is_open) throw noTarget(state, chosen);
  if (target.untaken < SEQUENCE_LIMITS.untakenSignals) return;
  const reason = `The sequence has ${target.untaken} signals that no wait has taken. Send only those that it waits for.`;
  throw new TicklessError("conflict", reason);
}

function noTarget(state: ScheduleState, chosen: string | null): TicklessError {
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
