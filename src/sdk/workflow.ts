import type { DeclaredSchedule } from "../contract/apps.js";
import { quote } from "../contract/errors.js";
import type { Content, Delivery } from "../contract/webhook.js";
import { EMPTY_CONTENT, overlay } from "../core/defaults.js";
import { checkDeclaration, checkEachEntry, entryError, type StandardSchema, validate } from "./declaration.js";
import { outcomeOfError, outcomeOfValue, Refusal } from "./outcome.js";
import { readPlatform } from "./platform.js";
import type { Runnable, WorkflowSettings } from "./serve-types.js";

type Bindings = Record<string, unknown>;

/** The webhook's `data`, and more. A run started by hand has no schedule and no callback. */
export interface RunContext<Input = unknown, Env = Bindings>
  extends Omit<Delivery, "schedule_id" | "callback_url">,
    Content {
  schedule_id: number | null;
  callback_url: string | null;
  /** `params`, after the workflow's `input` schema. */
  input: Input;
  /** A Worker's bindings, or else the process's environment. */
  env: Env;
  /** Aborts when the attempt is no longer wanted: Tickless hung up, or refused a heartbeat. */
  signal: AbortSignal;
  /** Links the execution to a page of your own. */
  setRunUrl(url: string): void;
}

export interface ScheduleEntry<Params = unknown> extends Omit<DeclaredSchedule, "params"> {
  params?: Params;
}

export interface WorkflowDefinition<Params = unknown, Input = Params, Env = Bindings> extends WorkflowSettings {
  id: string;
  /** One entry, or several with unique ids. */
  schedule?: ScheduleEntry<NoInfer<Params>> | ScheduleEntry<NoInfer<Params>>[];
  /** Checks `params` before any run. */
  input?: StandardSchema<Params, Input>;
  /** Answers `running` at once, sends heartbeats while `run` goes on, and reports its end by callback. */
  background?: boolean;
  /** What it returns is the execution's result. What it throws is retried, unless that is a `NonRetryableError`. */
  run?: (context: RunContext<Input, Env>) => unknown;
  /** A schedule's `target_node_id` picks one of these in place of `run`. */
  entryPoints?: Record<string, (context: RunContext<Input, Env>) => unknown>;
}

export interface StartOptions<Params = unknown> extends Partial<Omit<Content, "params">> {
  params?: Params;
  env?: unknown;
  signal?: AbortSignal;
}

export const RUNNABLE: unique symbol = Symbol.for("tickless.workflow");

export interface Workflow<Params = unknown> {
  readonly id: string;
  /** Runs it here and now, with the checks and the routing of a scheduled run. Tickless is not involved. */
  start(options?: StartOptions<Params>): Promise<unknown>;
  readonly [RUNNABLE]: Runnable;
}

export function defineWorkflow<Params = unknown, Input = Params, Env = Bindings>(
  definition: WorkflowDefinition<Params, Input, Env>,
): Workflow<Params> {
  const { id, schedule, input, background, run, entryPoints, ...settings } = definition;
  const entries: DeclaredSchedule[] = schedule ? [schedule].flat() : [];
  checkDeclaration(id, entries);
  if (!run && !entryPoints)
    throw new TypeError(`Workflow ${quote(id)}: run: is required, unless there are entryPoints.`);
  for (const [index, entry] of entries.entries()) {
    try {
      entryPointFor(entry.target_node_id);
    } catch (error) {
      throw entryError(id, entries, index, error);
    }
  }

  function entryPointFor(target: string | null | undefined): NonNullable<typeof run> {
    const found = target && entryPoints ? Object.hasOwn(entryPoints, target) && entryPoints[target] : run;
    if (found) return found;
    const fault = target ? `there is no entry point ${quote(target)}` : "is required";
    const known = Object.keys(entryPoints ?? {}).join(", ");
    // A newer build may have it.
    throw new Refusal(404, `target_node_id: ${fault}. Use one of ${known}.`, { retry: true });
  }

  type Given = Omit<RunContext, "input" | "env" | "signal" | "setRunUrl">;
  type Start = (signal: AbortSignal, setRunUrl: RunContext["setRunUrl"]) => Promise<unknown>;

  /** The one path of every run, scheduled or by hand. */
  async function prepare(data: Given, env: unknown): Promise<Start> {
    const entryPoint = entryPointFor(data.target_node_id);
    const checked = await validate(input as StandardSchema<unknown, Input> | undefined, data.params, "params");
    return async (signal, setRunUrl) => entryPoint({ ...data, input: checked, env: env as Env, signal, setRunUrl });
  }

  return {
    id,
    async start({ env = readPlatform().env(), signal = new AbortController().signal, ...content } = {}) {
      const start = await prepare(
        { ...deliveryByHand(id), ...overlay<Content>(EMPTY_CONTENT, undefined, content) },
        env,
      );
      return start(signal, () => {});
    },
    [RUNNABLE]: {
      declaration: { id, schedule: entries, ...settings },
      answerWithinMs: background ? 0 : undefined,
      checkEntries: () => checkEachEntry(id, entries, ({ params }) => validate(input, params ?? {}, "params")),
      async accept(data, { env }) {
        const start = await prepare(data, env());
        return {
          async run(signal) {
            let run_url: string | undefined;
            const value = start(signal, (url) => {
              run_url = url;
            });
            const outcome = await value.then(outcomeOfValue).catch((error) => {
              console.error(`Tickless: ${quote(id)} failed in ${data.execution_id}.`, error);
              return outcomeOfError(error);
            });
            return { ...outcome, run_url };
          },
        };
      },
    },
  };
}

function deliveryByHand(
  workflowId: string,
): Omit<Delivery, "schedule_id" | "callback_url"> & { schedule_id: null; callback_url: null } {
  return {
    execution_id: `manual_${crypto.randomUUID()}`,
    workflow_id: workflowId,
    scheduled_for: new Date().toISOString(),
    trigger: "manual",
    attempt: 1,
    schedule_id: null,
    schedule_key: null,
    callback_url: null,
    timezone: null,
    label: null,
    tenant_id: null,
    workspace_id: null,
    user_id: null,
  };
}
