import { defineWorkflow, serve } from "tickless/serve";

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

export const maxDuration = 300;
export const { GET, POST } = serve({ app: "nextjs", workflows: [digest], deployedAt: process.env.BUILT_AT });
