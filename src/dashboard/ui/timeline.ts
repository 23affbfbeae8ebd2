/** A sequence's steps on its execution's page, with what a person can do about the one that it has reached. */
import { html } from "hono/html";
import type { Execution } from "../../contract/executions.js";
import type { Schedule } from "../../contract/schedules.js";
import type { Step } from "../../contract/sequences.js";
import { type StepStatus, stepFailure } from "../../contract/steps.js";
import type { ExecutionStatus } from "../../contract/vocabulary.js";
import { type Content, type Html, href, mayWrite, type Visit } from "../visit.js";
import { card, code } from "./blocks.js";
import { confirmButton, linkButton, postButton } from "./controls.js";
import { isOpen, mark } from "./status.js";
import { nextFire, time } from "./time.js";
import { counted, duration } from "./words.js";

/** The execution status whose icon and colour each step status has. */
const LOOKS: Record<StepStatus, ExecutionStatus> = {
  waiting: "pending",
  retrying: "missed",
  done: "success",
  timed_out: "skipped",
  failed: "failed",
  cancelled: "cancelled",
};

export function timeline(visit: Visit, execution: Execution, schedule: Schedule | null): Content {
  const { steps } = execution;
  if (steps.length === 0) return null;
  const mayAct = mayWrite(visit) && schedule !== null && schedule.status !== "cancelled";
  const to = href(visit, `/executions/${execution.id}/signal`);
  const items = steps.map(
    (step) => html`<li data-key="${step.count} ${step.name}">
      <div class="step">
        <strong>${step.name}${step.count > 1 && html` <span class="muted">#${step.count}</span>`}</strong>
        ${mark(LOOKS[step.status], stateOf(step))}
        <span class="muted">${when(visit, step, schedule)}</span>
      </div>
      ${step.error && html`<p class="fault">${step.error}</p>`}
      ${step.result !== null && html`<details><summary>Result</summary>${code(step.result)}</details>`}
      ${mayAct && action(visit, execution, step)}
    </li>`,
  );
  const aside = mayAct && isOpen(execution) ? linkButton({ label: "Send a signal", icon: "bolt", to }) : null;
  return card(
    "Steps",
    html`<ol class="timeline">${items}</ol>`,
    aside ?? html`<span class="muted">${counted(steps.length, "step")}</span>`,
  );
}

function stateOf({ kind, status, signals, result }: Step): string {
  if (status === "waiting") return kind === "sleep" ? "sleeping" : `waiting for ${signals?.join(" or ")}`;
  if (status !== "done") return status.replace("_", " ");
  if (kind === "wait") return `got ${(result as { signal?: string } | null)?.signal}`;
  return kind === "sleep" ? "slept" : "done";
}

function when(visit: Visit, { status, started_at, until, finished_at }: Step, schedule: Schedule | null): Html {
  if (status === "waiting") return html`until ${nextFire(visit, until, schedule?.timezone)}`;
  const tookMs = finished_at === null ? 0 : Date.parse(finished_at) - Date.parse(started_at);
  return html`${time(visit, started_at)}${tookMs > 0 && ` · ${duration(tookMs)}`}`;
}

function action(visit: Visit, execution: Execution, step: Step): Content {
  const { name, count, kind, status } = step;
  if (status === "waiting") {
    const label = kind === "sleep" ? "End sleep now" : "Stop waiting";
    const text = `The sequence goes on with its next step${kind === "wait" ? ", as if no signal had come" : ""}. A pause or its allowed hours still hold it.`;
    const to = href(visit, `/executions/${execution.id}/wake`, { name, count });
    return html`<div class="actions">${confirmButton({ label, icon: "play", to }, { title: `End “${name}” now?`, text, yes: "Go on now" })}</div>`;
  }
  if (execution.status !== "failed" || step !== endedBy(execution)) return null;
  const to = href(visit, `/executions/${execution.id}/retry`);
  return html`<div class="actions">${postButton({ label: "Retry from this step", icon: "retry", look: "primary", to })}</div>`;
}

/** The code may have caught other failures and gone on. */
function endedBy({ steps, error }: Execution): Step | undefined {
  return steps.findLast(
    (step) => step.status === "failed" && (step === steps.at(-1) || error?.includes(stepFailure(step.name, ""))),
  );
}
