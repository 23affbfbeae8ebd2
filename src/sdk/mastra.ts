import type { DeclaredSchedule } from "../contract/apps.js";
import { quote } from "../contract/errors.js";
import { DEFAULT_POLICY, DEFAULT_WORKFLOW } from "../core/defaults.js";
import { storable } from "../core/json.js";
import { reportOutcome } from "./callback.js";
import { checkDeclaration, checkEachEntry, isWorkflowId, validate } from "./declaration.js";
import { createHandler } from "./handler.js";
import { CALLBACK_KEY, MastraRuns, outcomeOf } from "./mastra-runs.js";
import type { MastraInstance, MastraScheduleConfig, MastraWorkflow } from "./mastra-types.js";
import { readPlatform } from "./platform.js";
import type { Runnable, ServeOptions, TicklessHandler, WorkflowSettings } from "./serve-types.js";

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

/** Heartbeats come by themselves, so a lost instance can be noticed sooner than by Tickless's default. */
const EXECUTION_TIMEOUT_SECS = 300;
/** Leaves a cold start the rest of `timeout_secs`. */
const ANSWER_WITHIN_SHARE = 2 / 3;

/** A handler through which the schedules on a Mastra instance's workflows fire. */
export function serveMastra(mastra: MastraInstance, options: MastraOptions = {}): MastraHandler {
  if (typeof mastra?.listWorkflows !== "function") throw new TypeError("serveMastra: give it a Mastra instance.");
  // The record's keys are not ids, and one workflow may be there under two.
  const all = new Map(Object.values(mastra.listWorkflows()).map((each) => [each.id, each as MastraWorkflow]));
  const chosen = new Map(Object.entries(options.workflows ?? {}));
  for (const id of chosen.keys()) {
    if (all.has(id)) continue;
    throw new TypeError(`workflows: Mastra has no workflow ${quote(id)}. Its ids are ${[...all.keys()].join(", ")}.`);
  }
  const served = [...all.values()]
    .filter(({ id }) => chosen.get(id) !== false)
    // One without a schedule is declared too, so that schedules made through the API can target it.
    .filter((workflow) => isWorkflowId(workflow.id) || workflow.getScheduleConfigs?.().length)
    .map((workflow) => adapt(mastra, workflow, { ...options.defaults, ...chosen.get(workflow.id) }, options));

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

function adapt(
  mastra: MastraInstance,
  workflow: MastraWorkflow,
  given: MastraSettings,
  { runUrl }: MastraOptions,
): Runnable & { runs: MastraRuns } {
  const { id } = workflow;
  const fieldsOf = (isPolicy: boolean): object =>
    Object.fromEntries(Object.entries(given).filter(([field]) => field in DEFAULT_POLICY === isPolicy));
  const entries = (workflow.getScheduleConfigs?.() ?? []).map((config) => ({ ...entryOf(config), ...fieldsOf(true) }));
  checkDeclaration(id, entries);
  const execution_timeout_secs = given.execution_timeout_secs ?? EXECUTION_TIMEOUT_SECS;
  const runs = new MastraRuns(mastra, workflow, execution_timeout_secs * 1000);

  /** Mastra would throw the same, but only after it has stored a run. */
  async function checkContent({ params, initial_state, request_context }: DeclaredSchedule): Promise<void> {
    if (workflow.options?.validateInputs === false) return;
    await validate(workflow.inputSchema, params ?? {}, "inputData");
    await validate(workflow.stateSchema, initial_state ?? {}, "initialState");
    await validate(workflow.requestContextSchema, request_context ?? {}, "requestContext");
  }

  const description = workflow.description && storable(workflow.description, 1000);
  return {
    runs,
    declaration: { id, description, schedule: entries, ...fieldsOf(false), execution_timeout_secs },
    answerWithinMs: (given.timeout_secs ?? DEFAULT_WORKFLOW.timeout_secs) * 1000 * ANSWER_WITHIN_SHARE,
    checkEntries: () => checkEachEntry(id, entries, checkContent),
    async accept(data, { isServerless }, request) {
      await checkContent(data);
      const runId = data.execution_id;
      const run_url =
        runUrl?.({ workflowId: id, runId }) ??
        new URL(`/api/workflows/${encodeURIComponent(id)}/runs/${runId}`, request.url).href;
      return { runUrl: run_url, run: async (signal) => ({ ...(await runs.run(data, signal, isServerless)), run_url }) };
    },
  };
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
