import type { DeclaredSchedule } from "../../contract/apps.js";
import { quote } from "../../contract/errors.js";
import { DEFAULT_POLICY, DEFAULT_WORKFLOW } from "../../core/defaults.js";
import { storable } from "../../core/json.js";
import { reportOutcome } from "../callback.js";
import { checkDeclaration, checkEachEntry, isWorkflowId } from "../declaration.js";
import { createHandler } from "../handler.js";
import { readPlatform } from "../platform.js";
import type { Runnable, ServeOptions, TicklessHandler, WorkflowSettings } from "../serve-types.js";
import { ServeWarnings } from "./serve-warnings.js";
import type { MastraInstance, MastraScheduleConfig, MastraWorkflow, RunContent } from "./types.js";
import { ANSWER_WITHIN_SHARE, EXECUTION_TIMEOUT_SECS, onRunEnd, outcomeOf, WorkflowRuns } from "./workflow-runs.js";

/** Tickless's workflow fields, and the policy for the workflow's declared schedules. */
export type MastraSettings = WorkflowSettings & Pick<DeclaredSchedule, keyof typeof DEFAULT_POLICY>;

export interface MastraOptions extends ServeOptions {
  /** For every workflow. */
  defaults?: MastraSettings;
  /** By workflow id. False keeps a workflow out of Tickless. */
  workflows?: Record<string, MastraSettings | false>;
  /** The history's link to a run. Default: the run in Mastra's API, on the host that got the delivery. */
  runUrl?: (run: { workflowId: string; runId: string }) => string;
}

export interface MastraHandler extends TicklessHandler {
  /** After you resume a suspended run, brings its history up to date. False if Tickless did not start the run. */
  report(workflowId: string, runId: string): Promise<boolean>;
}

/**
 * Mastra stores the request context with the run, so whoever resumes it can report. It holds only the token:
 * anyone who starts a run can write there, and must not choose an address.
 */
const CALLBACK_KEY = "tickless.callback_token";

interface Served extends Runnable {
  workflow: MastraWorkflow;
  runs: WorkflowRuns;
}

/** A handler through which the schedules on a Mastra instance's workflows fire. */
export function serveMastra(mastra: MastraInstance, options: MastraOptions = {}): MastraHandler {
  if (typeof mastra?.listWorkflows !== "function") throw new TypeError("serveMastra: give it a Mastra instance.");
  const all = workflowsOf(mastra);
  const chosen = new Map(Object.entries(options.workflows ?? {}));
  for (const id of chosen.keys()) {
    if (all.has(id)) continue;
    throw new TypeError(`workflows: Mastra has no workflow ${quote(id)}. Its ids are ${[...all.keys()].join(", ")}.`);
  }
  const warnings = new ServeWarnings(mastra);
  const served = [...all.values()]
    .filter(({ id }) => chosen.get(id) !== false)
    // One without a schedule is declared too, so that schedules made through the API can target it.
    .filter((workflow) => isWorkflowId(workflow.id) || workflow.getScheduleConfigs?.().length)
    .map((workflow) => {
      const settings = { ...options.defaults, ...chosen.get(workflow.id) };
      return adapt(mastra, workflow, entriesOf(workflow, warnings), settings, options, warnings);
    });
  warnings.watch(served.some(({ workflow }) => workflow.getScheduleConfigs?.().length));
  for (const { workflow, runs } of served) {
    onRunEnd(workflow, async (runId) => isReportedLater(runs, runId) && report(workflow.id, runId));
  }

  async function report(workflowId: string, runId: string): Promise<boolean> {
    const stored = await served.find(({ declaration }) => declaration.id === workflowId)?.runs.read(runId);
    const token = stored?.requestContext?.[CALLBACK_KEY];
    if (!stored || typeof token !== "string" || !token.startsWith(`${runId}.`)) return false;
    const tickless = (options.ticklessUrl ?? readPlatform().variable("TICKLESS_URL"))?.trim().replace(/\/+$/, "");
    if (!tickless) throw new TypeError("ticklessUrl (TICKLESS_URL): is missing. A report needs it.");
    const outcome = outcomeOf(stored);
    const address = `${tickless}/callbacks/${encodeURIComponent(token)}`;
    // "running" would start a timeout that no heartbeat holds off.
    if (outcome.status !== "running") {
      await reportOutcome(address, outcome, { fetch: options.fetch, headers: options.ticklessHeaders });
    }
    return true;
  }
  return Object.assign(createHandler(served, options), { report });
}

