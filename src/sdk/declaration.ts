/** Checks that cost no library, so that a mistake throws where it is written. The sync checks the rest. */

import { checkCron, looksLikeCron, looksLikeWindowsZone, resolveZone } from "../calendar/syntax.js";
import type { DeclaredSchedule } from "../contract/apps.js";
import { quote, TicklessError } from "../contract/errors.js";
import { Refusal } from "./outcome.js";

/** The part of standardschema.dev's interface that is used here. Zod, Valibot and ArkType have it. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

type Issue = { readonly message: string; readonly path?: readonly (PropertyKey | { key: PropertyKey })[] | undefined };
type Validation<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** The contract's rule for ids, without its schema library. */
export function isWorkflowId(id: unknown): boolean {
  return typeof id === "string" && /^[\p{L}\p{N}_][\p{L}\p{M}\p{N} ._:-]{0,127}$/u.test(id) && id === id.trim();
}

export function checkDeclaration(id: string, entries: DeclaredSchedule[]): void {
  if (!isWorkflowId(id)) {
    const rule = "must be 1 to 128 letters, digits, inner spaces or . _ : - and start with a letter or digit.";
    throw new TypeError(`Workflow ${quote(String(id))}: id: ${rule}`);
  }
  const ids = new Set<string | undefined>();
  for (const [index, entry] of entries.entries()) {
    try {
      checkTiming(entry);
      const entryId = entry.id?.trim();
      if (!entryId && entries.length > 1) throw invalid("is required when there are several entries.", "id");
      if (ids.has(entryId)) throw invalid(`${quote(entryId ?? "")} is used twice. Rename one.`, "id");
      ids.add(entryId);
    } catch (error) {
      throw entryError(id, entries, index, error);
    }
  }
}

function checkTiming(entry: DeclaredSchedule): void {
  const { cron, custom_cron, run_at, every, rrule, frequency } = entry;
  if ([cron, custom_cron, run_at, every, rrule, frequency].every((value) => String(value ?? "").trim() === "")) {
    throw invalid("is required, unless there is run_at, every, rrule or frequency.", "cron");
  }
  checkCronAndZone(entry);
}

/** It reads the fields as the API does, so it refuses nothing that the API would take. */
export function checkCronAndZone(
  fields: { [Field in "cron" | "custom_cron" | "run_at" | "timezone"]?: unknown },
): void {
  const [cron, custom_cron, run_at, timezone] = [fields.cron, fields.custom_cron, fields.run_at, fields.timezone].map(
    (value) => (typeof value === "string" ? value.trim() : ""),
  );
  if (cron) checkCron(cron, "cron");
  if (custom_cron) checkCron(custom_cron, "custom_cron");
  if (run_at && looksLikeCron(run_at)) checkCron(run_at, "run_at");
  if (timezone && !looksLikeWindowsZone(timezone)) resolveZone(timezone, "timezone");
}

function invalid(reason: string, field: string): TicklessError {
  return new TicklessError("invalid_input", reason, field);
}

export function entryError(id: string, entries: unknown[], index: number, cause: unknown): TypeError {
  const place = entries.length > 1 ? `schedule[${index}]` : "schedule";
  return new TypeError(`Workflow ${quote(id)}: ${place}.${(cause as Error).message}`);
}

/** Runs a check on each entry as it will arrive, which is after a trip through JSON. */
export async function checkEachEntry(
  id: string,
  entries: DeclaredSchedule[],
  check: (entry: DeclaredSchedule) => Promise<unknown>,
): Promise<void> {
  for (const [index, entry] of entries.entries()) {
    await check(JSON.parse(JSON.stringify(entry))).catch((error) => {
      throw entryError(id, entries, index, error);
    });
  }
}

/** The same content comes with every attempt, so a refusal is final. */
export async function validate<Output>(
  schema: StandardSchema<unknown, Output> | undefined,
  value: unknown,
  field: string,
): Promise<Output> {
  if (!schema) return value as Output;
  const validation = await schema["~standard"].validate(value);
  if (!validation.issues) return validation.value;
  const faults = validation.issues.slice(0, 5).map(({ path = [], message }) => {
    const steps = path.map((step) => String(typeof step === "object" ? step.key : step));
    return `${[field, ...steps].join(".")}: ${message}`;
  });
  throw new Refusal(422, faults.join("; "), { retry: false });
}
