import "server-only";
import { defineWorkflow, serve } from "tickless-sdk/serve";
import * as z from "zod";

const digest = defineWorkflow({
  id: "digest",
  schedule: { cron: "0 8 * * *", timezone: "America/New_York", overlap: "skip" },
  // Answers at once, and reports when the work is done, up to the route's maxDuration.
  background: true,
  execution_timeout_secs: 180,
  async run({ scheduled_for }) {
    return { sent_for: scheduled_for.slice(0, 10) };
  },
});

export const trialEnding = defineWorkflow({
  id: "trial-ending",
  input: z.object({ email: z.email() }),
  run: ({ input }) => ({ sent_to: input.email }),
});

// Here, and not in the route: whatever imports a workflow can then sync before its first schedule().
export const tickless = serve({ app: "nextjs", workflows: [digest, trialEnding], deployedAt: process.env.BUILT_AT });
