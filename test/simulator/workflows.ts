import type { Chance } from "./chance.js";

export interface Limit {
  concurrency?: number;
  rate?: number;
  perSecs?: number;
  isByTenant: boolean;
}

export interface PlannedWorkflow {
  id: string;
  /** Workflows may share one. Only those whose name starts with "healthy" never misbehave. */
  host: string;
  cap: number | null;
  limits: Limit[];
}

/** The one that a run may pause. */
export const HELD_WORKFLOW = "capped";
const SHARED_HOSTS = ["healthy", "healthy-2", "healthy-3", "troubled", "troubled-2"];

export const urlOf = ({ id, host }: PlannedWorkflow) => `https://${host}.example.com/hook/${id}`;

export function workflowFields(workflow: PlannedWorkflow) {
  const limits = workflow.limits.map(({ isByTenant, perSecs, ...amount }) => ({
    ...amount,
    ...(perSecs && { per: `${perSecs}s` }),
    ...(isByTenant && { by: "tenant_id" }),
  }));
  return { url: urlOf(workflow), max_concurrency: workflow.cap, limits };
}

function planLimits(chance: Chance): Limit[] {
  const [rate, perSecs] = chance.pick([
    [10, 1],
    [2, 1],
    [1, 1],
    [3, 2],
    [20, 10],
    [1, 3],
  ]);
  const paced = { rate, perSecs, isByTenant: chance.happens(0.4) };
  const bounded = { concurrency: chance.between(1, 3), isByTenant: chance.happens(0.8) };
  return chance.pick([[paced], [paced], [bounded], [paced, bounded]]);
}

/** Four of different kinds, and so many plain ones on a few hosts. */
export function planWorkflows(chance: Chance, plain: number): PlannedWorkflow[] {
  const unlimited = (id: string, host: string) => ({ id, host, cap: null, limits: [] });
  return [
    unlimited("healthy", "healthy"),
    unlimited("troubled", "troubled"),
    { id: HELD_WORKFLOW, host: chance.pick(["capped", "healthy"]), cap: chance.between(1, 4), limits: [] },
    {
      id: "limited",
      host: chance.pick(["limited", "healthy"]),
      cap: chance.pick([null, null, 3]),
      limits: planLimits(chance),
    },
    ...Array.from({ length: plain }, (_, index) => unlimited(`w${index}`, chance.pick(SHARED_HOSTS))),
  ];
}
