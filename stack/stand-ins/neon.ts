import { z } from "zod";
import type { SqlBackend, SqlResult } from "./sql-backends.js";
import { JSON_HEADERS, parseJson, type ResponseClass, type ServiceRequest, type StandIn } from "./stand-in.js";

const MAX_BODY_BYTES = 64 * 1024 * 1024;

const ISOLATION_LEVELS = new Map([
  ["ReadUncommitted", "read uncommitted"],
  ["ReadCommitted", "read committed"],
  ["RepeatableRead", "repeatable read"],
  ["Serializable", "serializable"],
]);

const statementSchema = z.object({ query: z.string(), params: z.array(z.string().nullable()).default([]) });
const bodySchema = z.union([statementSchema, z.object({ queries: z.array(statementSchema) })]);

interface NeonOptions {
  backend: SqlBackend;
  password: string;
  Answer?: ResponseClass;
}

/** Neon's SQL-over-HTTP endpoint, as @neondatabase/serverless calls it. */
export function createNeonStandIn({ backend, password, Answer = Response }: NeonOptions): StandIn<ServiceRequest> {
  return {
    async fetch(request: ServiceRequest): Promise<Response> {
      if (request.method !== "POST" || new URL(request.url).pathname !== "/sql") {
        return refuse(404, "queries go to POST /sql");
      }
      if (passwordOf(request) !== password) {
        return Response.json({ message: "password authentication failed", code: "28P01" }, { status: 400 });
      }
      const text = await request.text();
      if (Buffer.byteLength(text) > MAX_BODY_BYTES) return refuse(413, "request is too large (max is 64 MB)");
      const { data: body } = bodySchema.safeParse(parseJson(text));
      if (!body) return refuse(400, "the body must be {query, params} or {queries}");
      try {
        if ("query" in body) return answer(Answer, inArrayMode(await backend.query(body)));
        const results = await backend.transaction(body.queries, transactionMode(request.headers));
        return answer(Answer, { results: results.map(inArrayMode) });
      } catch (error) {
        const { message } = error as Error;
        const isSqlError = "severity" in (error as Error);
        return isSqlError ? Response.json({ ...(error as Error), message }, { status: 400 }) : refuse(500, message);
      }
    },
  };
}

function passwordOf(request: ServiceRequest): string | undefined {
  try {
    return decodeURIComponent(new URL(request.headers.get("neon-connection-string") ?? "").password);
  } catch {
    return undefined;
  }
}

function transactionMode(headers: Headers): string {
  const level = ISOLATION_LEVELS.get(headers.get("neon-batch-isolation-level") ?? "");
  return [
    level ? `isolation level ${level}` : "",
    headers.get("neon-batch-read-only") === "true" ? "read only" : "",
    headers.get("neon-batch-deferrable") === "true" ? "deferrable" : "",
  ].join(" ");
}

function inArrayMode(result: SqlResult): SqlResult & { rowAsArray: true } {
  return { ...result, rowAsArray: true };
}

function answer(Answer: ResponseClass, body: object): Response {
  const text = JSON.stringify(body);
  if (Buffer.byteLength(text) > MAX_BODY_BYTES) return refuse(507, "response is too large (max is 64 MB)");
  return new Answer(text, { headers: JSON_HEADERS });
}

function refuse(status: number, message: string): Response {
  return Response.json({ message }, { status });
}
