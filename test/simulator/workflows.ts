import { SECOND } from "./calendars.js";
import type { Chance } from "./chance.js";
import { FIRST_CALL_AT } from "./spells.js";

export interface Limit {
  concurrency?: number;
  rate?: number;
  perSecs?: number;
  by?: "tenant_id" | "workspace_id" | "user_id";
}

export interface Limits {
  cap: number | null;
  limits: Limit[];
}

export interface PlannedWorkflow extends Limits {
  id: string;
  /** Workflows may share one, whether they are healthy or not. */
  host: string;
  /** Whether its consumer never misbehaves. */
  isHealthy: boolean;
  batch?: { size: number; mix_tenants: boolean };
  secret?: string;
}

export type LimitEdit = Limits & { workflow: string; at: number };

/** The one that a run may pause. */
export const HELD_WORKFLOW = "capped";
const LIMITED_WORKFLOWS = [HELD_WORKFLOW, "limited"];

export const urlOf = ({ id, host }: PlannedWorkflow) => `https://${host}.example.com/hook/${id}`;

export function limitFields({ cap, limits }: Limits) {
  return {
    max_concurrency: cap,
    limits: limits.map(({ perSecs, ...limit }) => ({ ...limit, ...(perSecs && { per: `${perSecs}s` }) })),
  };
}

function planLimits(chance: Chance): Limits {
  const [rate, perSecs] = chance.pick([
    [10, 1],
    [2, 1],
    [1, 1],
    [3, 2],
    [20, 10],
    [1, 3],
  ]);
  const scope = (share: number) =>
    chance.happens(share) ? { by: chance.pick(["tenant_id", "tenant_id", "workspace_id", "user_id"] as const) } : {};
  const paced = { rate, perSecs, ...scope(0.4) };
  const bounded = { concurrency: chance.between(1, 3), ...scope(0.8) };
  return { cap: chance.pick([null, null, 3]), limits: chance.pick([[paced], [paced], [bounded], [paced, bounded]]) };
}

/** So slow that a few frequent schedules queue for longer than the stale threshold. */
function planTightLimits(chance: Chance): Limits {
  const tight = { rate: 1, perSecs: chance.pick([20, 30]), by: chance.pick([undefined, "tenant_id"] as const) };
  return { cap: chance.pick([null, null, 1]), limits: [tight] };
}

/** Four of different kinds, and so many plain ones. Under `serve()` an app's workflows all have one origin. */
export function planWorkflows(chance: Chance, plain: number, shape: string): PlannedWorkflow[] {
  const hasOneOrigin = shape === "hanging" || chance.happens(0.4);
  const workflow = (id: string, host: string, limits: Limits = { cap: null, limits: [] }) => ({
    id,
    host: hasOneOrigin ? "app" : host,
    isHealthy: host.startsWith("healthy"),
    ...limits,
  });
  const hosts = ["healthy", "healthy-2", "healthy-3", "troubled", "troubled-2"];
  return [
    workflow("healthy", "healthy"),
    workflow("troubled", "troubled"),
    workflow(HELD_WORKFLOW, chance.pick(["capped", "healthy"]), { cap: chance.between(1, 4), limits: [] }),
    workflow(
      "limited",
      chance.pick(["limited", "healthy"]),
      (shape === "overloaded" ? planTightLimits : planLimits)(chance),
    ),
    ...Array.from({ length: plain }, (_, index) => workflow(`w${index}`, chance.pick(hosts))),
  ];
}

/** They come just before work falls due or while it queues, and tighten, loosen or remove a workflow's limits. */
export function planLimitEdits(chance: Chance, moments: number[]): LimitEdit[] {
  return chance
    .times(1, 3, () => ({
      workflow: chance.pick(LIMITED_WORKFLOWS),
      at: Math.max(chance.pick(moments) + chance.pick([-30, 60, 400, 1500, 4 * SECOND]), FIRST_CALL_AT),
      ...chance.pick([planLimits(chance), planLimits(chance), { cap: chance.pick([null, 1, 5]), limits: [] }]),
    }))
    .sort((a, b) => a.at - b.at);
}
