/** What the engine and the SDK share about steps, kept apart from the schemas so that neither need load zod. */
export const STEP_KINDS = ["run", "sleep", "wait"] as const;
export const STEP_STATUSES = ["waiting", "retrying", "done", "timed_out", "failed", "cancelled"] as const;

export const SEQUENCE_LIMITS = {
  steps: 1000,
  /** The results of all of an execution's steps together. */
  resultsBytes: 1024 * 1024,
  untakenSignals: 100,
  signalsPerWait: 20,
  waitDays: 366,
} as const;

export type StepKind = (typeof STEP_KINDS)[number];
export type StepStatus = (typeof STEP_STATUSES)[number];

/** A step as its consumer sees it. */
export interface StoredStep {
  name: string;
  count: number;
  kind: StepKind;
  status: StepStatus;
  result?: unknown;
  error?: string;
}

/** reopen_sequences in the SQL finds the step that ended a run by these words. */
export function stepFailure(name: string, error: string): string {
  return `Step ${JSON.stringify(name)} failed: ${error}`;
}

export function kindConflict(name: string, stored: StepKind, wanted: StepKind): string {
  return `The step ${JSON.stringify(name)} is stored as a ${stored}, and is now a ${wanted}. Give the new step another name.`;
}
