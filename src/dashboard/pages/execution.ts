import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import type { Attempt, Execution } from "../../contract/executions.js";
import type { Schedule } from "../../contract/schedules.js";
import { getExecution } from "../../operations/executions/executions.js";
import { getRunContent, type RunContent } from "../../operations/monitoring/overview.js";
import { getSchedule } from "../../operations/schedules/read.js";
import { findTargets } from "../../operations/workflows/overview.js";
import { card, code, contentOf, empty, facts, heading, notice, runLink } from "../ui/blocks.js";
import { confirmButton, postButton } from "../ui/controls.js";
import { lateness } from "../ui/execution-table.js";
import { scheduleLink, workflowLink } from "../ui/links.js";
import { plainRunError } from "../ui/plain-words.js";
import { badge, explain, isOpen, mark, publishMark } from "../ui/status.js";
import { NOTHING, time, zoneTime } from "../ui/time.js";
import { timeline } from "../ui/timeline.js";
import { counted, duration, sentence } from "../ui/words.js";
import { type Content, type Html, href, mayWrite, orRefusal, type Page, type Visit } from "../visit.js";

export async function executionPage(visit: Visit, id: string): Promise<Page> {
  const execution = await getExecution(visit, id);
  const { status, trigger, error, scheduled_for, duration_ms } = execution;
  // The schedule may have moved out of the caller's scope since.
  const found = await orRefusal(() => getSchedule(visit, { id: String(execution.schedule_id) }));
  const schedule = found instanceof TicklessError ? null : found;
  const isOrphaned = !!schedule && (await findTargets(visit, [schedule])).size === 0;
  const note = explain(visit, execution);
  const owner = schedule ? scheduleLink(visit, schedule) : `schedule ${execution.schedule_id}`;
  const body = html`${heading(html`<span class="mono">${execution.id}</span>`, {
    badge: badge(status),
    below: html`${trigger === "schedule" ? "Scheduled" : sentence(trigger)} run of ${owner}, to the workflow ${workflowLink(visit, execution.workflow_id)}`,
    actions: [
      runLink(execution.run_url, "button"),
      mayWrite(visit) && action(visit, execution, isOrphaned || schedule?.status === "cancelled"),
    ],
  })}
    ${error ? notice(status === "failed" ? "bad" : "warn", plainRunError(error), note) : note && notice("busy", note)}
    ${facts(
      [
        ["Scheduled", [time(visit, scheduled_for), zoneTime(visit, scheduled_for, schedule?.timezone)]],
        ["Actual", [time(visit, execution.started_at), lateness(execution)]],
        ["Finished", time(visit, execution.finished_at)],
        ["Duration", duration_ms === null ? NOTHING : duration(duration_ms)],
        ["Publish", publishMark(execution)],
      ],
      "tiles",
    )}
    ${timeline(visit, execution, isOrphaned ? null : schedule)}
    <div class="pair top">
      ${card("Attempts", attempts(visit, execution))}
      <div class="stack">${card("Payload", payload(await getRunContent(visit, id), schedule))}${card("Result", result(execution))}</div>
    </div>`;
  return { title: execution.id, parent: { title: "Executions", path: "/executions" }, body, isLive: isOpen(execution) };
}

/** `isEnded` means that its schedule can send nothing any more, being cancelled or left without a workflow. */
function action(visit: Visit, execution: Execution, isEnded: boolean): Content {
  const to = (name: string): string => href(visit, `/executions/${execution.id}/${name}`);
  if (isOpen(execution)) {
    const text = "It gets no further attempts. Work that your endpoint has already begun is not stopped.";
    return confirmButton(
      { label: "Cancel", icon: "cancelled", look: "danger", to: to("cancel") },
      { title: "Cancel this execution?", text, yes: "Cancel execution" },
    );
  }
  const mayRetry = execution.status !== "success" && (execution.missed_count ?? 1) === 1;
  return mayRetry && !isEnded && postButton({ label: "Retry", icon: "retry", look: "primary", to: to("retry") });
}

function attempts(visit: Visit, execution: Execution): Html {
  if (execution.attempts.length > 0) {
    return html`<ol class="attempts">${execution.attempts.toReversed().map((each) => attempt(visit, each))}</ol>`;
  }
  return isOpen(execution)
    ? empty("pending", "No answer yet", "Each attempt shows here with your endpoint's answer.")
    : empty("cancelled", "No attempt on record", "It ended before your endpoint answered a request.");
}

function attempt(visit: Visit, made: Attempt): Html {
  const { attempt, started_at, duration_ms, http_status, batch_size, error, response } = made;
  const company =
    batch_size && (batch_size === 1 ? "alone in its batch" : `with ${counted(batch_size - 1, "other run")}`);
  const answer = http_status ? `HTTP ${http_status}` : "no answer";
  const repeatsAnswer = error === answer || (!!response && !!error?.startsWith(`${answer}:`));
  return html`<li>
    <div class="attempt">
      <strong>Attempt ${attempt}</strong>${mark(error ? "failed" : http_status ? "success" : "pending", answer)}
      <span class="muted">${time(visit, started_at)}${duration_ms !== null && ` · ${duration(duration_ms)}`}${company && ` · ${company}`}</span>
    </div>
    ${error && !repeatsAnswer && html`<p class="fault">${plainRunError(error)}</p>`}${response && code(response)}
  </li>`;
}

/** An execution seldom keeps a copy of what was sent, and the page says so where that could mislead. */
function payload({ content, isEditedSince }: RunContent, schedule: Schedule | null): Content {
  if (!schedule) return html`<p class="note">The schedule that holds it lies outside this key's scope.</p>`;
  if (content) return contentOf(content);
  const caveat = "This is the schedule's content now. It has been edited since this run began.";
  return [contentOf(schedule), isEditedSince && html`<p class="note">${caveat}</p>`];
}

function result(execution: Execution): Html {
  if (execution.result !== null && execution.result !== "") return code(execution.result);
  return html`<p class="note">${isOpen(execution) ? "None yet." : "None was returned."}</p>`;
}
