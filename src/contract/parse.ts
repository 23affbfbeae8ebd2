import * as z from "zod";
import { quote, TicklessError } from "./errors.js";
import { LIMITS } from "./limits.js";

type Path = readonly PropertyKey[];

/** NUL and lone surrogates, which Postgres cannot store. */
const UNSTORABLE = /[\0\p{Surrogate}]/u;
// The deepest that any request wraps content: workflows[0].schedule[0].params.
const MAX_REQUEST_DEPTH = LIMITS.contentDepth + 5;

/** Checks a caller's input. Throws an error that names the field, the cause and the remedy. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  checkStorable(input, []);
  // Not safeParse, which words every fault: for 100,000 bad items that takes seconds, and most of a Worker's memory.
  const { value, issues } = schema._zod.run({ value: input, issues: [] }, { async: false }) as z.core.ParsePayload;
  // A misspelt field is the cause of whatever else is missing.
  const fault = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
  if (!fault) return value as z.output<Schema>;
  const issue = z.core.util.finalizeIssue(fault, { error: explain }, z.config());
  if (issue.code !== "unrecognized_keys") throw new TicklessError("invalid_input", issue.message, nameOf(issue.path));
  throw new TicklessError("unknown_field", issue.message, nameOf([...issue.path, issue.keys[0] ?? ""]));
}

function checkStorable(value: unknown, path: PropertyKey[]): void {
  if (typeof value === "string" && UNSTORABLE.test(value)) {
    const reason = "holds a NUL character or half of a surrogate pair. Remove it, or send binary data as base64.";
    throw new TicklessError("invalid_input", reason, nameOf(path));
  }
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw new TicklessError("invalid_input", "is too large for a number. Send it as a string.", nameOf(path));
  }
  if (typeof value !== "object" || value === null) return;
  if (path.length >= MAX_REQUEST_DEPTH) throw tooDeep(nameOf(path));
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    path.push(key);
    checkStorable(key, path);
    checkStorable(member, path);
    path.pop();
  }
}

export function tooDeep(field: string): TicklessError {
  return new TicklessError("invalid_input", `is nested more than ${LIMITS.contentDepth} deep. Flatten it.`, field);
}

function nameOf(path: Path): string {
  const steps = path.slice(0, 6).map((step) => {
    if (typeof step === "number") return `[${step}]`;
    return /^[\w-]{1,60}$/.test(String(step)) ? `.${String(step)}` : `[${quote(String(step))}]`;
  });
  return steps.join("").replace(/^\./, "") || "body";
}

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required. Add it.";
  if (issue.code === "invalid_value") return `must be one of ${issue.values.join(", ")}; got ${kindOf(issue.input)}.`;
  if (issue.code !== "invalid_type") return undefined;
  const expected = issue.expected === "record" ? "object" : issue.expected;
  return `must be a JSON ${expected}; got ${kindOf(issue.input)}.`;
}

function kindOf(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (typeof value !== "object" || value === null) return String(value);
  return Array.isArray(value) ? "an array" : "an object";
}
