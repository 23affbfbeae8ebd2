import { iso } from "../../core/time.js";
import type { Exception } from "../types.js";

/** An occurrence that an exported event has changed with RECURRENCE-ID. `to` is null if the event cancels it. */
export function exceptionFromRule(time: number, to: number | null): Exception {
  return { of: [iso(time)], ...(to === null ? { skipped: true } : { to }), fromRule: true };
}
