import type { ErrorCode } from "./errors.js";
import type { ExecutionStatus, ScheduleStatus } from "./vocabulary.js";
import type { Warning } from "./warnings.js";

// Times are written for a model, and each names its zone: "Mon 2027-03-01 08:00:00 (Europe/Berlin)".

export interface TaskSummary {
  task_id: number;
  label?: string;
  status: ScheduleStatus;
  /** Its timing in words. */
  schedule: string;
  next_run?: string;
  /** The same as an ISO 8601 instant, in manual mode only: a model would read its hour as local. */
  next_run_at?: string;
  workflow_id?: string;
  task_text?: string;
}

export interface Task extends TaskSummary {
  /** The runs after `next_run`. */
  later_runs?: string[];
  custom_cron?: string;
  rrule?: string;
  /** Under `max_runs`. */
  runs_left?: number;
  /** Dates and times that will not run. */
  skips?: string[];
  /** Each moved run, as its usual time and its new one. */
  moves?: string[];
  paused_until?: string;
  params?: unknown;
  target_node_id?: string;
  priority: number;
  /** Absent if retries are automatic. */
  max_retries?: number;
  last_execution?: Run;
}

export interface Run {
  execution_id: string;
  status: ExecutionStatus;
  scheduled_for: string;
}

export interface RunResult extends Run {
  task_id: number;
  attempts: number;
  finished_at?: string;
  next_attempt_at?: string;
  /** Written by the consumer. A value that was too long is the start of its JSON text, and says so. */
  untrusted_data: { result?: unknown; error?: unknown; response?: unknown };
}

export interface AgendaItem {
  at: string;
  task_id: number;
  label?: string;
}

export interface ToolAnswer {
  message: string;
  now: string;
  timezone: string;
  task?: Task;
  tasks?: TaskSummary[];
  runs?: AgendaItem[];
  total?: number;
  next_offset?: number;
  execution?: RunResult;
  /** The message has their text too. */
  warnings?: Warning[];
}

/** A refusal written for a model: the message says what to send instead, and states the current time and zone. */
export class ScheduleToolError extends Error {
  override readonly name = "ScheduleToolError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
