import * as z from "zod";
import { narrowing } from "./bulk-filter.js";
import * as f from "./fields.js";

export const Erase = f.fields({
  tenant_id: narrowing(f.scopeId).describe("The tenant to erase, or the one that the workspace or user belongs to."),
  workspace_id: narrowing(f.scopeId).describe("The workspace to erase, or the one that the user belongs to."),
  user_id: narrowing(f.scopeId).describe("The user to erase."),
  all_tenants: z
    .boolean()
    .nullish()
    .describe("If true, a workspace or user that is found under several tenants is erased under each of them."),
});

export const EraseResult = z.object({
  count: z.int().describe("How many schedules, executions, events, API keys and unread inbox entries were erased."),
  more: z.boolean().describe("Whether anything of the scope is left. Repeat the call until it is false."),
});

export type Erase = z.infer<typeof Erase>;
export type EraseResult = z.infer<typeof EraseResult>;
