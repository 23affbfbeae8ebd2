import type { Alert, Content, Delivery, ExecutionsAlert } from "../../contract/webhook.js";
import { checkDestination } from "../../core/destination.js";
import { iso } from "../../core/time.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../../store/executions/claim.js";
import type { Sign } from "../hmac.js";
import type { Invocation } from "../invocation.js";
import { callbackUrl } from "./callback-token.js";
import { type Credentials, signersOf, signWebhook } from "./credentials.js";

/** What all of a workflow's requests share. */
interface Prepared {
  signers: Sign[];
  headers: Record<string, string>;
}

/** A workflow's credentials are decrypted once for each claim, and not for each request, to save CPU time. */
const prepared = new WeakMap<ClaimedWorkflow, Promise<Prepared>>();

async function prepare(invocation: Invocation, workflow: ClaimedWorkflow): Promise<Prepared> {
  // The address is checked again, because the list of allowed hosts may have shrunk since the workflow was saved.
  checkDestination(workflow.url, invocation.settings.allowedPrivateHosts);
  const credentials = await invocation.keyring.open<Credentials>(workflow.id, workflow.sealed);
  const headers: Record<string, string> = { "user-agent": "Tickless" };
  const contentType = workflow.body === "text" ? "text/plain; charset=utf-8" : "application/json";
  if (workflow.method !== "GET") headers["content-type"] = contentType;
  for (const [name, value] of Object.entries(credentials.headers)) headers[name.toLowerCase()] = value;
  return { headers, signers: await signersOf(credentials, invocation.clock.now(), invocation.keyring.hmac) };
}

export async function buildWebhook(
  invocation: Invocation,
  workflow: ClaimedWorkflow,
  execution: ClaimedExecution,
): Promise<RequestInit> {
  const preparing = prepared.get(workflow) ?? prepare(invocation, workflow);
  prepared.set(workflow, preparing);
  const { signers, headers: fixedHeaders } = await preparing;
  const callback = await callbackUrl(invocation, execution);
  const body = workflow.method === "GET" ? undefined : bodyOf(workflow, execution, callback);
  const timestamp = String(Math.floor(invocation.signatureTime() / 1000));
  const headers: Record<string, string> = {
    ...fixedHeaders,
    "webhook-id": execution.id,
    "webhook-timestamp": timestamp,
    "webhook-signature": await signWebhook(signers, execution.id, timestamp, body ?? ""),
  };
  if (body === undefined || workflow.body !== "envelope") headers["tickless-callback-url"] = callback;
  // The header is forwarded unchanged, because Tickless exports no span that could be the consumer's parent.
  if (execution.traceparent) headers.traceparent = execution.traceparent;
  // Following a redirect would hand the headers to another host, and Workers do not accept `redirect: "error"`.
  return { method: workflow.method, headers, body, redirect: "manual" };
}

function bodyOf(workflow: ClaimedWorkflow, execution: ClaimedExecution, callback: string): string {
  const content = execution.content ?? "{}";
  const timestamp = iso(execution.scheduled_for);
  if (workflow.body !== "envelope") {
    const { params } = JSON.parse(content) as Content;
    const text = execution.is_alert ? (params as Alert).text : params;
    return workflow.body === "text" && typeof text === "string" ? text : JSON.stringify(params);
  }
  if (execution.is_alert) {
    const data = (JSON.parse(content) as Content).params as Alert;
    return JSON.stringify({ type: "executions.alert", timestamp, text: data.text, data } satisfies ExecutionsAlert);
  }
  const delivery: Delivery = {
    execution_id: execution.id,
    schedule_id: execution.schedule_id,
    schedule_key: execution.key,
    workflow_id: execution.workflow_id,
    scheduled_for: timestamp,
    timezone: execution.calendar.timezone,
    attempt: execution.attempt,
    trigger: execution.trigger,
    label: execution.label,
    tenant_id: execution.tenant_id,
    workspace_id: execution.workspace_id,
    user_id: execution.user_id,
    callback_url: callback,
  };
  // The two JSON objects are joined as text, which avoids parsing up to 256 KiB of content.
  const data = `${JSON.stringify(delivery).slice(0, -1)},${content.slice(1)}`;
  return `{"type":"schedule.fired","timestamp":"${timestamp}","data":${data}}`;
}
