import { closest, distance } from "fastest-levenshtein";
import * as z from "zod";
import { quote } from "./errors.js";
import { LIMITS } from "./limits.js";

/** An object that refuses unknown fields and names the nearest known one. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code !== "unrecognized_keys") return undefined;
      if (known.length === 0) return "unknown field. This route takes none; remove it.";
      const typed = (issue.keys[0] ?? "").slice(0, 64).toLowerCase();
      const nearest = closest(typed, known);
      return distance(typed, nearest) <= 3
        ? `unknown field. Did you mean ${quote(nearest)}?`
        : `unknown field. The nearest is ${quote(nearest)}; the known ones are ${known.join(", ")}.`;
    },
  });
}

/** One of some words, in any letter case and with stray spaces. */
export function oneOf<const Words extends readonly [string, ...string[]]>(words: Words): z.ZodType<Words[number]> {
  return z.preprocess((value) => {
    const typed =
      typeof value === "string"
        ? value
            .trim()
            .toLowerCase()
            .replace(/^canceled$/, "cancelled")
        : value;
    return words.find((word) => word.toLowerCase() === typed) ?? value;
  }, z.enum(words));
}

export function integer(min: number, max: number): z.ZodNumber {
  const error = `must be a whole number from ${min} to ${max}.`;
  return z.number({ error }).int({ error }).min(min, { error }).max(max, { error });
}

export function integerInQuery(min: number, max: number): z.ZodType<number> {
  const toNumber = (value: unknown): unknown =>
    typeof value === "string" && /^\s*\d+\s*$/.test(value) ? Number(value) : value;
  return z.preprocess(toNumber, integer(min, max));
}

export const flagInQuery: z.ZodType<boolean> = z.preprocess(
  (value) => (typeof value === "string" && /^\s*(true|false)\s*$/i.test(value) ? /t/i.test(value) : value),
  z.boolean(),
);

/** Counts characters as people do, so an emoji is one. */
export function text(maxCharacters: number): z.ZodString {
  const fits = (value: string): boolean =>
    value.length <= maxCharacters || (value.length <= 2 * maxCharacters && Array.from(value).length <= maxCharacters);
  return z
    .string()
    .refine(fits, { error: `is longer than ${maxCharacters} characters. Shorten it.`, abort: true })
    .meta({ maxLength: maxCharacters });
}

export const name = text(LIMITS.nameCharacters).trim().min(1, "is empty. Give a value, or leave the field out.");

export const tag = text(LIMITS.nameCharacters).trim().min(1, "is empty. Give a tag, or leave it out.");

/** A tenant, workspace or user. Many apps number theirs. */
export const scopeId: z.ZodType<string> = z.preprocess(
  (value) => (Number.isSafeInteger(value) ? String(value) : value),
  name,
);

export const scopeFields = {
  tenant_id: scopeId.nullish().describe("The tenant that the schedule belongs to."),
  workspace_id: scopeId.nullish().describe("The workspace that it belongs to, within its tenant."),
  user_id: scopeId.nullish().describe("The user that it belongs to, within its workspace."),
};

export const identifier = z
  .string()
  .trim()
  // Not as a pattern of the OpenAPI document, since few languages read Unicode classes alike.
  .refine(
    (value) => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N} ._:-]{0,127}$/u.test(value),
    "must be 1 to 128 letters, digits, spaces or . _ : - and start with a letter or digit, such as daily-report.",
  )
  .meta({ minLength: 1, maxLength: 128 });

export const url = text(LIMITS.urlCharacters).trim();

/** Passes through as it is: a copy would lose keys such as `__proto__`. */
export const jsonObject = z
  .unknown()
  .refine(
    (value) => typeof value === "object" && !Array.isArray(value),
    'must be a JSON object, such as {"name": "value"}.',
  )
  .meta({ type: "object", additionalProperties: true }) as z.ZodType<Record<string, unknown>>;

export const instant = z.string().meta({ format: "date-time" });

export const pageFields = {
  limit: integerInQuery(1, LIMITS.pageSize).optional().describe("How many items a page has. The default is 50."),
  offset: integerInQuery(0, 2_147_483_647)
    .optional()
    .describe("How many items to leave out. Unlike cursor, it can miss or repeat an item that changes meanwhile."),
  cursor: text(1000).trim().optional().describe("The next_cursor of the page before."),
};

export const pageAnswer = {
  total: z.int().describe("How many items match. Executions and events are counted up to 10,000."),
  next_cursor: z.string().nullable().describe("Send it as cursor to get the next page. It is null on the last one."),
};

/** Fields that answers carry and requests ignore, so that what was read can be sent back. */
export function ignored<const Name extends string>(...names: Name[]): Record<Name, z.ZodOptional<z.ZodUnknown>> {
  const field = z.unknown().meta({ readOnly: true, description: "Ignored." }).optional();
  return Object.fromEntries(names.map((each) => [each, field])) as Record<Name, typeof field>;
}

export const restored = z
  .boolean()
  .nullish()
  .describe(
    "Set by `tickless import`. Takes what an earlier release stored and a new value may not be, such as `*/90`.",
  );
