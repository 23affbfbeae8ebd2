// Serves the `fetch` of a module's default export on a free loopback port, in place of Vercel's launcher.
import { pathToFileURL } from "node:url";
import { serve } from "@hono/node-server";

const { default: app } = await import(pathToFileURL(process.argv[2]));
const options = {
  hostname: "127.0.0.1",
  port: 0,
  overrideGlobalObjects: false,
  serverOptions: { keepAliveTimeout: 0 },
};
serve({ ...options, fetch: app.fetch }, ({ port }) => process.send(port));
process.on("disconnect", () => process.exit());
