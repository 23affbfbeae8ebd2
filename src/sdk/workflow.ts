import type { DeclaredSchedule } from "../contract/apps.js";
import { quote } from "../contract/errors.js";
import type { Schedule } from "../contract/schedules.js";
import type { SignalReceipt } from "../contract/sequences.js";
import type { Content, Delivery } from "../contract/webhook.js";
import { EMPTY_CONTENT, overlay } from "../core/defaults.js";
import type { AsSent } from "./as-sent.js";
import { type BatchContext, checkBatchDefinition, runAlone, runItems } from "./batch.js";
import {
  checkCronAndZone,
  checkDeclaration,
  checkEachEntry,
  entryError,
  type StandardSchema,
  validate,
} from "./declaration.js";
import { messageOf, outcomeOfError, outcomeOfValue, Refusal } from "./outcome.js";
import { readPlatform } from "./platform.js";
import type { ReconcileReport } from "./reconcile.js";
import { Sequence } from "./sequence.js";
import type { Runnable, WorkflowSettings } from "./serve-types.js";
import { SeenAttempts, StepStore } from "./step-store.js";
import type { Steps } from "./step-types.js";
import { BY_HAND, createSteps } from "./steps.js";
import { currentTime } from "./test-host.js";
import {
  type CancelOptions,
  type InTransaction,
  type ReconcileOptions,
  type ReconcileRow,
  type ScheduleOptions,
  type SignalOptions,
  type StatementOptions,
  Timers,
} from "./timers.js";
import { holdsTransaction, isTransaction, type Statement } from "./transaction.js";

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
  /** Runs steps, sleeps and waits for signals, which makes the run a sequence. */
  step: Steps;
  /** Links the execution to a page of your own. */
  setRunUrl(url: string): void;
}

export interface ScheduleEntry<Params = unknown> extends AsSent<Omit<DeclaredSchedule, "params">> {
  params?: Params;
}

export interface WorkflowDefinition<Params = unknown, Input = Params, Env = Bindings> extends WorkflowSettings {
  id: string;
  /** One entry, or several with unique ids. */
  schedule?: ScheduleEntry<NoInfer<Params>> | ScheduleEntry<NoInfer<Params>>[];
  /** Checks `params` before any run. */
  input?: StandardSchema<Params, Input>;
  /** The policy of its schedules, however they are made, unless they give their own. */
  defaults?: WorkflowSettings["defaults"];
  /** Answers `running` at once, sends heartbeats while `run` goes on, and reports its end by callback. */
  background?: boolean;
  /** What it returns is the execution's result. What it throws is retried, unless that is a `NonRetryableError`. */
  run?: (context: RunContext<Input, Env>) => unknown;
  /** A schedule's `target_node_id` picks one of these in place of `run`. */
  entryPoints?: Record<string, (context: RunContext<Input, Env>) => unknown>;
  /** With `batch`, in place of `run`. Items that it leaves unmarked succeed if it returns, and are retried if it throws. */
  runBatch?: (context: BatchContext<Input, Env>) => unknown;
}

/** Anything of the context that `run` gets. */
export interface StartOptions<Params = unknown>
  extends Partial<Omit<Content & Delivery, "params" | "workflow_id" | "scheduled_for">> {
  params?: Params;
  /** Default: now. */
  scheduled_for?: string | Date;
  env?: unknown;
  signal?: AbortSignal;
}

export const RUNNABLE: unique symbol = Symbol.for("tickless.workflow");

