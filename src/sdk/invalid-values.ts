import { CONTENT_FIELDS } from "../contract/vocabulary.js";
import { TicklessApiError } from "./api-error.js";

/** These hold the app's own values, which Tickless passes on unread. */
const OPAQUE_FIELDS = new Set<string>([...CONTENT_FIELDS, "data", "result"]);

/**
 * JSON writes an invalid Date and NaN as null, which Tickless reads as "none". A schedule would then never end, or a
 * pause never lift, and the call would succeed.
 */
export function refuseInvalidValues(fields: unknown, prefix = ""): void {
  if (typeof fields !== "object" || fields === null) return;
  for (const [name, value] of Object.entries(fields)) {
    if (OPAQUE_FIELDS.has(name)) continue;
    const field = prefix + name;
    if (Number.isNaN(value instanceof Date ? value.getTime() : value)) {
      const detail = `${field}: is ${value instanceof Date ? "an invalid Date" : "NaN"}. Check what it was made from.`;
      throw new TicklessApiError({ status: 400, code: "invalid_input", field, detail });
    }
    if (Array.isArray(value) || value?.constructor === Object) refuseInvalidValues(value, `${field}.`);
  }
}
