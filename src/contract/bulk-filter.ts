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
    return [name, narrowing(condition.unwrap().unwrap()).meta({ description })];
  });
  return fields(Object.fromEntries(notNull)) as z.ZodType<Conditions<Shape>>;
}

/** A field without which a write reaches further. It may be left out, but if it is named it must have a value. */
export function narrowing<Value>(schema: z.ZodType<Value>): z.ZodOptional<z.ZodType<Value>> {
  return z.preprocess(refuseEmpty, schema).optional();
}

function refuseEmpty(value: unknown, context: z.core.$RefinementCtx): unknown {
  if (value === null || (typeof value === "string" && value.trim() === "")) {
    context.addIssue(
      `is ${value === null ? "null" : "empty"}, which would match any. Give a value, or leave the field out.`,
    );
  }
  return value;
}
