import type * as z from "zod";
import { fields, integerInQuery, text } from "../contract/fields.js";
import { parseInput } from "../contract/parse.js";
import type { Arrival } from "./visit.js";

export const PAGE_SIZE = 25;

const Paging = fields({ page: integerInQuery(1, 10_000_000) });

/** These take a workflow's URL here, which the API's rules for an id and for a label would refuse. */
export const ADDRESS_FILTERS = { q: text(2048).optional(), workflow_id: text(2048).optional() };

/** The address spells a field of the API in camel case, as Mastra's does: `workflowId`. */
export function paramOf(field: string): string {
  return field.replace("_id", "Id");
}

/** The API's own spelling is understood too. */
export function filterValue({ query }: Arrival, field: string): string | undefined {
  return (query.get(paramOf(field)) ?? query.get(field))?.trim() || undefined;
}

export function readFilter<Schema extends z.ZodObject>(arrival: Arrival, schema: Schema): z.output<Schema> {
  const entries = Object.keys(schema.shape).map((field) => [field, filterValue(arrival, field)]);
  return parseInput(schema, Object.fromEntries(entries));
}

export function readPage({ query }: Arrival): { limit: number; offset: number } {
  const { page } = parseInput(Paging, { page: query.get("page") || 1 });
  return { limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE };
}
