import { Hono } from "hono";
import { defineWorkflow, serve } from "tickless-sdk/serve";
import * as z from "zod";

const greet = defineWorkflow({
  id: "greet",
  input: z.object({ name: z.string() }),
  schedule: [
    { id: "berlin", cron: "0 9 * * MON-FRI", timezone: "Europe/Berlin", params: { name: "Berlin" } },
    { id: "tokyo", cron: "0 9 * * MON-FRI", timezone: "Asia/Tokyo", params: { name: "Tokyo" } },
  ],
  run: ({ input }) => `Good morning, ${input.name}`,
});

export const tickless = serve({ app: "hono-worker", workflows: [greet] });

const app = new Hono();
app.use(tickless.middleware);
app.get("/", (c) => c.text("Hello"));

export default app;
