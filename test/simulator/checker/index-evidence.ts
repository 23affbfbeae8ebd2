import type { Change, Evidence } from "../evidence.js";
import { boundOf } from "../fault-kinds.js";
import { whenOriginWasSlow } from "./slow-origins.js";

export type Indexed = ReturnType<typeof indexEvidence>;

/** Gives the items that have a value, in their order. */
export function groupBy<Item, Value>(items: Item[], read: (item: Item) => Value) {
  const groups = new Map<Value, Item[]>();
  for (const item of items) {
    const group = groups.get(read(item));
    if (group) group.push(item);
    else groups.set(read(item), [item]);
  }
  return (value: Value) => groups.get(value) ?? [];
}

/** The evidence, with the look-ups that keep a check of a large run quick. */
export function indexEvidence(evidence: Evidence) {
  const { changes, deliveries, plan, strikes, wakes } = evidence;
  const ofKey = <T extends { key: string }>(items: T[]) => groupBy(items, ({ key }) => key);
  const workflows = new Map(plan.workflows.map((workflow) => [workflow.id, workflow]));
  const schedules = new Map(plan.schedules.map((schedule) => [schedule.key, schedule]));
  const [slotWakes, helpers] = [false, true].map((kind) => wakes.filter(({ isHelper }) => isHelper === kind));
  // The write that ends a run may also move its row to another workflow, and it still frees a place in the first.
  const latest = new Map<string, Change>();
  const placed = changes.map((change) => {
    const before = latest.get(change.id);
    latest.set(change.id, change);
    return { change, workflow: before?.status === "running" ? before.workflow : change.workflow };
  });
  const placedIn = groupBy(placed, ({ workflow }) => workflow);
  const slowRequests = deliveries.filter(({ fault }) => fault && boundOf(fault).adds);
  const slowRequestsAt = groupBy(slowRequests, ({ workflow }) => workflows.get(workflow).host);
  const hosts = [...new Set(plan.workflows.map(({ host }) => host))];
  const slowOrigins = new Map(hosts.map((host) => [host, whenOriginWasSlow(slowRequestsAt(host))]));
  return {
    ...evidence,
    byKey: {
      calls: ofKey(evidence.calls),
      rows: ofKey(evidence.history),
      deliveries: ofKey(deliveries),
      claims: ofKey(evidence.claims),
      changes: ofKey(changes),
      listed: ofKey(evidence.schedules),
    },
    scheduleOf: (key: string) => schedules.get(key),
    workflowOf: (id: string) => workflows.get(id),
    changesOf: groupBy(changes, ({ id }) => id),
    changesIn: (workflow: string) => placedIn(workflow).map(({ change }) => change),
    claimsIn: groupBy(evidence.claims, ({ workflow }) => workflow),
    deliveriesOf: groupBy(deliveries, ({ id }) => id),
    deliveriesTo: groupBy(deliveries, ({ workflow }) => workflow),
    slowRequestsTo: groupBy(slowRequests, ({ workflow }) => workflow),
    whenOriginWasSlow: (workflow: string) => slowOrigins.get(workflows.get(workflow).host),
    strikesOn: groupBy(strikes, ({ invocation }) => invocation),
    wakesFor: groupBy(slotWakes, ({ slot }) => slot),
    helpersOf: groupBy(helpers, ({ publisher }) => publisher),
  };
}
