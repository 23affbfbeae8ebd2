/** `workflow.schedule()`, `cancel()`, `signal()` and `reconcile()`: schedules that an app makes as it runs. */

import { quote } from "../contract/errors.js";
import type { CreateSchedule, Schedule, ScopeQuery } from "../contract/schedules.js";
import type { SignalReceipt } from "../contract/sequences.js";
import { type Ask, path, requireScopeValues } from "./api.js";
import { TicklessApiError } from "./api-error.js";
import { AppSettings } from "./app-settings.js";
import type { AsSent } from "./as-sent.js";
import { Inbox, type Way } from "./inbox.js";
import type { Platform } from "./platform.js";
import { PREVIEW_REFUSAL } from "./preview.js";
import { type ReconcileReport, type ReconcileSettings, Reconciliation, type RowReader } from "./reconcile.js";
import type { Syncer } from "./sync.js";
import type { Action, Statement, Transaction } from "./transaction.js";
import type { CallOptions, WriteOptions } from "./transport.js";

interface Whereabouts {
  /** A Worker's bindings. Not needed once the handler or its middleware has seen a request. */
  env?: object;
  /** Goes ahead in a preview deployment, although production's handler will get the run. */
  allowPreview?: boolean;
}

type SetByTheWorkflow = "workflow_id" | "url" | "params";
/** The contract takes an answer's read-only fields too, as `unknown`. */
type Writable = {
  [Field in keyof CreateSchedule as unknown extends CreateSchedule[Field] ? never : Field]: CreateSchedule[Field];
};

/** The fields of a create, as the API takes them. */
export type StatementOptions = AsSent<Omit<Writable, SetByTheWorkflow>> &
  Pick<CreateSchedule, "initial_state"> &
  Whereabouts;

export type ScheduleOptions = StatementOptions & WriteOptions;

export interface InTransaction {
  /** The app's open transaction, on the database that it shares with Tickless. The call takes effect if that commits. */
  tx: Transaction;
}

/** The scope fields narrow the lookup of the key. */
export type CancelOptions = Omit<ScopeQuery, "workflow_id"> & CallOptions & Whereabouts;

export type SignalOptions = CancelOptions & WriteOptions;

/** A recurring schedule as the app wants it: its key, its input, and the other fields of a create. */
export type ReconcileRow<Params = unknown> = AsSent<Omit<Writable, SetByTheWorkflow>> &
  Pick<CreateSchedule, "initial_state"> & { key: string; input?: Params };

export type ReconcileOptions = ReconcileSettings & Whereabouts;

export class Timers {
  /** Of the handler that serves the workflow, once `serve` has been called. */
  syncer: Syncer | undefined;

  private readonly inbox = new Inbox();

  constructor(private readonly workflowId: string) {}

  async schedule(params: unknown, options: ScheduleOptions): Promise<Schedule> {
    const { env, allowPreview, signal, timeoutMs, retries, idempotencyKey, idempotencySecs, ...fields } = options;
    const { ask, platform } = this.connect({ env, allowPreview });
    const body = { ...fields, workflow_id: this.workflowId, params };
    return this.declaringIfUnknown(platform, () =>
      ask("POST", "/schedules", { signal, timeoutMs, retries, idempotencyKey, idempotencySecs }, { body, once: true }),
    );
  }

  async cancel(key: string | number, { env, allowPreview, ...options }: CancelOptions = {}): Promise<Schedule | null> {
    const query = this.lookupOf(key, options);
    const { ask } = this.connect({ env, allowPreview });
    try {
      // The read tells whether it was cancelled before. An API key that may not read does without.
      const found = await ask<Schedule>("GET", path`/schedules/${key}`, query).catch((error) => {
        if (codeOf(error) !== "forbidden") throw error;
      });
      if (found?.status === "cancelled") return null;
      return await ask<Schedule>("DELETE", path`/schedules/${found?.id ?? key}`, query, { repeatable: true });
    } catch (error) {
      return nullIfEnded(error);
    }
  }

  async signal(
    key: string | number,
    body: object,
    { env, allowPreview, ...options }: SignalOptions = {},
  ): Promise<SignalReceipt | null> {
    const query = this.lookupOf(key, options);
    const { ask } = this.connect({ env, allowPreview });
    return ask<SignalReceipt>("POST", path`/schedules/${key}/signals`, query, { body, once: true }).catch(nullIfEnded);
  }

