import type { StoredStep } from "./steps.js";
import type { ScopeFields, Trigger } from "./vocabulary.js";

/** What a schedule passes to its consumer untouched. */
export interface Content {
  params: unknown;
  task_text: string | null;
  target_node_id: string | null;
  initial_state: unknown;
  request_context: Record<string, unknown> | null;
  metadata: Record<string, unknown> | null;
}

export interface Delivery extends ScopeFields {
  execution_id: string;
  schedule_id: number;
  schedule_key: string | null;
  workflow_id: string;
  scheduled_for: string;
  timezone: string | null;
  attempt: number;
  trigger: Trigger;
  label: string | null;
  callback_url: string;
}

export interface ScheduleFired {
  type: "schedule.fired";
  timestamp: string;
  /** `steps` is there once a sequence has stored one, and is null if the list must be fetched. */
  data: Delivery & Content & { steps?: StoredStep[] | null };
}

export interface ScheduleBatch {
  type: "schedule.batch";
  /** When it was sent. */
  timestamp: string;
  data: { executions: ScheduleFired["data"][] };
}

export interface AlertCounts {
  failed: number;
  missed: number;
  skipped: number;
  /** Executions that have been failing for five minutes or more, and are still retried. */
  retrying: number;
}

export interface Alert extends AlertCounts {
  text: string;
  workflows: (AlertCounts & {
    workflow_id: string;
    schedules: (AlertCounts & {
      schedule_id: number;
      label: string | null;
      last_execution_id: string;
      /** Its page in the dashboard. */
      last_execution_url: string;
      last_error: string | null;
    })[];
  })[];
}

export interface ExecutionsAlert {
  type: "executions.alert";
  timestamp: string;
  /** Repeated here, where chat webhooks look for it. */
  text: string;
  data: Alert;
}

export type WebhookEvent = ScheduleFired | ScheduleBatch | ExecutionsAlert;
