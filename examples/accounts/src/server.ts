import { serve } from "@hono/node-server";
import { app } from "./app.js";
import { createTables } from "./db.js";

await createTables();
// PORT is the scheduler's, since both read one .env.
const port = Number(process.env.APP_PORT ?? 3000);
serve({ fetch: app.fetch, hostname: "127.0.0.1", port }, () => console.log(`Accounts are at http://localhost:${port}`));
