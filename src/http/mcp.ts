import type { Hono } from "hono";
import { quote, TicklessError } from "../contract/errors.js";
import { authenticate } from "../operations/authenticate.js";
import type { AppEnv } from "./env.js";
import { problemResponse } from "./problem.js";
import { bearerToken } from "./request.js";

export function routes(router: Hono<AppEnv>): void {
  router.all("/mcp", async ({ env, req }) => {
    checkOrigin(req.header("origin"), env.settings.url);
    const caller = await authenticate(env, bearerToken(req.raw), "mcp");
    if (req.method !== "POST") {
      const refusal = new TicklessError("method_not_allowed", `/mcp is stateless and takes POST, not ${req.method}.`);
      const response = problemResponse(refusal, env.clock.now());
      response.headers.set("allow", "POST");
      return response;
    }
    // Loaded only now, so that a request without a key costs no schemas.
    const { serveMcp } = await import("./mcp-server.js");
    return serveMcp({ ...env, caller }, req.raw);
  });
}

/** MCP requires this of servers, against DNS rebinding. Only browsers send the header. */
function checkOrigin(origin: string | undefined, publicUrl: string): void {
  if (origin === undefined || origin === new URL(publicUrl).origin) return;
  const reason = `${quote(origin)} is another site. Call /mcp from a server or a desktop client, without this header.`;
  throw new TicklessError("forbidden", reason, "Origin");
}
