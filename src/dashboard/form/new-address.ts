/**
 * A URL belongs to a workflow, and so do the headers, the body, the timeouts and the signing secret. When an edit gives
 * a schedule another URL, the person must therefore say whether those come along.
 */
import { html } from "hono/html";
import type { Schedule } from "../../contract/schedules.js";
import { checkTarget } from "../../operations/schedules/targets.js";
import { findWorkflowAt, getWorkflowUsage, USAGE_CAP } from "../../operations/workflows/overview.js";
import { getWorkflow } from "../../operations/workflows/workflows.js";
import { number } from "../ui/words.js";
import type { Html, Visit } from "../visit.js";
import type { Values } from "./filled.js";

export interface NewAddress {
  /** Null until the person has chosen. `same` means that the workflow has this address already. */
  choice: "workflow" | "schedule" | "same" | null;
  question?: Html;
}

export async function readNewAddress(
  visit: Visit,
  schedule: Schedule,
  typed: string,
  values: Values,
): Promise<NewAddress> {
  const url = checkTarget(visit, { url: typed }).url as string;
  const { id, app, url: present } = await getWorkflow(visit, schedule.workflow_id);
  if (url === present) return { choice: "same" };
  const [{ schedules }, other] = await Promise.all([getWorkflowUsage(visit, id), findWorkflowAt(visit, url)]);
  const reach =
    schedules > 1 ? `All of its ${number(schedules, USAGE_CAP)} schedules move.` : "No other schedule uses it.";
  const options = [
    !app && {
      value: "workflow" as const,
      title: `Change the address of the workflow ${id}`,
      text: `It keeps its headers, body, timeouts, limits and signing secret. ${reach}`,
    },
    {
      value: "schedule" as const,
      title: other ? `Move this schedule to the workflow ${other}, which has this address` : "Make a new workflow",
      text: other
        ? "That workflow's headers, body, timeouts, limits and signing secret then apply."
        : "It has no headers, the usual body and timeouts, no limits, and a new signing secret that your endpoint needs.",
    },
  ].filter((option) => option !== false);
  const choice = options.find(({ value }) => value === values.new_address)?.value ?? null;
  const radios = options.map(
    ({ value, title, text }) =>
      html`<label><input type="radio" form="editor" name="new_address" value="${value}" ${value === choice && "checked"}><span><span class="name">${title}</span><span class="sub">${text}</span></span></label>`,
  );
  const question = html`<fieldset class="card choices"><legend>What should get the new URL? Nothing has been saved yet.</legend>${radios}</fieldset>`;
  return { choice, question };
}
