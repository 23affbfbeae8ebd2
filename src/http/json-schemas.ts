import * as z from "zod";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

export interface JsonSchemas {
  /** Those with an `id`, which the others refer to. */
  components: Record<string, JsonSchema>;
  of(schema: z.ZodType): JsonSchema;
}

/** Converts schemas together, so that they share their components. */
export function toJsonSchemas(schemas: z.ZodType[]): JsonSchemas {
  const all = z.object(Object.fromEntries(schemas.entries()));
  // As input, because an answer's schema must allow the fields that later releases add.
  const converted = z.toJSONSchema(all, { io: "input" });
  const { $defs: components, properties } = JSON.parse(JSON.stringify(converted), simplify);
  return { components, of: (schema) => properties[schemas.indexOf(schema)] };
}

/** Says the same in the forms that code generators handle best. */
function simplify(name: string, value: JsonSchema | string | null): unknown {
  if (typeof value === "string") return name === "$ref" ? value.replace("#/$defs/", "#/components/schemas/") : value;
  if (typeof value !== "object" || value === null) return value;
  if (value.maximum === Number.MAX_SAFE_INTEGER) {
    const { minimum, maximum, ...rest } = value;
    return { ...rest, format: "int64", minimum: minimum === Number.MIN_SAFE_INTEGER ? undefined : minimum };
  }
  if (typeof value.propertyNames === "object") {
    const { propertyNames, additionalProperties, ...rest } = value;
    if (!propertyNames.enum) return { ...rest, additionalProperties };
    return { ...rest, properties: Object.fromEntries(propertyNames.enum.map((key) => [key, additionalProperties])) };
  }
  const { anyOf: [first, second, third] = [], ...rest } = value;
  if (typeof first?.type !== "string" || second?.type !== "null" || third) return value;
  return { ...first, ...rest, type: [first.type, "null"], enum: first.enum && [...first.enum, null] };
}

/** A query or a header cannot hold null. */
export function withoutNull(schema: JsonSchema): JsonSchema {
  const type = Array.isArray(schema.type) ? schema.type[0] : schema.type;
  return { ...schema, type, enum: schema.enum?.filter((word) => word !== null) };
}
