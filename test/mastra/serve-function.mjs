// Serves the output of Mastra's Vercel deployer on a free loopback port, in place of Vercel's launcher.
import { flushCompileCache } from "node:module";
import { pathToFileURL } from "node:url";
import { serve } from "@hono/node-server";

const handlers = await import(pathToFileURL(process.argv[2]));
// Node would write it at the exit, but this process is killed.
flushCompileCache();
const fetch = (request) => handlers[request.method](request);
serve({ hostname: "127.0.0.1", port: 0, overrideGlobalObjects: false, fetch }, ({ port }) => process.send(port));
process.on("disconnect", () => process.exit());