export interface Workflow<Params = unknown> {
  readonly id: string;
  /** Runs it here and now, with the checks and the routing of a scheduled run. Tickless is not involved. */
  start(options?: StartOptions<Params>): Promise<unknown>;
  /** Has Tickless run it later, if the transaction commits. It gives nothing, since the schedule does not exist yet. */
  schedule(input: Params, options: StatementOptions & InTransaction): Promise<void>;
  /** Has Tickless run it later. The input is checked here, as it will be then. */
  schedule(input: Params, options: ScheduleOptions): Promise<Schedule>;
  /** Gives the SQL that `schedule` would run in a transaction, for the app to run, as in a batch of Neon's HTTP driver. */
  statement(input: Params, options: StatementOptions): Promise<Statement>;
  /** Cancels this workflow's schedule with that key, if the transaction commits. */
  cancel(key: string, options: CancelOptions & InTransaction): Promise<void>;
  /** Cancels this workflow's schedule with that key or id. Gives null if there is none, or it has ended. */
  cancel(key: string | number, options?: CancelOptions): Promise<Schedule | null>;
  /** Sends the signal if the transaction commits. */
  signal(key: string, name: string, data: unknown, options: SignalOptions & InTransaction): Promise<void>;
  /** Sends a signal to the sequence with that key or id, which keeps it for a wait. Gives null if none is live. */
  signal(key: string | number, name: string, data?: unknown, options?: SignalOptions): Promise<SignalReceipt | null>;
  /** Makes this workflow's live, keyed, recurring schedules equal to the rows. It writes only what differs. */
  reconcile(
    rows: Iterable<ReconcileRow<Params>> | AsyncIterable<ReconcileRow<Params>>,
    options?: ReconcileOptions,
  ): Promise<ReconcileReport>;
  readonly [RUNNABLE]: Runnable & { timers: Timers };
}

