/** Restores the sequences of an export, and the signals that they have not taken yet. */
import type { ExportedSequence, ExportedSignal } from "../../contract/sequence-export.js";
import type { TicklessClient } from "../../sdk/client.js";
import { type PlannedSchedule, type Progress, reasonOf } from "./plan.js";

/** Gives each schedule's sequences and signals, by its id in the export. */
export function progressBySchedule(stored: {
  exported_at: string;
  sequences: ExportedSequence[];
  signals: ExportedSignal[];
}): Map<number, Progress> {
  const all = new Map<number, Progress>();
  function of(id: number): Progress {
    const progress = all.get(id) ?? { sequences: [], signals: [], resumes: false };
    all.set(id, progress);
    return progress;
  }
  for (const { schedule_id, ...sequence } of stored.sequences) of(schedule_id).sequences.push(sequence);
  for (const { schedule_id, id, ...signal } of stored.signals) {
    of(schedule_id).signals.push({ signal, idempotencyKey: `import ${stored.exported_at} ${id}` });
  }
  return all;
}

/**
 * A one-off whose time has passed is created paused, and has a note that says so. If its run is a sequence that has slept
 * since the export, the old deployment cannot have gone on with it by the clock, so it is resumed once it has its steps.
 */
export function withProgress(planned: PlannedSchedule, progress: Progress | undefined, now: number): PlannedSchedule {
  if (!progress) return planned;
  const holds = { skips: [], ...planned.holds, progress };
  const run = progress.sequences.find(({ trigger }) => trigger !== "manual");
  if (!run || !planned.note) return { ...planned, holds };
  if (Date.parse(run.next_attempt_at) > now) {
    return { fields: planned.fields, holds: { ...holds, progress: { ...progress, resumes: true } } };
  }
  const note = `Its sequence was due to go on at ${run.next_attempt_at}, so it is paused. Resume it to go on, or cancel it.`;
  return { ...planned, holds, note };
}

/** Each call can be repeated. Gives a note if the deployment refused one, and then leaves a one-off paused. */
export async function applyProgress(
  client: TicklessClient,
  id: number | string,
  progress: Progress,
): Promise<string[]> {
  try {
    for (const sequence of progress.sequences) await client.restoreSequence(id, sequence);
    for (const { signal, idempotencyKey } of progress.signals) await client.sendSignal(id, signal, { idempotencyKey });
    if (progress.resumes) await client.resumeSchedule(id);
    return [];
  } catch (error) {
    return [`Its sequence was not restored whole, so look at its steps before you resume it: ${reasonOf(error)}`];
  }
}
