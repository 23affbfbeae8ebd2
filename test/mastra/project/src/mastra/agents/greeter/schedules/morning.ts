import { defineSchedule } from "@mastra/core/agent";

export default defineSchedule({
  cron: process.env.GREETER_CRON ?? "0 9 29 2 *",
  timezone: "UTC",
  prompt: "About file-based.",
});
