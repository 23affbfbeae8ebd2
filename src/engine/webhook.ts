import type { Alert, Content, Delivery, ExecutionsAlert } from "../contract/webhook.js";
import { checkDestination } from "../core/destination.js";
import { iso } from "../core/time.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../store/claim.js";
import { callbackUrl } from "./callback-token.js";
import { type Credentials, signingKeys, signWebhook } from "./credentials.js";
import type { Invocation } from "./invocation.js";

/** A workflow made ready to send to, once for all its executions. */
export interface Destination {
  workflow: ClaimedWorkflow;
  keys: CryptoKey[];
  headers: Record<string, string>;
}

export async function openDestination(invocation: Invocation, workflow: ClaimedWorkflow): Promise<Destination> {
  // Checked again, because the list of allowed hosts may have shrunk since it was saved.
  checkDestination(workflow.url, invocation.settings.allowedPrivateHosts);
  const credentials = await invocation.keyring.open<Credentials>(workflow.id, workflow.sealed);
  const headers: Record<string, string> = { "user-agent": "Tickless" };
  if (workflow.method !== "GET") headers["content-type"] = "application/json";
  for (const [name, value] of Object.entries(credentials.headers)) headers[name.toLowerCase()] = value;
  return { workflow, headers, keys: await signingKeys(credentials, invocation.clock.now()) };
}

export async function buildWebhook(
  invocation: Invocation,
  { workflow, keys, headers: fixedHeaders }: Destination,
  execution: ClaimedExecution,
): Promise<RequestInit> {
  const callback = await callbackUrl(invocation, execution);
  const body = workflow.method === "GET" ? undefined : bodyOf(workflow, execution, callback);
  const timestamp = String(Math.floor(invocation.signatureTime() / 1000));
  const headers: Record<string, string> = {
    ...fixedHeaders,
    "webhook-id": execution.id,
    "webhook-timestamp": timestamp,
    "webhook-signature": await signWebhook(keys, execution.id, timestamp, body ?? ""),
  };
  if (body === undefined || workflow.body === "params") headers["tickless-callback-url"] = callback;
  // Workers throw on "error", and following a redirect would hand the headers to another host.
  return { method: workflow.method, headers, body, redirect: "manual" };
}

function bodyOf(workflow: ClaimedWorkflow, execution: ClaimedExecution, callback: string): string {
  const content = execution.content ?? "{}";
  const timestamp = iso(execution.scheduled_for);
  if (workflow.body === "params") return JSON.stringify((JSON.parse(content) as Content).params);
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
  // Two JSON objects joined into one, which spares parsing up to 256 KiB of content.
  const data = `${JSON.stringify(delivery).slice(0, -1)},${content.slice(1)}`;
  return `{"type":"schedule.fired","timestamp":"${timestamp}","data":${data}}`;
}
