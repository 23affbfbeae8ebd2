import type { Context, Hono } from "hono";
import { quote, TicklessError } from "../contract/errors.js";
import { Callback } from "../contract/executions.js";
import { fields } from "../contract/fields.js";
import { IdempotencyHeaders } from "../contract/idempotency.js";
import { parseInput } from "../contract/parse.js";
import { tidy } from "../contract/tidy.js";
import { takesIfMatch, VersionHeaders } from "../contract/versions.js";
import type { Door } from "../contract/vocabulary.js";
import { type Warning, withWarnings } from "../contract/warnings.js";
import { storable } from "../core/json.js";
import { parseKeepingDigits } from "../core/json-text.js";
import { checkNumbers } from "../core/numbers.js";
import { readCallbackToken } from "../engine/delivery/callback-token.js";
import { authenticate } from "../operations/authenticate.js";
import { authorize, type Call } from "../operations/caller.js";
import { watchForCopy } from "../operations/database-copy.js";
import { receiveCallback } from "../operations/executions/callback.js";
import { listSteps, parseStepReport, reportStep } from "../operations/executions/steps.js";
import { withIdempotencyKey } from "../operations/idempotency.js";
import { etagOf } from "../operations/versions.js";
import type { AppEnv } from "./env.js";
import { parseBody } from "./json-body.js";
import { problemResponse } from "./problem.js";
import { bearerToken, readQuery, readText, readTraceparent } from "./request.js";
import { permissionOf, type Route, statusesOf } from "./route.js";
import { ROUTES } from "./routes/index.js";

const Nothing = fields({});

export function routes(router: Hono<AppEnv>): void {
  serveRoutes(router, ROUTES);

  router.post("/callbacks/:token", async (c) => {
    const subject = await readCallbackToken(c.env, c.req.param("token"));
    // Refusing a report for a long number in its result would have the work done again.
    const report = parseBody(await readText(c.req.raw), parseKeepingDigits);
    return c.json(await receiveCallback(c.env, subject, parseInput(Callback, tidy(Callback, report))));
  });
  router.get("/callbacks/:token/steps", async (c) => {
    const subject = await readCallbackToken(c.env, c.req.param("token"));
    return c.json(await listSteps(c.env, subject), 200, { "cache-control": "no-store" });
  });
  router.post("/callbacks/:token/steps", async (c) => {
    const subject = await readCallbackToken(c.env, c.req.param("token"));
    const report = parseStepReport(parseBody(await readText(c.req.raw), parseKeepingDigits));
    return c.json(await reportStep(c.env, subject, report));
  });
}

/** Serves a table of routes, with a problem for any other method or path. */
export function serveRoutes(router: Hono<AppEnv>, table: Route[], door: Door = "api"): void {
  const patternOf = (path: string): string => path.replace("{id}", ":id");
  for (const route of table) router.on(route.method, patternOf(route.path), (c) => answer(route, door, c));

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

async function answer(route: Route, door: Door, c: Context<AppEnv>): Promise<Response> {
  const request = c.req.raw;
  const caller = await authenticate(c.env, bearerToken(request), door);
  let call: Call = { ...c.env, caller, traceparent: readTraceparent(request) };
  const permission = permissionOf(route);
  if (permission) authorize(call, permission);
  const id = storable(c.req.param("id") ?? "");
  const query = parseInput(route.query ?? Nothing, readQuery(request));
  const key = readIdempotencyKey(request);
  call.ifMatch = readIfMatch(request, route);
  const { body, warnings } = await readBody(request, route);
  if (key) call = await withIdempotencyKey(call, key.text, { name: route.name, id, query, body }, key.keepForSecs);

  let [status] = statusesOf(route);
  const setStatus = (other: number): void => {
    status = other;
  };
  const [watched, copyWarnings] = watchForCopy(call);
  const result = (await route.handle(route.method === "get" ? call : watched, { id, query, body, setStatus })) as {
    warnings?: Warning[];
  };
  const etag = etagOf(result);
  const headers = { "cache-control": "no-store", ...(etag && { etag }) };
  if (!route.answer) return new Response(null, { status, headers });
  const warned = withWarnings(result, [...(result.warnings ?? []), ...warnings, ...copyWarnings()]);
  return new Response(JSON.stringify(warned), { status, headers: { ...headers, "content-type": "application/json" } });
}

async function readBody(request: Request, route: Route): Promise<{ body: unknown; warnings: Warning[] }> {
  const text = await readText(request);
  const given = parseBody(text);
  const warnings = checkNumbers(text);
  const schema = route.body ?? Nothing;
  return { body: route.readBody?.(given) ?? parseInput(schema, tidy(schema, given)), warnings };
}

/** A proxy that compresses an answer marks its ETag as weak, and it still names the same version. */
function readIfMatch({ headers }: Request, route: Route): string[] | undefined {
  const text = headers.get("if-match");
  if (text === null || route.method === "get") return undefined;
  if (!takesIfMatch(route)) {
    const reason = "guards only a write to /schedules/:id, /workflows/:id or /calendars/:id. Leave it out here.";
    throw new TicklessError("invalid_input", reason, "If-Match");
  }
  parseInput(VersionHeaders, { "If-Match": text });
  const tags = text.split(",").map((tag) => tag.trim().replace(/^W\//, ""));
  if (tags.every((tag) => /^(\*|"[^"]*")$/.test(tag))) return tags;
  throw new TicklessError(
    "invalid_input",
    "must be the ETag of an earlier answer, with its double quotes.",
    "If-Match",
  );
}

function readIdempotencyKey({ method, headers }: Request): { text: string; keepForSecs?: number } | undefined {
  const text = method === "POST" && headers.get("idempotency-key");
  if (!text) return undefined;
  const given = { "Idempotency-Key": text, "Idempotency-Secs": headers.get("idempotency-secs") ?? undefined };
  return { text, keepForSecs: parseInput(IdempotencyHeaders, given)["Idempotency-Secs"] };
}
