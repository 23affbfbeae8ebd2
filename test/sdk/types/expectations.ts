// What the compiler must accept and refuse. `npm run typecheck` checks it, with the examples.
import { createClient } from "tickless-sdk/client";
import { defineWorkflow, type RunContext, serve } from "tickless-sdk/serve";
import * as z from "zod";

const input = z.object({ day: z.string().transform((text) => new Date(text)) });

const typed = defineWorkflow({
  id: "typed",
  input,
  schedule: { cron: "@daily", params: { day: "2027-03-01" } },
  run: (context) => context.input.day.getTime(),
  // @ts-expect-error The input has no such field.
  entryPoints: { other: (context) => context.input.month },
});
// @ts-expect-error Params are what the schema takes, not what it gives.
defineWorkflow({ id: "entry", input, schedule: { cron: "@daily", params: { day: new Date() } }, run() {} });
// @ts-expect-error The same holds by hand.
await typed.start({ params: { day: 1 } });
await typed.start({ params: { day: "2027-03-01" }, scheduled_for: new Date(), timezone: "UTC", attempt: 2 });

await typed.schedule({ day: "2027-03-01" }, { run_at: new Date(), key: "k", initial_state: {} });
// @ts-expect-error And for a timer.
await typed.schedule({ date: "2027-03-01" }, { run_at: "3d" });
// @ts-expect-error The workflow is the one that is asked.
await typed.schedule({ day: "2027-03-01" }, { run_at: "3d", workflow_id: "other" });
// @ts-expect-error A timer's status is only read.
await typed.schedule({ day: "2027-03-01" }, { run_at: "3d", status: "paused" });
defineWorkflow({ id: "rule", schedule: { rrule: ["RRULE:FREQ=DAILY"], start_at: new Date() }, run() {} });

const bound = defineWorkflow({ id: "bound", run: ({ env }: RunContext<unknown, { LIMIT: number }>) => env.LIMIT + 1 });
serve({ workflows: [typed, bound] });

const client = createClient({ url: process.env.TICKLESS_URL, apiKey: process.env.TICKLESS_API_KEY });
// @ts-expect-error There is no such policy.
await client.createSchedule({ workflow_id: "typed", every: "1h", overlap: "never" });
for await (const { next_run_at } of client.iterateSchedules({ status: "paused" })) next_run_at satisfies string | null;
