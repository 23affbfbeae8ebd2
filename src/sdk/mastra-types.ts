/** The parts of Mastra that the adapter uses, so that its types do not bind to one release. */
import type { StandardSchema } from "./declaration.js";

export interface MastraInstance {
  listWorkflows(): Record<string, { id: string }>;
  startWorkers(): Promise<unknown>;
}

export interface MastraScheduleConfig {
  id?: string;
  cron?: string;
  runAt?: Date | number;
  endAt?: Date | number;
  timezone?: string;
  inputData?: unknown;
  initialState?: unknown;
  requestContext?: Record<string, unknown>;
  metadata?: Record<string, unknown>;
}

export interface MastraResult {
  status: string;
  result?: unknown;
  error?: unknown;
  tripwire?: { reason?: string };
}

export interface StoredRun extends MastraResult {
  updatedAt: Date | string;
  requestContext?: Record<string, unknown>;
}

export interface MastraRun {
  start(input: { inputData: unknown; initialState: unknown; requestContext: unknown }): Promise<MastraResult>;
  restart(input: { requestContext: unknown }): Promise<MastraResult>;
  cancel(): Promise<void>;
}

export interface MastraWorkflow {
  id: string;
  description?: string;
  engineType: string;
  options?: { validateInputs?: boolean };
  inputSchema?: StandardSchema;
  stateSchema?: StandardSchema;
  requestContextSchema?: StandardSchema;
  getScheduleConfigs?(): MastraScheduleConfig[];
  getWorkflowRunById(runId: string, options: { fields: string[] }): Promise<StoredRun | null>;
  createRun(options: { runId: string; resourceId?: string }): Promise<MastraRun>;
}
