import { LIMITS } from "../../contract/limits.js";
import type { Alert, Content, Delivery, ExecutionsAlert } from "../../contract/webhook.js";
import { checkDestination } from "../../core/destination.js";
import { byteLength } from "../../core/json.js";
import { iso } from "../../core/time.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../../store/executions/claim.js";
import type { Sign } from "../hmac.js";
import type { Invocation } from "../invocation.js";
import { hex, randomBytes } from "../keyring.js";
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
  const callback = await callbackUrl(invocation, execution);
  const body = workflow.method === "GET" ? undefined : bodyOf(workflow, execution, callback);
  const request = await signed(invocation, workflow, execution.id, body, execution.traceparent);
  if (body === undefined || workflow.body !== "envelope") request.headers["tickless-callback-url"] = callback;
  return request;
}

export async function buildBatchWebhook(
  invocation: Invocation,
  workflow: ClaimedWorkflow,
  executions: ClaimedExecution[],
): Promise<RequestInit> {
  const items = await Promise.all(executions.map(async (each) => dataOf(each, await callbackUrl(invocation, each))));
  const body = batchBodyOf(invocation.clock.now(), items);
  // A retry has other companions. If it had the same id, a consumer that drops repeats by id would drop them too.
  const id = `bat_${hex(randomBytes(16))}`;
  const [traceparent = null, ...others] = new Set(executions.map((each) => each.traceparent));
  return signed(invocation, workflow, id, body, others.length === 0 ? traceparent : null);
}

function batchBodyOf(now: number, items: string[]): string {
  return `{"type":"schedule.batch","timestamp":"${iso(now)}","data":{"executions":[${items.join(",")}]}}`;
}

/** How many bytes a batch's webhook has for its items. */
export const BYTES_FOR_ITEMS: number = LIMITS.batchWebhookBytes - batchBodyOf(0, []).length;
/** What a callback's address adds to the deployment's is shorter than this, with the comma between two items. */
const CALLBACK_PATH_BYTES = 150;

/** The most bytes that an execution takes in a batch's webhook. */
export function bytesInBatch({ settings }: Invocation, execution: ClaimedExecution): number {
  return byteLength(dataOf(execution, settings.url)) + CALLBACK_PATH_BYTES;
}

async function signed(
  invocation: Invocation,
  workflow: ClaimedWorkflow,
  id: string,
  body: string | undefined,
  traceparent: string | null,
): Promise<RequestInit & { headers: Record<string, string> }> {
  const preparing = prepared.get(workflow) ?? prepare(invocation, workflow);
  prepared.set(workflow, preparing);
  const { signers, headers: fixedHeaders } = await preparing;
  const timestamp = String(Math.floor(invocation.signatureTime() / 1000));
  const headers: Record<string, string> = {
    ...fixedHeaders,
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": await signWebhook(signers, id, timestamp, body ?? ""),
  };
  // The header is forwarded unchanged, because Tickless exports no span that could be the consumer's parent.
  if (traceparent) headers.traceparent = traceparent;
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
  return `{"type":"schedule.fired","timestamp":"${timestamp}","data":${dataOf(execution, callback)}}`;
}

function dataOf(execution: ClaimedExecution, callback: string): string {
  const delivery: Delivery = {
    execution_id: execution.id,
    schedule_id: execution.schedule_id,
    schedule_key: execution.key,
    workflow_id: execution.workflow_id,
    scheduled_for: iso(execution.scheduled_for),
    timezone: execution.calendar.timezone,
    attempt: execution.attempt,
    trigger: execution.trigger,
    label: execution.label,
    tenant_id: execution.tenant_id,
    workspace_id: execution.workspace_id,
    user_id: execution.user_id,
    callback_url: callback,
  };
  const steps = execution.steps ? `"steps":${execution.steps},` : "";
  // The JSON objects are joined as text, which avoids parsing up to 256 KiB of content.
  return `${JSON.stringify(delivery).slice(0, -1)},${steps}${(execution.content ?? "{}").slice(1)}`;
}
