/** The contract's enumerations, kept apart from the schemas so that the engine and the SDK need not load zod. */
export const SCHEDULE_STATUSES = ["pending", "running", "paused", "completed", "failed", "cancelled"] as const;
export const WAKEUPS = ["qstash", "alarm", "timer"] as const;
export const EXECUTION_STATUSES = [
  "pending",
  "running",
  "suspended",
  "success",
  "failed",
  "cancelled",
  "skipped",
  "missed",
] as const;
export const CALLBACK_STATUSES = ["running", "suspended", "success", "failed", "cancelled"] as const;
export const PUBLISH_STATUSES = ["pending", "published", "failed"] as const;
export const TRIGGERS = ["schedule", "manual", "backfill"] as const;
export const FREQUENCIES = ["once", "every_minute", "hourly", "daily", "weekly", "monthly", "custom"] as const;
export const ON_DAY_OFF = ["skip", "previous", "next"] as const;
export const METHODS = ["POST", "GET", "PUT", "PATCH", "DELETE"] as const;
export const BODY_KINDS = ["envelope", "params", "text"] as const;
/** The ways in which a caller reaches the operations. */
export const DOORS = ["api", "dashboard", "mcp", "mastra", "transaction"] as const;
export const PERMISSIONS = ["schedules:read", "schedules:write", "workflows:write", "admin"] as const;

export const SCOPE_FIELDS = ["tenant_id", "workspace_id", "user_id"] as const;
export const TIMING_FIELDS = [
  "cron",
  "run_at",
  "frequency",
  "custom_cron",
  "every",
  "rrule",
  "timezone",
  "start_at",
  "end_at",
  "calendar_id",
  "on_day_off",
  "allowed_hours",
] as const;
export const CONTENT_FIELDS = [
  "params",
  "task_text",
  "target_node_id",
  "initial_state",
  "request_context",
  "metadata",
] as const;

export type ScheduleStatus = (typeof SCHEDULE_STATUSES)[number];
export type ExecutionStatus = (typeof EXECUTION_STATUSES)[number];
export type CallbackStatus = (typeof CALLBACK_STATUSES)[number];
export type PublishStatus = (typeof PUBLISH_STATUSES)[number];
export type Trigger = (typeof TRIGGERS)[number];
export type Method = (typeof METHODS)[number];
export type BodyKind = (typeof BODY_KINDS)[number];
export type WakeupsName = (typeof WAKEUPS)[number];
export type Door = (typeof DOORS)[number];
export type Permission = (typeof PERMISSIONS)[number];
export type ScopeFields = Record<(typeof SCOPE_FIELDS)[number], string | null>;

/** The `error` of an execution that a caller has cancelled. The SDK tells it by this from one that its consumer cancelled. */
export const CANCELLED_BY_CALLER = { api: "Cancelled through the API.", dashboard: "Cancelled in the dashboard." };
