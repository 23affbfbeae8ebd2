import type { Context, Hono } from "hono";
import { quote, TicklessError } from "../contract/errors.js";
import { Callback } from "../contract/executions.js";
import { fields } from "../contract/fields.js";
import { parseInput } from "../contract/parse.js";
import { storable } from "../core/json.js";
import { readCallbackToken } from "../engine/callback-token.js";
import { authenticate } from "../operations/authenticate.js";
import { receiveCallback } from "../operations/callback.js";
import type { AppEnv } from "./app.js";
import { problemResponse } from "./problem.js";
import { bearerToken, readJson, readQuery } from "./request.js";
import { type Route, statusesOf } from "./route.js";
import { ROUTES } from "./routes/index.js";

const Nothing = fields({});

export function routes(router: Hono<AppEnv>): void {
  serveRoutes(router, ROUTES);

  router.post("/callbacks/:token", async (c) => {
    const subject = await readCallbackToken(c.env, c.req.param("token"));
    return c.json(await receiveCallback(c.env, subject, parseInput(Callback, await readJson(c.req.raw))));
  });
}

/** Serves a table of routes, with a problem for any other method or path. */
export function serveRoutes(router: Hono<AppEnv>, table: Route[]): void {
  const patternOf = (path: string): string => path.replace("{id}", ":id");
  for (const route of table) router.on(route.method, patternOf(route.path), (c) => answer(route, c));

  for (const path of new Set(table.map((route) => route.path))) {
    const allowed = table.filter((route) => route.path === path).map((route) => route.method.toUpperCase());
    router.all(patternOf(path), ({ env, req }) => {
      const refusal = new TicklessError(
        "method_not_allowed",
        `${path} takes ${allowed.join(" or ")}, not ${req.method}.`,
      );
      const response = problemResponse(refusal, env.clock.now());
      response.headers.set("allow", allowed.join(", "));
      return response;
    });
  }
  router.notFound(({ env, req }) => {
    const reason = `There is no route ${req.method} ${quote(req.path)}. GET /openapi.json lists them.`;
    return problemResponse(new TicklessError("not_found", reason), env.clock.now());
  });
}

async function answer(route: Route, c: Context<AppEnv>): Promise<Response> {
  const request = c.req.raw;
  const caller = await authenticate(c.env, bearerToken(request));
  let [status] = statusesOf(route);
  const result = await route.handle(
    { ...c.env, caller },
    {
      id: storable(c.req.param("id") ?? ""),
      query: parseInput(route.query ?? Nothing, readQuery(request)),
      body: parseInput(route.body ?? Nothing, await readJson(request)),
      setStatus(other: number): void {
        status = other;
      },
    },
  );
  const init = { status, headers: { "cache-control": "no-store" } };
  return route.answer ? Response.json(result, init) : new Response(null, init);
}
