import { RequestContext } from "@mastra/core/request-context";
import { TicklessApiError } from "../api-error.js";
import { validate } from "../declaration.js";
import { messageOf, type Outcome } from "../outcome.js";
import { intercept } from "./intercept.js";
import type { MastraResult, MastraRun, MastraWorkflow, RunContent, StoredRun, WholeMastra } from "./types.js";

/** Heartbeats come by themselves, so a lost instance can be noticed sooner than by Tickless's default. */
export const EXECUTION_TIMEOUT_SECS = 300;
/** Leaves a cold start the rest of `timeout_secs`. */
export const ANSWER_WITHIN_SHARE = 2 / 3;

const REMEMBERED_RUNS = 200;
const UNDER_WAY = ["pending", "running", "waiting"];

export interface RunStart extends RunContent {
  runId: string;
  resourceId?: string;
}

interface LocalRun {
  outcome: Promise<Outcome>;
  begunAt: number;
  run?: MastraRun;
}

/** Mastra runs a run id again each time it is started. This starts each of a workflow's run ids once. */
export class WorkflowRuns {
  private readonly underWay = new Map<string, LocalRun>();
  /** For a workflow that stores no snapshots. */
  private readonly ended = new Map<string, Outcome>();

  constructor(
    private readonly mastra: WholeMastra,
    private readonly workflow: MastraWorkflow,
    /** A stored run that has not moved for this long has lost its instance. */
    private readonly abandonedAfterMs: number,
  ) {}

  read(runId: string): Promise<StoredRun | null> {
    return this.workflow.getWorkflowRunById(runId, { fields: ["result", "error", "requestContext"] });
  }

  /** Mastra would throw the same, but only after it has stored a run. */
  async check({ inputData, initialState, requestContext }: RunContent): Promise<void> {
    const { options, inputSchema, stateSchema, requestContextSchema } = this.workflow;
    if (options?.validateInputs === false) return;
    await validate(inputSchema, inputData ?? {}, "inputData");
    await validate(stateSchema, initialState ?? {}, "initialState");
    await validate(requestContextSchema, requestContext ?? {}, "requestContext");
  }

  /** How long an unfinished run may still have an instance that works on it. */
  msUntilAbandoned({ updatedAt }: StoredRun): number {
    return new Date(updatedAt).getTime() + this.abandonedAfterMs - Date.now();
  }

  /** A second delivery to this instance waits for the first one's outcome. */
  run(start: RunStart, signal: AbortSignal, isServerless: boolean): Promise<Outcome> {
    const { runId } = start;
    const earlier = this.underWay.get(runId);
    // A Worker that is out of time drops the work and lives on, so that promise may never settle.
    if (!earlier || (isServerless && Date.now() - earlier.begunAt > this.abandonedAfterMs)) {
      const outcome = this.begin(start).finally(() => this.underWay.delete(runId));
      this.underWay.set(runId, { outcome, begunAt: Date.now() });
    }
    const local = this.underWay.get(runId) as LocalRun;
    signal.addEventListener("abort", () => {
      // A later attempt that has replaced this one still wants the run.
      const isWithdrawn = signal.reason instanceof TicklessApiError && /cancelled|deleted/.test(signal.reason.detail);
      if (isWithdrawn) local.run?.cancel().catch((error) => console.error("Tickless: a run was not cancelled.", error));
    });
    return local.outcome;
  }

  private async begin({ runId, resourceId, inputData, initialState, ...content }: RunStart): Promise<Outcome> {
    const stored = await this.read(runId);
    const known = stored ? outcomeOf(stored) : this.ended.get(runId);
    if (known && known.status !== "running") return known;
    const waitMs = stored ? this.msUntilAbandoned(stored) : 0;
    if (waitMs > 0) return stillUnderWay(waitMs);

    // Without its workers, an evented run hangs.
    if (this.workflow.engineType === "evented") await this.mastra.startWorkers();
    const run = await this.workflow.createRun({ runId, resourceId });
    const local = this.underWay.get(runId);
    if (local) local.run = run;
    const requestContext = new RequestContext<unknown>(Object.entries(content.requestContext ?? {}));
    const outcome = outcomeOf(
      stored && stored.status !== "pending"
        ? await run.restart({ requestContext })
        : await run.start({ inputData, initialState, requestContext }),
    );
    if (outcome.status !== "running") this.ended.set(runId, outcome);
    if (this.ended.size > REMEMBERED_RUNS) this.ended.delete(this.ended.keys().next().value as string);
    return outcome;
  }
}

export function stillUnderWay(waitMs: number): Outcome {
  const error = "The run is still under way in another instance.";
  return { status: "failed", error, httpStatus: 409, retryAfter: String(Math.ceil(waitMs / 1000)) };
}

/** A failed run has had its steps' own retries, and is as finished as one that succeeded. */
export function outcomeOf({ status, result, error, tripwire }: MastraResult): Outcome {
  if (UNDER_WAY.includes(status)) return { status: "running" };
  if (status === "success" || status === "bailed") return { status: "success", result };
  if (status === "suspended" || status === "paused") return { status: "suspended" };
  if (status === "canceled" || status === "skipped") return { status: "cancelled" };
  const cause = error ?? tripwire?.reason ?? `The run ended as ${status}.`;
  return { status: "failed", error: messageOf(cause), retry: false, httpStatus: 500 };
}

export function isFinal({ status, retry }: Outcome): boolean {
  return status === "success" || status === "cancelled" || (status === "failed" && retry === false);
}

/** Calls back when a run has ended, before whoever resumed it hears so: a serverless host may freeze after that. */
export function onRunEnd({ executionEngine }: MastraWorkflow, report: (runId: string) => Promise<unknown>): void {
  if (!executionEngine?.invokeLifecycleCallbacks) return;
  intercept(executionEngine, "invokeLifecycleCallbacks", (invoke) => async (end) => {
    await invoke(end);
    if (isFinal(outcomeOf(end))) await report(end.runId).catch(logUnreported);
  });
}

export function logUnreported(error: unknown): void {
  console.error("Tickless: the end of a run could not be reported.", error);
}
