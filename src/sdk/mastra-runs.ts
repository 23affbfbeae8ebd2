import { RequestContext } from "@mastra/core/request-context";
import type { ScheduleFired } from "../contract/webhook.js";
import { TicklessApiError } from "./api-error.js";
import type { MastraInstance, MastraResult, MastraRun, MastraWorkflow, StoredRun } from "./mastra-types.js";
import { messageOf, type Outcome } from "./outcome.js";

/**
 * Mastra stores the request context with the run, so whoever resumes it can report. It holds only the token:
 * anyone who starts a run can write there, and must not choose an address.
 */
export const CALLBACK_KEY = "tickless.callback_token";

const REMEMBERED_RUNS = 200;
const UNDER_WAY = ["pending", "running", "waiting"];

interface LocalRun {
  outcome: Promise<Outcome>;
  begunAt: number;
  run?: MastraRun;
}

/** Mastra runs a run id again each time it is started. This starts each execution of a workflow once. */
export class MastraRuns {
  private readonly underWay = new Map<string, LocalRun>();
  /** For a workflow that stores no snapshots. */
  private readonly ended = new Map<string, Outcome>();

  constructor(
    private readonly mastra: MastraInstance,
    private readonly workflow: MastraWorkflow,
    /** A stored run that has not moved for this long has lost its instance. */
    private readonly abandonedAfterMs: number,
  ) {}

  read(runId: string): Promise<StoredRun | null> {
    return this.workflow.getWorkflowRunById(runId, { fields: ["result", "error", "requestContext"] });
  }

  /** A second delivery to this instance waits for the first one's outcome. */
  run(data: ScheduleFired["data"], signal: AbortSignal, isServerless: boolean): Promise<Outcome> {
    const runId = data.execution_id;
    const earlier = this.underWay.get(runId);
    // A Worker that is out of time drops the work and lives on, so that promise may never settle.
    if (!earlier || (isServerless && Date.now() - earlier.begunAt > this.abandonedAfterMs)) {
      const outcome = this.begin(data).finally(() => this.underWay.delete(runId));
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

  private async begin(data: ScheduleFired["data"]): Promise<Outcome> {
    const { execution_id: runId, metadata } = data;
    const stored = await this.read(runId);
    const known = stored ? outcomeOf(stored) : this.ended.get(runId);
    if (known && known.status !== "running") return known;
    const waitMs = stored ? new Date(stored.updatedAt).getTime() + this.abandonedAfterMs - Date.now() : 0;
    if (waitMs > 0) {
      const error = "The run is still under way in another instance.";
      return { status: "failed", error, httpStatus: 409, retryAfter: String(Math.ceil(waitMs / 1000)) };
    }

    // Without its workers, an evented run hangs.
    if (this.workflow.engineType === "evented") await this.mastra.startWorkers();
    const resourceId = typeof metadata?.resourceId === "string" ? metadata.resourceId : undefined;
    const run = await this.workflow.createRun({ runId, resourceId });
    const local = this.underWay.get(runId);
    if (local) local.run = run;
    const requestContext = new RequestContext(
      Object.entries({ ...data.request_context, [CALLBACK_KEY]: data.callback_url.split("/").at(-1) }),
    );
    const outcome = outcomeOf(
      stored && stored.status !== "pending"
        ? await run.restart({ requestContext })
        : await run.start({ inputData: data.params, initialState: data.initial_state ?? undefined, requestContext }),
    );
    if (outcome.status !== "running") this.ended.set(runId, outcome);
    if (this.ended.size > REMEMBERED_RUNS) this.ended.delete(this.ended.keys().next().value as string);
    return outcome;
  }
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
