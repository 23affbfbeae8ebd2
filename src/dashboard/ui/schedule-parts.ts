/** What a schedule's row in the list, its page and its form share. */
import { html } from "hono/html";
import { checkCron } from "../../calendar/index.js";
import type { ExecutionSummary } from "../../contract/executions.js";
import type { Schedule } from "../../contract/schedules.js";
import { storable } from "../../core/json.js";
import type { Target } from "../../operations/workflows/overview.js";
import { type Content, type Html, href, mayWrite, type Visit } from "../visit.js";
import { empty, notice } from "./blocks.js";
import { newScheduleButton } from "./controls.js";
import { plainRunError } from "./plain-words.js";
import { badge, isOpen, mark, pill } from "./status.js";
import { relative } from "./time.js";
import { withoutZone } from "./words.js";

const ERROR_SHOWN = 100;

export function isLiveSchedule({ status }: Schedule): boolean {
  return status === "pending" || status === "running" || status === "paused";
}

/** The expression, whichever of three fields it was given in. */
export function cronOf({ cron, custom_cron, run_at }: Schedule): string | null {
  if (cron || custom_cron || !run_at) return cron || custom_cron || null;
  try {
    checkCron(run_at, "run_at");
    return run_at;
  } catch {
    return null;
  }
}

export function scheduleBadge({ status }: Schedule, target: Target | undefined): Html {
  return status === "pending" && target?.paused ? pill("warn", "paused", "workflow paused") : badge(status);
}

/** Its meaning in words, over the expression and the zone. */
export function timing(schedule: Schedule): Html {
  const cron = cronOf(schedule);
  return html`<span class="words">${withoutZone(schedule.description)}</span>
    <span class="sub">${cron && html`<code class="cron">${cron}</code> `}${schedule.timezone ?? "UTC"}</span>`;
}

export function lastRun(visit: Visit, { last_execution: last }: Schedule): Html {
  if (!last) return html`<span class="muted">Never</span>`;
  const isRetrying = isOpen(last) && last.error !== null && last.waiting_for !== "schedule_resume";
  const state = isRetrying ? mark("failed", "retrying") : mark(last.status, waitInWords(last.waiting_for));
  return html`<a href="${href(visit, `/executions/${last.id}`)}">${state}</a>
    <span class="sub">${relative(visit, last.scheduled_for)}</span>
    ${isOpen(last) && last.error && html`<span class="sub clamp fault brief">${plainRunError(storable(last.error, ERROR_SHOWN))}</span>`}`;
}

/** A sequence that sleeps or waits does so by its own choice, and nothing holds it back. */
function waitInWords(waitingFor: ExecutionSummary["waiting_for"]): string | undefined {
  if (waitingFor === "sleep") return "sleeping";
  if (waitingFor === "signal") return "waiting for a signal";
  return waitingFor ? "held back" : undefined;
}

export function declaredNotice({ app, workflow_id }: Schedule): Content {
  const where = html`Edit or remove it in that app's code, at the <code>schedule</code> of the workflow <code>${workflow_id}</code>, and deploy. Here it can be paused, resumed and run.`;
  return app && notice("busy", `Declared by the app ${app}`, where);
}

export function noSchedules(visit: Visit): Html {
  const text = mayWrite(visit)
    ? "A schedule calls your endpoint once, at an interval or by a rule. Create one here, or from your app."
    : "This key can only read. Schedules show here once a key that may write has created one.";
  return empty("schedules", "No schedules yet", text, newScheduleButton(visit));
}
