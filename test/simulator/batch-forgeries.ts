// Forged runs with batches. The workflow "paced" sends nine executions of two tenants, and "held" is retried once.
import type { Evidence } from "./evidence.js";
import { type Forge, first } from "./forgery-steps.js";

/** Makes a workflow take batches, and puts each of its requests into a batch of one. */
function takeBatches({ plan, deliveries }: Evidence, workflow: string, size = 10, mix_tenants = false) {
  plan.workflows.find(({ id }) => id === workflow).batch = { size, mix_tenants };
  const own = deliveries.filter((each) => each.workflow === workflow);
  for (const [index, delivery] of own.entries()) delivery.batch = { id: `bat_${index}`, size: 1 };
}

const together =
  (keys: string[], size?: number, mixesTenants?: boolean): Forge =>
  (evidence) => {
    takeBatches(evidence, "paced", size, mixesTenants);
    for (const key of keys) first(evidence.deliveries, key).batch = { id: "bat_shared", size: keys.length };
  };

const retriedAmong =
  (before: number, after: number, isFailing = false): Forge =>
  (evidence) => {
    takeBatches(evidence, "healthy");
    const [failed, retry] = evidence.deliveries.filter(({ key }) => key === "held");
    Object.assign(failed.batch, { size: before, failedWhole: true });
    Object.assign(retry.batch, { size: after, failedWhole: isFailing });
    if (isFailing) first(evidence.history, "held").status = "failed";
  };

export const BATCH_BREACHES: [rule: string, story: string, Forge][] = [
  ["batches", "a batch over its size", together(["large-0", "large-1", "large-2"], 2)],
  ["batches", "two tenants in one batch", together(["large-0", "small"])],
  [
    "batches",
    "a batch to a workflow without one",
    ({ deliveries }) => (first(deliveries).batch = { id: "b", size: 1 }),
  ],
  ["P10 batches", "a retry in a batch that is not halved", retriedAmong(8, 5)],
  ["P10 batches", "a last retry that fails among others", retriedAmong(8, 4, true)],
];

export const BATCHES_EXCUSED: [story: string, Forge][] = [
  ["a full batch of one tenant", together(["large-0", "large-1"], 2)],
  ["two tenants in a batch that may mix them", together(["large-0", "small"], 10, true)],
];
