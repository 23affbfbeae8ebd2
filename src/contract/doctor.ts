import * as z from "zod";
import * as f from "./fields.js";
import { WAKEUPS } from "./vocabulary.js";

export const Check = z.object({
  name: z.string(),
  status: z.enum(["ok", "warning", "failed", "skipped"]),
  detail: z.string(),
  fix: z.string().optional(),
});

export const Diagnosis = z
  .object({
    url: z.string().describe("The deployment's TICKLESS_URL."),
    wakeups: z.enum(WAKEUPS).describe("What wakes the engine."),
    checks: z.array(Check),
  })
  .meta({ id: "Diagnosis" });

export const Probe = z
  .object({ id: z.string(), arrived_at: f.instant.nullable().describe("Kept for ten minutes.") })
  .meta({ id: "Probe" });

export const Adoption = z
  .object({
    database: z.string().describe("The host and name of the deployment's database."),
    was_copy: z.boolean().describe("False if it was the original already."),
  })
  .meta({ id: "Adoption" });

export type Adoption = z.infer<typeof Adoption>;
export type Check = z.infer<typeof Check>;
export type Diagnosis = z.infer<typeof Diagnosis>;
export type Probe = z.infer<typeof Probe>;