  /** Appends a call to the inbox. The options of a request over HTTP mean nothing here, and are left out. */
  async append(tx: Transaction, action: Action, fields: object, options: WriteOptions & Whereabouts): Promise<void> {
    const { env, allowPreview, signal, timeoutMs: _, retries: __, ...given } = options;
    if (given.idempotencyKey !== undefined) throw this.fault("idempotencyKey: cannot go with tx. Give a key instead.");
    if (action !== "schedule") {
      requireScopeValues(given);
      if (typeof (fields as { key: unknown }).key !== "string")
        throw this.fault("key: must be a key with tx, not an id.");
    }
    signal?.throwIfAborted();
    const request = { ...given, ...fields, workflow_id: this.workflowId };
    await this.inbox.append(tx, action, request, this.wayTo({ env, allowPreview }));
  }

  statement(params: unknown, { env, allowPreview, ...fields }: StatementOptions): Promise<Statement> {
    return this.inbox.statement({ ...fields, workflow_id: this.workflowId, params }, this.wayTo({ env, allowPreview }));
  }

  async reconcile(
    rows: Iterable<unknown> | AsyncIterable<unknown>,
    readRow: RowReader,
    options: ReconcileOptions = {},
  ): Promise<ReconcileReport> {
    const { env, allowPreview, filter, force, dryRun, signal, timeoutMs, retries, ...others } = options;
    // A misspelt `filter` or `dryRun` would otherwise cancel schedules that the caller meant to keep.
    const [unknown] = Object.keys(others);
    if (unknown) throw this.fault(`${unknown}: is no option of reconcile. Use filter, force or dryRun.`);
    if (typeof rows !== "object" || rows === null || !(Symbol.iterator in rows || Symbol.asyncIterator in rows)) {
      throw this.fault("rows: must be an array or an async iterable. If it is a query, await it first.");
    }
    const { ask, platform } = this.connect({ env, allowPreview: allowPreview || dryRun });
    const reconciliation = new Reconciliation(ask, this.workflowId, readRow, options);
    const listSet = (): Promise<void> => reconciliation.listSet();
    await (dryRun ? listSet() : this.declaringIfUnknown(platform, listSet));
    return reconciliation.apply(rows);
  }

  /** The query that finds this workflow's schedule with a key. Workflows share one set of keys. */
  private lookupOf(key: string | number, options: object): object {
    // The route would read it as an id, which may be anyone's.
    if (typeof key === "string" && /^\s*\d+\s*$/.test(key)) {
      throw this.fault(`key: ${quote(key)} is all digits, which no key is. Give a schedule's id as a number.`);
    }
    requireScopeValues(options);
    return { ...options, workflow_id: this.workflowId };
  }

  private connect(whereabouts: Whereabouts): { ask: Ask; platform: Platform } {
    const { connect, platform } = this.wayTo(whereabouts);
    return { ask: connect(), platform };
  }

  private wayTo({ env, allowPreview }: Whereabouts): Way {
    const settings = this.syncer?.settings ?? new AppSettings();
    const platform = settings.platform(env);
    if (settings.refusesWrites(platform) && !allowPreview) throw this.fault(PREVIEW_REFUSAL);
    const connect = (): Ask => {
      if (platform.lacksBindings && !settings.ticklessUrl(platform)) {
        throw this.fault("on Workers the settings are bindings. Pass them as the option env.");
      }
      return settings.connect(platform, allowPreview);
    };
    return { platform, connect, declare: this.syncer && (() => this.declare(platform)) };
  }

  private async declaringIfUnknown<Answer>(platform: Platform, call: () => Promise<Answer>): Promise<Answer> {
    return call().catch(async (error) => {
      if (codeOf(error) !== "unknown_workflow") throw error;
      await this.declare(platform, error);
      return call();
    });
  }

  private async declare(platform: Platform, cause?: TicklessApiError): Promise<void> {
    const obstacle = this.syncer
      ? await this.syncer.syncForTimer(platform)
      : "Import the module that calls serve() with it, so that it can sync first.";
    if (!obstacle) return;
    const detail = `Tickless does not know the workflow ${quote(this.workflowId)} yet. ${obstacle} To sync by hand: npx tickless sync <file>`;
    throw new TicklessApiError({ status: 400, code: "unknown_workflow", detail }, { cause });
  }

  private fault(reason: string): TypeError {
    return new TypeError(`Workflow ${quote(this.workflowId)}: ${reason}`);
  }
}

function nullIfEnded(error: unknown): null {
  if (codeOf(error) === "not_found" || codeOf(error) === "wrong_state") return null;
  throw error;
}

function codeOf(error: unknown): string | undefined {
  return error instanceof TicklessApiError ? error.code : undefined;
}
