// The app's other side in a run of sequences: it starts them, signals them and stops them.
import { fromInstant, MINUTE, toInstant } from "./calendars.js";
import { insist } from "./callers.js";
import type { SequenceRecord } from "./evidence.js";
import { type PlannedSequence, RETRIES_PER_STEP, SEQUENCE_WORKFLOW } from "./plan-sequences.js";
import type { Stage } from "./stage.js";

/** A consumer that dies spends retries, which must not end its sequence. */
const AMPLE_RETRIES = 20;

export function sequenceCreations(sequences: PlannedSequence[]) {
  return sequences.map(({ key, at, mishaps }) => ({
    key,
    workflow_id: SEQUENCE_WORKFLOW,
    run_at: toInstant(at),
    max_retries: mishaps > 0 ? AMPLE_RETRIES : RETRIES_PER_STEP,
    retry_delay_secs: 1,
  }));
}

export function callSequence(stage: Stage, { key, calls }: PlannedSequence) {
  const { world, chance } = stage;
  const record: SequenceRecord = { key, runs: [], receipts: [], passed: [], calls: [], execution: null };
  stage.evidence.sequences.push(record);
  const listeners: ((name: string) => void)[] = [];
  stage.stepListeners.set(key, (name) => listeners.forEach((listen) => void listen(name)));
  const reported = (wanted: string) =>
    new Promise<void>((resolve) => {
      listeners.push((name) => name === wanted && resolve());
      world.clock.after(8 * MINUTE, resolve);
    });

  for (const [number, { action, when, lastsMs }] of calls.entries()) {
    async function ask(action: string, method: string, path: string, body?: object) {
      const headers = { "idempotency-key": `${key} ${number} ${action}` };
      const { answer } = await insist(stage, method, `/schedules/${key}${path}`, body, headers);
      record.calls.push({ action, number, ...answer });
    }
    stage.spawn(async () => {
      await (typeof when === "string" ? reported(when) : stage.sleepUntil(when));
      // These land before the step is stored, between that and the webhook's answer, and after the settle.
      await world.sleep(chance.pick([0, 10, 40, 300]));
      if (action === "signal") return ask(action, "POST", "/signals", { name: "go", data: number });
      if (action === "cancel") return ask(action, "DELETE", "");
      await ask(action, "POST", "/pause");
      await world.sleep(lastsMs);
      await ask("resume", "POST", "/resume");
    });
  }
}

/** An execution as the API lists it, with its times counted from the start of the run. */
export function readSequence({ status, error, steps }): SequenceRecord["execution"] {
  const read = ({ name, status, result, started_at, until }) => {
    return { name, status, result, startedAt: fromInstant(started_at), until: until && fromInstant(until) };
  };
  return { status, error, steps: steps.map(read) };
}
