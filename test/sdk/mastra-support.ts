import { Mastra } from "@mastra/core";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import * as z from "zod";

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
