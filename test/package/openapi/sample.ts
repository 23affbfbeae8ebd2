// Compiled against the types that openapi-typescript generates, and never run.
import createClient from "openapi-fetch";
import type { paths, webhooks } from "./api.js";

const client = createClient<paths>({ baseUrl: "https://cron.example.com" });

await client.PUT("/workflows/{id}", {
  params: { path: { id: "mail" } },
  body: { url: "https://example.com/hook", limits: [{ rate: 10, per: "1s", by: "tenant_id" }] },
});

const { data: schedule, error } = await client.POST("/schedules", {
  params: { header: { "Idempotency-Key": "order-7" } },
  body: { workflow_id: "mail", run_at: "3d", params: [1], metadata: { order: 7 }, request_context: null },
});
export const code: string | undefined = error?.code;
export const order: unknown = schedule?.metadata?.order;
// @ts-expect-error: a schedule that has not run has no last execution.
export const lastStatus: string | undefined = schedule?.last_execution.status;
// @ts-expect-error: not one of the policies.
await client.POST("/schedules", { body: { overlap: "never" } });

const { data: page } = await client.GET("/executions", { params: { query: { status: "failed", cursor: "…" } } });
export const cursor: string | null | undefined = page?.next_cursor;

const { data: metrics } = await client.GET("/schedules/metrics");
export const failed: number = metrics ? metrics.outcomes.failed : 0;

type Event = webhooks[keyof webhooks]["post"]["requestBody"]["content"]["application/json"];

export function describe(event: Event): string {
  if (event.type === "schedule.batch") return event.data.executions.map((each) => each.execution_id).join();
  return event.type === "schedule.fired" ? event.data.execution_id : event.text;
}
