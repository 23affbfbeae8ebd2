import type { Chance } from "./chance.js";

export interface PlannedWorkflow {
  id: string;
  /** Workflows may share one. Only the host `healthy` never misbehaves. */
  host: string;
  cap: number | null;
}

/** The one that a run may pause. */
export const HELD_WORKFLOW = "capped";

export const urlOf = ({ id, host }: Pick<PlannedWorkflow, "id" | "host">) => `https://${host}.example.com/hook/${id}`;

export function planWorkflows(chance: Chance): PlannedWorkflow[] {
  return [
    { id: "healthy", host: "healthy", cap: null },
    { id: "troubled", host: "troubled", cap: null },
    { id: HELD_WORKFLOW, host: chance.pick(["capped", "healthy"]), cap: chance.between(1, 4) },
  ];
}
