import type * as z from "zod";
import type { Permission } from "../contract/vocabulary.js";
import type { Call } from "../operations/caller.js";

interface Input<Query, Body> {
  /** The path's one parameter, decoded. */
  id: string;
  query: Query;
  body: Body;
  /** Chooses one of the route's other statuses. */
  setStatus(status: number): void;
}

/** A route behind an API key. The same schemas check the request and make the OpenAPI document. */
export interface Route<Query = unknown, Body = unknown, Answer = unknown> {
  name: string;
  summary: string;
  /** Further sentences, for the OpenAPI document and the manual. */
  description?: string;
  method: "get" | "post" | "put" | "patch" | "delete";
  /** In OpenAPI's form, such as /schedules/{id}. */
  path: string;
  /** Checked before the body is read; the operation has the last word. Unless this is a GET: `schedules:write`. */
  needs?: Permission | null;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** Reads the body in place of its schema, for a route that refuses bad items one by one. */
  readBody?(given: unknown): Body;
  answer?: z.ZodType<Answer>;
  /** The usual one first. Without this: 200, or 204 if there is no answer. */
  statuses?: number[];
  handle(call: Call, input: Input<Query, Body>): NoInfer<Answer> | Promise<NoInfer<Answer>>;
}

export function route<Query, Body, Answer = void>(definition: Route<Query, Body, Answer>): Route {
  return definition as Route;
}

export function statusesOf(definition: Pick<Route, "statuses" | "answer">): number[] {
  return definition.statuses ?? [definition.answer ? 200 : 204];
}

export function permissionOf({ method, needs }: Route): Permission | null {
  if (needs !== undefined) return needs;
  return method === "get" ? null : "schedules:write";
}
