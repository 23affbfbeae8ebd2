// Batches: what one may hold, and that a batch which fails whole takes no execution down for good.
import type { Delivery } from "../evidence.js";
import { type Case, type Complain, nameOf } from "./case.js";
import { groupBy, type Indexed } from "./index-evidence.js";

export function checkBatches(evidence: Indexed, complain: Complain) {
  const itemsOf = groupBy(evidence.deliveries, ({ batch }) => batch?.id);
  for (const delivery of evidence.deliveries) {
    const wanted = evidence.workflowOf(delivery.workflow).batch;
    const { batch } = delivery;
    if (!wanted !== !batch) complain("batches", `${nameOf(delivery)} came in the wrong kind of webhook`);
    if (!wanted || !batch || itemsOf(batch.id)[0] !== delivery) continue;
    const items = itemsOf(batch.id);
    const kinds = (read: (item: Delivery) => unknown) => new Set(items.map(read)).size;
    const breaches = {
      "has the id of another": items.length !== batch.size,
      "is too large": items.length > wanted.size,
      "mixes workflows": kinds(({ workflow }) => workflow) > 1,
      "mixes tenants": !wanted.mix_tenants && kinds(({ key }) => evidence.scheduleOf(key).tenant) > 1,
    };
    for (const [breach, isTrue] of Object.entries(breaches)) if (isTrue) complain("batches", `${batch.id} ${breach}`);
  }
}

/** P10: a retry after a whole batch has failed comes among half as many, and a last retry comes alone. */
export function checkBatchRetries(schedule: Case, complain: Complain) {
  const { deliveries, rows, policy, wentUnheard } = schedule;
  for (const delivery of deliveries) {
    const { id, attempt, batch } = delivery;
    if (!batch || batch.size === 1 || schedule.reopenings(delivery).length > 0) continue;
    const earlier = deliveries.filter((each) => each.id === id && each.attempt < attempt);
    const previous = earlier.find((each) => each.attempt === attempt - 1);
    const name = `attempt ${attempt} of ${nameOf(delivery)} came among ${batch.size}`;
    if (previous?.batch?.failedWhole && !wentUnheard(previous) && batch.size > Math.ceil(previous.batch.size / 2)) {
      complain("P10 batches", `${name}, after a batch of ${previous.batch.size} had failed`);
    }
    const retry = attempt - 1 - earlier.filter(({ said }) => said === "snooze").length;
    const isLast = deliveries.findLast((each) => each.id === id) === delivery;
    const hasFailed = rows.some((row) => row.id === id && row.status === "failed");
    if (batch.failedWhole && isLast && hasFailed && retry > 0 && retry === policy.max_retries) {
      complain("P10 batches", `${name}, and failed for good with them`);
    }
  }
}
