/** The parts of Mastra that are used here, so that the types do not bind to one release. */
import type { StandardSchema } from "../declaration.js";

export interface WholeMastra {
  schedules: {
    run(id: string): Promise<{ scheduleId: string; claimId: string; scheduledFireAt: number }>;
    get(id: string): Promise<{ id: string } | null>;
  };
  addWorkflow(workflow: MastraWorkflow, key?: string): void;
  addDynamicWorkflows(definitions: object[]): Promise<unknown>;
  listWorkflows(): Record<string, MastraWorkflow>;
  getWorkflowById(id: string): MastraWorkflow;
  getAgentById(id: string): MastraAgent;
  getEditor(): { agent: { getById(id: string): Promise<MastraAgent | null> } } | undefined;
  getLogger(): unknown;
  getServer(): { studioBase?: string } | undefined;
  getServerMiddleware(): { path: string; handler: unknown }[];
  getStorage(): MastraStorage | undefined;
  getWorker(name: string): { isRunning: boolean } | undefined;
  startWorkers(name?: string): Promise<unknown>;
  registerDeclarativeSchedules(store: ScheduleStore): Promise<void>;
  __ensureScheduleRuntimeReady(): Promise<void>;
}

export interface MastraStorage {
  name?: string;
  stores?: { schedules?: ScheduleStore };
  getStore(name: "schedules"): Promise<ScheduleStore | undefined>;
  getStore(name: "workflows"): Promise<SnapshotStore | undefined>;
}

export interface RunContent {
  inputData?: unknown;
  initialState?: unknown;
  requestContext?: Record<string, unknown>;
}

export interface WorkflowTarget extends RunContent {
  type: "workflow";
  workflowId: string;
  resourceId?: string;
}

export interface AgentTarget {
  type: "agent";
  agentId: string;
  threadId?: string;
}

export interface ScheduleRow {
  id: string;
  target: WorkflowTarget | AgentTarget;
  status: "active" | "paused" | "completed";
  cron: string;
  timezone?: string;
  runAt?: number;
  endAt?: number;
  nextFireAt: number;
  lastFireAt?: number;
  lastRunId?: string;
}

/** A line of a schedule's history. */
export interface Trigger {
  id?: string;
  scheduleId: string;
  runId: string | null;
  scheduledFireAt: number;
  actualFireAt: number;
  outcome: string;
  error?: string;
  triggerKind?: string;
}

export interface ScheduleStore {
  createSchedule(row: ScheduleRow): Promise<ScheduleRow>;
  updateSchedule(id: string, patch: Partial<ScheduleRow>): Promise<ScheduleRow>;
  deleteSchedule(id: string): Promise<void>;
  getSchedule(id: string): Promise<ScheduleRow | null>;
  listSchedules(): Promise<ScheduleRow[]>;
  /** A compare-and-swap on `nextFireAt`. */
  updateScheduleNextFire(
    id: string,
    expected: number,
    next: number,
    lastFireAt: number,
    lastRunId: string,
    status?: "completed",
  ): Promise<boolean>;
  recordTrigger(trigger: Trigger): Promise<void>;
  listTriggers(id: string, options: { fromActualFireAt: number }): Promise<Trigger[]>;
}

type SnapshotName = { workflowName: string; runId: string };

export interface SnapshotStore {
  persistWorkflowSnapshot(input: SnapshotName & { snapshot: object }): Promise<unknown>;
  loadWorkflowSnapshot(input: SnapshotName): Promise<object | null>;
  deleteWorkflowRunById(input: SnapshotName): Promise<void>;
  listWorkflowRuns(input: { workflowName: string }): Promise<{ runs: { runId: string }[] }>;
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
  engineType: string;
  options?: { validateInputs?: boolean };
  inputSchema?: StandardSchema;
  stateSchema?: StandardSchema;
  requestContextSchema?: StandardSchema;
  executionEngine?: { invokeLifecycleCallbacks(end: { runId: string; status: string }): Promise<void> };
  getWorkflowRunById(runId: string, options: { fields: string[] }): Promise<StoredRun | null>;
  createRun(options: { runId: string; resourceId?: string }): Promise<MastraRun>;
}

export interface AgentOutput {
  text?: string;
  error?: unknown;
}

/** Mastra marks the calls that it makes for a schedule here. */
export interface AgentCall {
  providerOptions?: { mastra?: { schedule?: unknown } };
}

export interface MastraAgent {
  id: string;
  generate(prompt: unknown, options?: AgentCall & { runId?: string }): Promise<AgentOutput>;
  sendSignal(
    signal: AgentCall & { id?: string },
    target: { ifIdle?: { streamOptions?: object } },
  ): { accepted: Promise<{ output?: { getFullOutput(): Promise<AgentOutput> } }> };
}
