import { html } from "hono/html";
import type { ExecutionSummary } from "../../contract/executions.js";
import type { ExecutionStatus, ScheduleStatus } from "../../contract/vocabulary.js";
import { RECENT_RUNS, type RecentRun } from "../../operations/monitoring/overview.js";
import type { Arrival, Content, Html } from "../visit.js";
import { type IconName, icon } from "./icons.js";
import { relative } from "./time.js";
import { counted } from "./words.js";

export type Tone = "good" | "bad" | "warn" | "busy" | "plain";
type Status = ExecutionStatus | ScheduleStatus;

const TONES: Record<Status, Tone> = {
  pending: "plain",
  running: "busy",
  suspended: "warn",
  paused: "warn",
  success: "good",
  completed: "good",
  failed: "bad",
  cancelled: "plain",
  skipped: "plain",
  missed: "warn",
};

const WAITS = {
  schedule_resume: "Waiting for its schedule to be resumed.",
  workflow_resume: "Waiting for its workflow to be resumed.",
  max_concurrency: "Waiting for a place under its workflow's limit on runs at once.",
  rate_limit: "Waiting for its turn under a rate limit of its workflow.",
  overlap: "Waiting for an earlier execution to finish.",
};

export function isOpen({ status }: { status: ExecutionStatus }): boolean {
  return status === "pending" || status === "running" || status === "suspended";
}

export function pill(tone: Tone, name: IconName, text: string): Html {
  return html`<span class="badge ${tone}">${icon(name)}${text}</span>`;
}

export function badge(status: Status): Html {
  return pill(TONES[status], status === "completed" ? "success" : status, status);
}

/** Quieter than a badge, for where a row has one already. */
export function mark(status: ExecutionStatus, text: string = status): Html {
  return html`<span class="mark ${TONES[status]}">${icon(status)}${text}</span>`;
}

export function publishMark(execution: ExecutionSummary): Html {
  if (execution.publish_status === "published") return mark("success", "published");
  if (execution.publish_status === "failed") return mark("failed", "publish failed");
  return isOpen(execution) ? mark("pending") : mark("cancelled", execution.started_at ? "no answer" : "not sent");
}

/** Why an execution waits, or what a missed row stands for. */
export function explain(arrival: Arrival, execution: ExecutionSummary): string | null {
  const { waiting_for, next_attempt_at, started_at, missed_count } = execution;
  if (waiting_for === "sleep") return `Sleeps, and goes on ${relative(arrival, next_attempt_at as string)}.`;
  if (waiting_for === "signal")
    return `Waits for a signal, or goes on ${relative(arrival, next_attempt_at as string)}.`;
  if (waiting_for) return WAITS[waiting_for];
  if (missed_count && missed_count > 1) return `Stands for ${counted(missed_count, "occurrence")}.`;
  if (!next_attempt_at) return null;
  const isDue = Date.parse(next_attempt_at) <= arrival.now + 500;
  if (started_at) return `Next attempt ${isDue ? "is due" : relative(arrival, next_attempt_at)}.`;
  const isJittered = execution.trigger === "schedule" && next_attempt_at > execution.scheduled_for;
  return isDue ? null : `Starts ${relative(arrival, next_attempt_at)}${isJittered ? ", after its jitter" : ""}.`;
}

/** Oldest on the left. A bar's height and fill tell its status as well as its colour does. */
export function strip(arrival: Arrival, runs: RecentRun[]): Content {
  const tally = [...new Set(runs.map(({ status }) => status))].map(
    (status) => `${runs.filter((run) => run.status === status).length} ${status}`,
  );
  const label = runs.length > 0 ? `Last ${counted(runs.length, "run")}: ${tally.join(", ")}` : "No runs yet";
  const blanks = Array.from({ length: RECENT_RUNS - runs.length }, () => html`<i></i>`);
  const bars = runs.map(
    ({ status, at }) => html`<i class="run-${status}" title="${status}, ${relative(arrival, at)}"></i>`,
  );
  return html`<span class="strip" role="img" aria-label="${label}">${blanks}${bars}</span>`;
}
