// A steady load of writes: clients that keep upserting batches of far-off timers while other tenants' work falls due.
import { DAY, SECOND, toInstant } from "./calendars.js";
import { insist } from "./callers.js";
import type { Chance } from "./chance.js";
import type { SimulatedDatabase } from "./database.js";
import { LOCK_NOT_AVAILABLE } from "./open-writes.js";
import { FIRST_CALL_AT } from "./spells.js";
import type { Stage } from "./stage.js";

export interface WriteLoad {
  workflow: string;
  from: number;
  until: number;
}

const CLIENTS = 4;
const BATCH = 5;
/** How long a write stays open, as a large batch does on a busy database. */
const OPEN_MS = [400, 800] as const;
const KEY_PREFIX = "far-off-";

export const isOfLoad = (text: string | null) => text?.includes(KEY_PREFIX) ?? false;

/** It lasts for longer than any execution may be late, and no longer, since every write costs CPU time. */
export function planWriteLoad(chance: Chance, fires: { workflow: string; at: number }[]): WriteLoad {
  const limited = fires.filter(({ workflow }) => workflow === "capped" || workflow === "limited");
  const { workflow, at } = chance.pick(limited.length > 0 ? limited : fires);
  return { workflow, from: Math.max(at - 300, FIRST_CALL_AT), until: at + 4 * SECOND };
}

export function runWriteLoad(stage: Stage, { workflow, from, until }: WriteLoad) {
  for (let client = 0; client < CLIENTS; client++) {
    stage.spawn(async () => {
      await stage.sleepUntil(from + 100 * client);
      for (let round = 1; stage.now() < until; round++) {
        const runAt = 9 * DAY + round * SECOND;
        const keys = Array.from({ length: BATCH }, (_, index) => `${KEY_PREFIX}${client}-${index}`);
        const fields = { workflow_id: workflow, tenant_id: "writer", run_at: toInstant(runAt) };
        const schedules = keys.map((key) => ({ key, ...fields }));
        const { answer } = await insist(stage, "POST", "/schedules/batch", { schedules });
        stage.evidence.loadWrites.push({ ...answer, keys, runAt });
      }
    });
  }
}

/** Keeps each write of the load open for a while, and repeats a statement that met its locks when it has committed. */
export function keepWritesOpen({ world, chance }: Stage, database: SimulatedDatabase) {
  const open = new Set<Promise<unknown>>();
  world.intercept("postgres", async (_, proceed) => {
    for (;;) {
      const response = await proceed();
      const commit = database.takeCommit();
      if (commit) {
        const committed = world.sleep(chance.between(...OPEN_MS)).then(commit);
        open.add(committed);
        await committed;
        open.delete(committed);
      }
      if (response.ok || open.size === 0 || (await response.clone().json()).code !== LOCK_NOT_AVAILABLE)
        return response;
      await Promise.race(open);
    }
  });
}
