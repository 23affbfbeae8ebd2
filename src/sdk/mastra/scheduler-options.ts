import type { DeclaredSchedule } from "../../contract/apps.js";
import type { ServeOptions, WorkflowSettings } from "../serve-types.js";

export type AlarmPolicy = Pick<DeclaredSchedule, "max_retries" | "retry_delay_secs" | "priority">;

export interface TicklessSchedulerOptions extends ServeOptions {
  /** This app's name in Tickless. Its fires are executions of the workflow `mastra:<app>`. */
  app: string;
  /** Where run links lead. Default: the Studio on the host that got the delivery. */
  studioUrl?: string;
  /** Tickless's workflow fields, and the policy for retries, for every fire. */
  defaults?: Omit<WorkflowSettings, "defaults" | "batch"> & AlarmPolicy;
}
