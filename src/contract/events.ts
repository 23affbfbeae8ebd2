import * as z from "zod";
import * as f from "./fields.js";
import { DOORS } from "./vocabulary.js";

const EVENT_ACTIONS = [
  "create",
  "update",
  "pause",
  "resume",
  "cancel",
  "delete",
  "trigger",
  "backfill",
  "skip",
  "move",
  "snooze",
  "unskip",
  "unmove",
  "unsnooze",
  "erase",
  "cancel_execution",
  "retry_execution",
] as const;

export const Event = z
  .object({
    id: z.int().describe("Its number."),
    at: f.instant.describe("When it happened."),
    action: z.enum(EVENT_ACTIONS).describe("What was done."),
    schedule_id: z.int().nullable().describe("Null for a change to the workflow itself, and for an erase."),
    execution_id: z
      .string()
      .nullable()
      .describe("The execution that was cancelled or retried. Null for other actions."),
    workflow_id: z.string().describe("The workflow, or that of the schedule. It is empty for an erase."),
    actor: z
      .object({
        key_id: z.string().describe("The API key that made the change."),
        name: z.string().describe("That key's name."),
      })
      .nullable()
      .describe("Null if Tickless itself acted."),
    door: z.enum(DOORS).nullable().describe("Where the change came in."),
    fields: z.array(z.string()).describe("The names of the fields that an update changed."),
    reason: z
      .string()
      .nullable()
      .describe("The reason that the caller gave. For an erase, the number of records erased."),
  })
  .meta({ id: "Event" });

export const EventQuery = f.fields({
  schedule_id: f.integerInQuery(1, Number.MAX_SAFE_INTEGER).optional().describe("Only changes to this schedule."),
  workflow_id: f.identifier.optional().describe("Changes to the workflow itself, not to its schedules."),
  ...f.scopeFields,
  ...f.pageFields,
});
export const EventPage = z.object({ events: z.array(Event), ...f.pageAnswer });

export type EventAction = (typeof EVENT_ACTIONS)[number];
export type Event = z.infer<typeof Event>;
export type EventQuery = z.infer<typeof EventQuery>;
export type EventPage = z.infer<typeof EventPage>;