export function defineWorkflow<Params = unknown, Input = Params, Env = Bindings>(
  definition: WorkflowDefinition<Params, Input, Env>,
): Workflow<Params> {
  const { id, schedule, input, background, run: runOne, entryPoints, runBatch, ...settings } = definition;
  const run: typeof runOne = runBatch ? runAlone(runBatch) : runOne;
  const entries = [schedule || []].flat() as DeclaredSchedule[];
  checkDeclaration(id, entries);
  checkBatchDefinition(id, definition);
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

  type Given = Omit<RunContext, "input" | "env" | "signal" | "step" | "setRunUrl">;
  type Start = (tools: Pick<RunContext, "signal" | "step" | "setRunUrl">) => Promise<unknown>;

  const checkParams = (params: unknown): Promise<Input> =>
    validate(input as StandardSchema<unknown, Input> | undefined, params, "params");

  /** The one path of every run, scheduled or by hand. */
  async function prepare(data: Given, env: unknown): Promise<Start> {
    const entryPoint = entryPointFor(data.target_node_id);
    const checked = await checkParams(data.params);
    return async (tools) => entryPoint({ ...data, input: checked, env: env as Env, ...tools });
  }

  async function checkTimer(params: unknown, target: string | null | undefined): Promise<void> {
    entryPointFor(target);
    // As it will arrive: a Date is text by then.
    await validate(input, JSON.parse(JSON.stringify(params ?? {})), "input");
  }

  async function readRow({ input: params, ...fields }: Record<string, unknown>): Promise<Record<string, unknown>> {
    if (fields.params !== undefined) throw new TypeError("params: is called input in a row. Rename it.");
    await checkTimer(params, fields.target_node_id as string | undefined);
    return { ...over(settings.defaults, fields), params };
  }

  async function checkedOptions<Options extends StatementOptions>(
    params: unknown,
    options: Options,
    isInTransaction: boolean,
  ): Promise<Options> {
    try {
      await checkTimer(params, options?.target_node_id);
      // Tickless would find these mistakes only after the commit.
      if (isInTransaction) checkCronAndZone(options ?? {});
    } catch (cause) {
      throw new TypeError(`Workflow ${quote(id)}: ${messageOf(cause)}`, { cause });
    }
    // A new build may set a timer before it has synced, while Tickless still has the previous build's defaults.
    return over(settings.defaults, options);
  }

  /** Such a call would take effect even after a rollback, and could store the client's connection settings as content. */
  function misplacedTransaction(form: string): TypeError {
    return new TypeError(`Workflow ${quote(id)}: tx: is in the wrong place. Write ${form}.`);
  }

  async function scheduleTimer(
    params: unknown,
    options: ScheduleOptions & Partial<InTransaction>,
    surplus?: unknown,
  ): Promise<unknown> {
    if (isTransaction((params as Partial<InTransaction> | null)?.tx) || holdsTransaction(surplus)) {
      throw misplacedTransaction("schedule(input, { run_at, tx })");
    }
    const { tx, ...rest } = await checkedOptions(params, options, options?.tx !== undefined);
    return tx === undefined ? timers.schedule(params, rest) : timers.append(tx, "schedule", { params }, rest);
  }

  async function sendSignal(
    key: string | number,
    name: string,
    data: unknown,
    options: SignalOptions & Partial<InTransaction> = {},
  ): Promise<unknown> {
    if (holdsTransaction(data) || isTransaction(options)) throw misplacedTransaction("signal(key, name, data, { tx })");
    const { tx, ...rest } = options;
    return tx === undefined
      ? timers.signal(key, { name, data }, rest)
      : timers.append(tx, "signal", { key, name, data }, rest);
  }

  async function cancelTimer(
    key: string | number,
    options: CancelOptions & Partial<InTransaction> = {},
  ): Promise<unknown> {
    if (isTransaction(options)) throw misplacedTransaction("cancel(key, { tx })");
    const { tx, ...rest } = options;
    return tx === undefined ? timers.cancel(key, rest) : timers.append(tx, "cancel", { key }, rest);
  }

  const seenAttempts = new SeenAttempts();
  const timers = new Timers(id);
  return {
    id,
    async start({ env = readPlatform().env(), signal = new AbortController().signal, scheduled_for, ...given } = {}) {
      const context = { ...given, scheduled_for: scheduled_for && new Date(scheduled_for).toISOString() };
      const data = overlay<Given>({ ...deliveryByHand(id), ...EMPTY_CONTENT }, undefined, context);
      const start = await prepare(data, env);
      return start({ signal, step: createSteps(BY_HAND, data.execution_id), setRunUrl: () => {} });
    },
    schedule: scheduleTimer as Workflow<Params>["schedule"],
    statement: async (params, options) => timers.statement(params, await checkedOptions(params, options, true)),
    cancel: cancelTimer as Workflow<Params>["cancel"],
    signal: sendSignal as Workflow<Params>["signal"],
    reconcile: (rows, options) => timers.reconcile(rows, readRow, options),
    [RUNNABLE]: {
      timers,
      declaration: { id, schedule: entries, ...settings },
      answerWithinMs: background ? 0 : undefined,
      checkEntries: () => checkEachEntry(id, entries, ({ params }) => validate(input, params ?? {}, "params")),
      runBatch:
        runBatch &&
        ((executions, { env }, signal) => runItems(runBatch, executions, checkParams, { env: env() as Env, signal })),
      async accept(delivery, { env }, request, via) {
        const { steps, ...data } = delivery;
        const store = new StepStore(delivery, request, via, seenAttempts);
        const start = await prepare(data, env());
        return {
          async run(signal) {
            let run_url: string | undefined;
            const setRunUrl = (url: string): void => {
              run_url = url;
            };
            const sequence = new Sequence(store, signal);
            const tools = { signal, step: createSteps(sequence, data.execution_id), setRunUrl };
            const outcome = await sequence.run(() => start(tools).then(outcomeOfValue).catch(outcomeOfError));
            return { ...outcome, run_url: run_url ?? outcome.run_url };
          },
        };
      },
    },
  };
}

/** A field that is undefined is not given, and so keeps its default. */
function over<Fields extends object>(defaults: object | null | undefined, given: Fields): Fields {
  const entries = Object.entries(given ?? {}).filter(([, value]) => value !== undefined);
  return { ...defaults, ...Object.fromEntries(entries) } as Fields;
}

function deliveryByHand(
  workflowId: string,
): Omit<Delivery, "schedule_id" | "callback_url"> & { schedule_id: null; callback_url: null } {
  return {
    execution_id: `manual_${crypto.randomUUID()}`,
    workflow_id: workflowId,
    scheduled_for: new Date(currentTime()).toISOString(),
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