/** Mastra's workflows, ready for deliveries and without their schedules. */
export function runnablesOf(mastra: MastraInstance): Runnable[] {
  return Array.from(workflowsOf(mastra).values(), (workflow) => adapt(mastra, workflow, [], {}, {}));
}

/** The record's keys are not ids, and one workflow may be there under two. */
function workflowsOf(mastra: MastraInstance): Map<string, MastraWorkflow> {
  return new Map(Object.values(mastra.listWorkflows()).map((each) => [each.id, each as MastraWorkflow]));
}

/** An execution's run that ends outside its delivery has been resumed. */
function isReportedLater(runs: WorkflowRuns, runId: string): boolean {
  return runId.startsWith("exe_") && !runs.isUnderWayHere(runId);
}

function adapt(
  mastra: MastraInstance,
  workflow: MastraWorkflow,
  timings: DeclaredSchedule[],
  given: MastraSettings,
  { runUrl }: MastraOptions,
  warnings?: ServeWarnings,
): Served {
  const { id } = workflow;
  const fieldsOf = (isPolicy: boolean): object =>
    Object.fromEntries(Object.entries(given).filter(([field]) => field in DEFAULT_POLICY === isPolicy));
  const entries = timings.map((entry) => ({ ...entry, ...fieldsOf(true) }));
  const execution_timeout_secs = given.execution_timeout_secs ?? EXECUTION_TIMEOUT_SECS;
  const runs = new WorkflowRuns(mastra, workflow, execution_timeout_secs * 1000);
  const description = workflow.description && storable(workflow.description, 1000);
  return {
    workflow,
    runs,
    declaration: { id, description, schedule: entries, ...fieldsOf(false), execution_timeout_secs },
    answerWithinMs: (given.timeout_secs ?? DEFAULT_WORKFLOW.timeout_secs) * 1000 * ANSWER_WITHIN_SHARE,
    async checkEntries() {
      await checkEachEntry(id, entries, (entry) => runs.check(contentOf(entry)));
      await warnings?.readStorage();
    },
    async accept(data, { isServerless }, request) {
      const content = contentOf(data);
      await runs.check(content);
      const { execution_id: runId, metadata } = data;
      const start = {
        ...content,
        runId,
        resourceId: typeof metadata?.resourceId === "string" ? metadata.resourceId : undefined,
        requestContext: { ...content.requestContext, [CALLBACK_KEY]: data.callback_url.split("/").at(-1) },
      };
      const run_url =
        runUrl?.({ workflowId: id, runId }) ??
        new URL(`/api/workflows/${encodeURIComponent(id)}/runs/${runId}`, request.url).href;
      return {
        runUrl: run_url,
        run: async (signal) => ({ ...(await runs.run(start, signal, isServerless)), run_url }),
      };
    },
  };
}

function contentOf({ params, initial_state, request_context }: DeclaredSchedule): RunContent {
  return { inputData: params, initialState: initial_state ?? undefined, requestContext: request_context ?? undefined };
}

/** Mastra reads a few crons and zones that Tickless refuses. One of them must not take the whole app down. */
function entriesOf(workflow: MastraWorkflow, warnings: ServeWarnings): DeclaredSchedule[] {
  checkDeclaration(workflow.id, []);
  return (workflow.getScheduleConfigs?.() ?? []).map(entryOf).filter((entry) => {
    try {
      checkDeclaration(workflow.id, [entry]);
      return true;
    } catch (error) {
      warnings.neverFires(`a schedule that Tickless cannot read. ${(error as Error).message}`);
      return false;
    }
  });
}

function entryOf({ id, cron, timezone, metadata, runAt, endAt, ...content }: MastraScheduleConfig): DeclaredSchedule {
  const iso = (time: Date | number | undefined): string | undefined =>
    time === undefined ? undefined : new Date(time).toISOString();
  const { inputData: params, initialState: initial_state, requestContext: request_context } = content;
  return {
    id,
    cron,
    timezone,
    run_at: iso(runAt),
    end_at: iso(endAt),
    params,
    initial_state,
    request_context,
    metadata,
  };
}
