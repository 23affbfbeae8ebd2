import { Mastra } from "@mastra/core";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { ticklessScheduler } from "tickless-sdk/mastra";
import * as z from "zod";

const schemas = { inputSchema: z.object({ team: z.string() }), outputSchema: z.object({ text: z.string() }) };

const write = createStep({
  id: "write",
  ...schemas,
  execute: async ({ inputData }) => ({ text: `Report for ${inputData.team}` }),
});

const report = createWorkflow({
  id: "report",
  ...schemas,
  schedule: { cron: "* * * * *", timezone: "Europe/Berlin", inputData: { team: "sales" } },
})
  .then(write)
  .commit();

// To deploy it, add a `storage` that lasts, such as @mastra/pg, and your host's `deployer`.
export const mastra = new Mastra({
  workflows: { report },
  workers: [ticklessScheduler({ app: "reports" })],
});
