import { chanceOf } from "./chance.js";
import type { PlannedSchedule } from "./plan.js";
import type { PlannedWorkflow } from "./workflows.js";

/** In a quarter of the seeds, most workflows take batches. It has dice of its own, so the rest of a plan stays as it is. */
export function planBatches(seed: number, workflows: PlannedWorkflow[], schedules: PlannedSchedule[]) {
  const chance = chanceOf(seed, "batches");
  if (!chance.happens(0.25)) return { workflows, poisoned: [] as string[] };
  const batch = () => ({ size: chance.pick([2, 5, 20, 100, 1000]), mix_tenants: chance.happens(0.4) });
  const hasPoison = chance.happens(0.5);
  return {
    workflows: workflows.map((workflow) => (chance.happens(0.8) ? { ...workflow, batch: batch() } : workflow)),
    /** The schedules that make a troubled consumer fail every batch that holds them. */
    poisoned: schedules.filter(() => hasPoison && chance.happens(0.1)).map(({ key }) => key),
  };
}
