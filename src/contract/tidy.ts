/** Forms and no-code tools send every field, and each as text. This gives their input the meaning of clean JSON. */
import * as z from "zod";
import { SCOPE_FIELDS } from "./vocabulary.js";

/** Without one of these a request would mean more, so a blank is left for the schema to refuse. */
const NARROWING = new Set<string>([...SCOPE_FIELDS, "workflow_ids", "filter", "by"]);
/** A calendar is replaced whole, so a blank that a failed download left here would wipe its days if it counted as absent. */
const NEVER_ABSENT = new Set(["ics", "holidays", "working_days", "extra_working_days", "include", "exclude"]);
/** A blank is a value here: text that is passed on, or a bound that an edit takes away. */
const MAY_BE_BLANK = new Set([
  "label",
  "description",
  "params",
  "task_text",
  "target_node_id",
  "initial_state",
  "result",
  "data",
  "start_at",
  "end_at",
]);

/** Leaves out blank optional fields, and reads `"5"` and `"true"` where the schema wants a number or a flag. */
export function tidy(schema: z.core.$ZodType, value: unknown, isNarrowing = false): unknown {
  const inner = unwrap(schema);
  if (typeof value === "string") return fromText(inner, value);
  if (typeof value !== "object" || value === null) return value;
  if (inner instanceof z.ZodArray) {
    const tidyItem = (item: unknown): unknown => tidy(inner.element, item, isNarrowing);
    // Some lists may be written as their only item.
    return Array.isArray(value) ? value.map(tidyItem) : tidyItem(value);
  }
  if (!(inner instanceof z.ZodObject) || Array.isArray(value)) return value;
  const members = Object.entries(value).flatMap(([name, member]) => {
    if (!Object.hasOwn(inner.shape, name)) return [[name, member]];
    const field = inner.shape[name];
    const narrows = isNarrowing || NARROWING.has(name);
    const isBlank = typeof member === "string" && member.trim() === "";
    const isAbsent =
      isBlank && field instanceof z.ZodOptional && !narrows && !MAY_BE_BLANK.has(name) && !NEVER_ABSENT.has(name);
    return isAbsent ? [] : [[name, tidy(field, member, narrows)]];
  });
  return Object.fromEntries(members);
}

function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return unwrap(schema.unwrap());
  if (schema instanceof z.ZodPipe) return unwrap(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  return schema;
}

function fromText(schema: z.core.$ZodType, text: string): unknown {
  if (schema instanceof z.ZodNumber && /^\s*[+-]?\d{1,15}(\.0)?\s*$/.test(text)) return Number(text);
  if (schema instanceof z.ZodBoolean && /^\s*(true|false)\s*$/i.test(text)) return /t/i.test(text);
  return text;
}
