import { OpenAPIRegistry, OpenApiGeneratorV31, type RouteConfig } from "@asteasolutions/zod-to-openapi";
import type { Hono } from "hono";
import * as z from "zod";
import { Callback, CallbackReceipt } from "../contract/executions.js";
import { Health, Problem } from "../contract/status.js";
import type { AppEnv } from "./env.js";
import { type Route, statusesOf } from "./route.js";
import { ROUTES } from "./routes/index.js";

type Described = Omit<Route, "handle">;

const OPEN_ROUTES: Described[] = [
  {
    name: "callBack",
    summary: "Report on an execution, at the callback_url of its webhook",
    method: "post",
    path: "/callbacks/{id}",
    body: Callback,
    answer: CallbackReceipt,
  },
  {
    name: "getHealth",
    summary: "Whether the tick is alive",
    method: "get",
    path: "/health",
    answer: Health,
    statuses: [200, 503],
  },
];

export function routes(router: Hono<AppEnv>): void {
  let document: object | undefined;
  router.get("/openapi.json", (c) => {
    document ??= describeApi(c.env.settings.url);
    return c.json(document);
  });
}

function describeApi(url: string): object {
  const registry = new OpenAPIRegistry();
  registry.registerComponent("securitySchemes", "apiKey", { type: "http", scheme: "bearer" });
  for (const route of ROUTES) registry.registerPath({ ...describe(route), security: [{ apiKey: [] }] });
  for (const route of OPEN_ROUTES) registry.registerPath({ ...describe(route), security: [] });
  return new OpenApiGeneratorV31(registry.definitions).generateDocument({
    openapi: "3.1.0",
    info: { title: "Tickless", version: "1" },
    servers: [{ url }],
  });
}

function describe(route: Described): RouteConfig {
  const success = { description: "Success", content: route.answer && { "application/json": { schema: route.answer } } };
  return {
    method: route.method,
    path: route.path,
    operationId: route.name,
    summary: route.summary,
    tags: [route.path.split("/")[1] ?? ""],
    request: {
      params: route.path.includes("{id}") ? z.object({ id: z.string() }) : undefined,
      query: route.query as z.ZodObject | undefined,
      body: route.body && { content: { "application/json": { schema: route.body } } },
    },
    responses: {
      ...Object.fromEntries(statusesOf(route).map((status) => [status, success])),
      default: { description: "A problem", content: { "application/problem+json": { schema: Problem } } },
    },
  };
}
