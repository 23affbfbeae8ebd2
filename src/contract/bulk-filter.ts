import * as z from "zod";
import { fields } from "./fields.js";

type Condition = z.ZodOptional<z.ZodNullable<z.ZodType>>;
type Conditions<Shape extends Record<string, Condition>> = {
  [Name in keyof Shape]?: NonNullable<z.output<Shape[Name]>>;
};

/**
 * A list's filter, for a call that changes whatever matches. A list reads a null or a blank as "any". Here that would
 * turn a missing user id into a delete of the whole tenant, so each condition that is named must have a value.
 */
export function bulkFilter<Shape extends Record<string, Condition>>(shape: Shape): z.ZodType<Conditions<Shape>> {
  const notNull = Object.entries(shape).map(([name, condition]) => {
    const { description } = condition;
    return [name, condition.unwrap().unwrap().optional().meta({ description })];
  });
  return z.preprocess(refuseEmptyConditions, fields(Object.fromEntries(notNull))) as z.ZodType<Conditions<Shape>>;
}

function refuseEmptyConditions(filter: unknown, context: z.core.$RefinementCtx): unknown {
  if (typeof filter !== "object" || filter === null) return filter;
  for (const [name, value] of Object.entries(filter)) {
    if (value !== null && !(typeof value === "string" && value.trim() === "")) continue;
    const message = `is ${value === null ? "null" : "empty"}, which would match any. Give a value, or leave the field out.`;
    context.addIssue({ code: "custom", path: [name], message });
  }
  return filter;
}
