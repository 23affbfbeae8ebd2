import * as z from "zod";
import * as f from "./fields.js";
import { LIMITS } from "./limits.js";

export const IdempotencyHeaders = z.object({
  "Idempotency-Key": f.text(255).optional().describe("A repeat under this key does nothing again."),
  "Idempotency-Secs": f
    .integerInQuery(1, LIMITS.idempotencySecs)
    .optional()
    .describe("How long the key holds. Default: a day."),
});
