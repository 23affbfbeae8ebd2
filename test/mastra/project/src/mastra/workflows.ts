import { createStep, createWorkflow } from "@mastra/core/workflows";
import * as z from "zod";
import { reach } from "./witness.js";

const named = z.object({ name: z.string() });
const schemas = { inputSchema: named, outputSchema: named };

function step(id: string) {
  return createStep({
    id,
    ...schemas,
    async execute({ inputData, runId }) {
      await reach(id, inputData.name, runId);
      return inputData;
    },
  });
}

const approve = createStep({
  id: "approve",
  ...schemas,
  resumeSchema: named,
  execute: async ({ resumeData, suspend }) => resumeData ?? suspend({}),
});

export const twoSteps = createWorkflow({ id: "two-steps", ...schemas })
  .then(step("first step"))
  .then(step("second step"))
  .commit();

export const approval = createWorkflow({ id: "approval", ...schemas })
  .then(approve)
  .then(step("approved"))
  .commit();

/** The variable stands for the code, so that one build can be deployed as several. */
const crons: Record<string, string> = JSON.parse(process.env.DECLARED_CRONS ?? "{}");

export const declared = createWorkflow({
  id: "declared",
  ...schemas,
  schedule: [
    { id: "odd", cron: "0 9 29 2 +MON", timezone: "CET", inputData: { name: "odd" } },
    ...Object.entries(crons).map(([id, cron]) => ({ id, cron, timezone: "UTC", inputData: { name: id } })),
  ],
})
  .then(step("declared step"))
  .commit();
