// This file turns the executions that a claim brought into requests: one for each, or one for each batch.
import { mayBeLastAttempt } from "../../core/retry.js";
import type { ClaimedExecution, ClaimedWorkflow } from "../../store/executions/claim.js";
import type { Advance } from "../../store/executions/settle.js";
import type { Parcel } from "../delivery/deliver.js";
import { BYTES_FOR_ITEMS, bytesInBatch } from "../delivery/webhook.js";
import type { Invocation } from "../invocation.js";
import { MAX_QUEUE_WAIT_MS } from "./tuning.js";

/** A claimed execution that is to be delivered. */
export interface Item {
  execution: ClaimedExecution;
  workflow: ClaimedWorkflow;
  planAdvance: (() => Advance) | null;
  token: string;
  claimedAt: number;
}

/** One request. All its items come from one claim, so their leases end together. */
export interface Job extends Parcel {
  items: Item[];
  claimedAt: number;
  /** About how much memory it holds. */
  bytes: number;
  /** The claim brought this job beyond those that the drain wanted, so it is handed back if it does not start soon. */
  isSurplus?: true;
}

/** The jobs keep the claim's order, which is by priority and turn. A batch has the place of its first item. */
export function toJobs(invocation: Invocation, items: Item[]): Job[] {
  const jobs: Job[] = [];
  const filling = new Map<string, Job>();
  for (const item of items) {
    const { execution, workflow, claimedAt } = item;
    // An alert is an event of another type, which no batch can hold.
    const batch = execution.is_alert ? null : workflow.batch;
    if (!batch) {
      jobs.push(jobOf(item, false, execution.content?.length ?? 0));
      continue;
    }
    const size = largestBatchFor(execution, batch.size, claimedAt + MAX_QUEUE_WAIT_MS + workflow.timeout_secs * 1000);
    const kind = JSON.stringify([workflow.id, size, batch.mix_tenants ? null : execution.tenant_id]);
    const bytes = bytesInBatch(invocation, execution);
    const open = filling.get(kind);
    if (open && open.items.length < size && open.bytes + bytes <= BYTES_FOR_ITEMS) addTo(open, item, bytes);
    else {
      const job = jobOf(item, true, bytes);
      filling.set(kind, job);
      jobs.push(job);
    }
  }
  return jobs;
}

/**
 * When a whole batch fails, nobody knows which execution is to blame. So its retries come in batches of half the size,
 * until the bad one is alone. A last retry cannot wait for that, and goes alone at once. So no execution that has a
 * retry fails for good because of its neighbours (P10).
 */
function largestBatchFor(execution: ClaimedExecution, size: number, latestEnd: number): number {
  if (execution.attempt - execution.earlier_attempts <= 1) return size;
  if (mayBeLastAttempt(execution, latestEnd)) return 1;
  const failedAmong = execution.retry_history?.failing?.batch_size;
  return failedAmong ? Math.min(Math.ceil(failedAmong / 2), size) : size;
}

function jobOf(item: Item, isBatch: boolean, bytes: number): Job {
  const { execution, workflow, claimedAt } = item;
  return { items: [item], executions: [execution], workflow, claimedAt, sendAt: execution.send_at, isBatch, bytes };
}

/**
 * A rate grants each execution a start of its own, within one second. The batch leaves at the first of them, and what
 * comes next waits until all their starts have passed.
 */
function addTo(job: Job, item: Item, bytes: number): void {
  const { send_at } = item.execution;
  job.items.push(item);
  job.executions.push(item.execution);
  job.bytes += bytes;
  if (send_at !== null) job.sendAt = Math.min(job.sendAt ?? send_at, send_at);
}
