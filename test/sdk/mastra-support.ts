import { Mastra } from "@mastra/core";
import { InMemoryStore } from "@mastra/core/storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { expect, onTestFinished } from "vitest";
import * as z from "zod";
import { ticklessScheduler } from "../../src/sdk/mastra.js";
import { START } from "../support/scenario.js";
import { appScenario } from "./support.js";

// Mastra reads this when an instance is made.
process.env.MASTRA_TELEMETRY_DISABLED = "1";

/** A real Mastra workflow of one step. */
export function workflowOf(id: string, execute, config?, library = { createStep, createWorkflow }) {
  const schemas = { inputSchema: z.any(), outputSchema: z.any() };
  const step = library.createStep({ id: "step", ...schemas, execute });
  return library
    .createWorkflow({ id, ...schemas, ...config })
    .then(step)
    .commit();
}

/** Registered under keys that are not the ids, as most apps do. */
export function mastraOf(workflows, config?) {
  const registered = Object.fromEntries(workflows.map((workflow, index) => [`key${index}`, workflow]));
  return new Mastra({ workflows: registered, logger: false, scheduler: { enabled: false }, ...config });
}

/** Each `deploy` is a new build over the same storage. */
export async function mastraScenario() {
  const base = await appScenario();
  const { world, client } = base;
  const storage = new InMemoryStore();
  function build(workflows, { options = {}, ...config } = {}) {
    const scheduler = ticklessScheduler({ ...base.options, autoSync: true, ...options });
    const mastra = mastraOf(workflows, { storage, scheduler: {}, workers: [scheduler], ...config });
    onTestFinished(() => mastra.stopWorkers());
    return { mastra, scheduler, sync: async () => (await scheduler.GET(new Request(base.options.url))).json() };
  }
  return {
    ...base,
    storage,
    build,
    async deploy(workflows, config?) {
      const built = build(workflows, config);
      base.mount((request) => built.scheduler.fetch(request));
      expect(await world.run(built.sync())).toMatchObject({ sync: "synced" });
      return built;
    },
    /** Of the alarms that are for a fire and have come due, oldest first. */
    async executions() {
      const { schedules } = await client.listSchedules({ workflow_id: "mastra:shop" });
      const ids = schedules.filter(({ params }) => params.run_id).map(({ id }) => id);
      const all = await Promise.all(ids.sort((a, b) => a - b).map(base.history));
      return all.flat().filter(({ started_at }) => started_at);
    },
  };
}

export function counted(id = "w", config?) {
  const runs = [];
  const execute = async ({ runId, inputData }) => void runs.push({ runId, at: Date.now() - START, inputData });
  return { runs, workflow: workflowOf(id, execute, config) };
}
