import { Mastra } from "@mastra/core";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { serveMastra } from "tickless/mastra";
import * as z from "zod";

const schemas = { inputSchema: z.object({ team: z.string() }), outputSchema: z.object({ text: z.string() }) };

const write = createStep({
  id: "write",
  ...schemas,
  execute: async ({ inputData }) => ({ text: `Report for ${inputData.team}` }),
});

const dailyReport = createWorkflow({
  id: "daily-report",
  ...schemas,
  schedule: { cron: "0 9 * * *", timezone: "Europe/Berlin", inputData: { team: "sales" } },
})
  .then(write)
  .commit();

// With Mastra's own scheduler on as well, a long-lived server would fire each schedule twice.
export const mastra = new Mastra({ workflows: { dailyReport }, scheduler: { enabled: false } });

export const tickless = serveMastra(mastra, { app: "mastra" });

export default { fetch: tickless };
