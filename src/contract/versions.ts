import * as z from "zod";
import * as f from "./fields.js";

export const VersionHeaders = z.object({
  "If-Match": f
    .text(1000)
    .optional()
    .describe("The ETag of an earlier answer. If someone has changed the thing since, the write fails with 412."),
});

/** Whether a route is a write to one schedule, workflow or calendar, and so takes `If-Match`. */
export function takesIfMatch({ method, path }: { method: string; path: string }): boolean {
  return method !== "get" && /^\/(schedules|workflows|calendars)\/\{id\}/.test(path);
}
