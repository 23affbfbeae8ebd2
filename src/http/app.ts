import { Hono } from "hono";
import type { Settings } from "../engine/settings.js";
import { checkHealth } from "../operations/monitoring/health.js";
import { engineRoutes } from "./engine-routes.js";
import type { AppEnv } from "./env.js";
import { problemResponse } from "./problem.js";
import { discardUnread } from "./request.js";

/** A router whose paths start at the public address, and whose errors are problems. */
function createRouter(settings: Settings): Hono<AppEnv> {
  const mountPath = new URL(settings.url).pathname.replace(/\/$/, "");
  const router = new Hono<AppEnv>({
    // A host app may or may not have stripped the mount path already.
    getPath(request) {
      const { pathname } = new URL(request.url);
      const isMounted = pathname === mountPath || pathname.startsWith(`${mountPath}/`);
      return (isMounted ? pathname.slice(mountPath.length) : pathname).replace(/\/$/, "") || "/";
    },
  });
  router.onError((error, { env }) => problemResponse(error, env.clock.now(), env.log));
  return router;
}

/** The other routes load on first use, so that no wake or tick spends its own CPU time on schemas or pages. */
export function createApp(settings: Settings): Hono<AppEnv> {
  const app = createRouter(settings);
  function mountLazily(paths: string, load: () => Promise<{ routes(router: Hono<AppEnv>): void }>): void {
    let router: Hono<AppEnv> | undefined;
    app.all(paths, async (c) => {
      if (!router) {
        const { routes } = await load();
        router = createRouter(settings);
        routes(router);
      }
      return router.fetch(c.req.raw, c.env);
    });
  }

  app.use(async (c, next) => {
    await next();
    if (c.res.status >= 400) await discardUnread(c.req.raw, c.env.clock);
  });
  engineRoutes(app);
  app.get("/health", async (c) => {
    const health = await checkHealth(c.env);
    return c.json(health, health.status === "ok" ? 200 : 503, { "cache-control": "no-store" });
  });
  mountLazily("/openapi.json", () => import("./openapi.js"));
  mountLazily("/dashboard/*", () => import("../dashboard/routes.js"));
  mountLazily("/metrics", () => import("./metrics.js"));
  mountLazily("/mcp", () => import("./mcp.js"));
  mountLazily("/api/schedules/*", () => import("./mastra.js"));
  mountLazily("*", () => import("./rest.js"));
  return app;
}
