/** `workflow.schedule()` and `cancel()`: schedules that an app makes as it runs, most often one-offs under a key. */
import { quote } from "../contract/errors.js";
import type { CreateSchedule, Schedule, ScopeQuery } from "../contract/schedules.js";
import { type Ask, path, requireScopeValues } from "./api.js";
import { TicklessApiError } from "./api-error.js";
import { AppSettings } from "./app-settings.js";
import type { AsSent } from "./as-sent.js";
import type { Platform } from "./platform.js";
import { PREVIEW_REFUSAL } from "./preview.js";
import type { Syncer } from "./sync.js";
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
export type ScheduleOptions = AsSent<Omit<Writable, SetByTheWorkflow>> &
  Pick<CreateSchedule, "initial_state"> &
  WriteOptions &
  Whereabouts;

/** The scope fields narrow the lookup of the key. */
export type CancelOptions = Omit<ScopeQuery, "workflow_id"> & CallOptions & Whereabouts;

export class Timers {
  /** Of the handler that serves the workflow, once `serve` has been called. */
  syncer: Syncer | undefined;

  constructor(private readonly workflowId: string) {}

  async schedule(params: unknown, options: ScheduleOptions): Promise<Schedule> {
    const { env, allowPreview, signal, timeoutMs, retries, idempotencyKey, idempotencySecs, ...fields } = options;
    const { ask, platform } = this.connect({ env, allowPreview });
    const body = { ...fields, workflow_id: this.workflowId, params };
    const create = (): Promise<Schedule> =>
      ask("POST", "/schedules", { signal, timeoutMs, retries, idempotencyKey, idempotencySecs }, { body, once: true });
    return create().catch(async (error) => {
      if (codeOf(error) !== "unknown_workflow") throw error;
      await this.declare(platform, error);
      return create();
    });
  }

  async cancel(key: string | number, { env, allowPreview, ...options }: CancelOptions = {}): Promise<Schedule | null> {
    // The route would read it as an id, which may be anyone's.
    if (typeof key === "string" && /^\s*\d+\s*$/.test(key)) {
      throw this.fault(`key: ${quote(key)} is all digits, which no key is. Give a schedule's id as a number.`);
    }
    requireScopeValues(options);
    // Workflows share one set of keys, and another workflow's timer must stay.
    const query = { ...options, workflow_id: this.workflowId };
    const { ask } = this.connect({ env, allowPreview });
    try {
      // The read tells whether it was cancelled before. An API key that may not read does without.
      const found = await ask<Schedule>("GET", path`/schedules/${key}`, query).catch((error) => {
        if (codeOf(error) !== "forbidden") throw error;
      });
      if (found?.status === "cancelled") return null;
      return await ask<Schedule>("DELETE", path`/schedules/${found?.id ?? key}`, query, { repeatable: true });
    } catch (error) {
      if (codeOf(error) === "not_found" || codeOf(error) === "wrong_state") return null;
      throw error;
    }
  }

  private connect({ env, allowPreview }: Whereabouts): { ask: Ask; platform: Platform } {
    const settings = this.syncer?.settings ?? new AppSettings();
    const platform = settings.platform(env);
    if (settings.refusesWrites(platform) && !allowPreview) throw this.fault(PREVIEW_REFUSAL);
    if (platform.lacksBindings && !settings.ticklessUrl(platform)) {
      throw this.fault("on Workers the settings are bindings. Pass them as the option env.");
    }
    return { ask: settings.connect(platform, allowPreview), platform };
  }

  private async declare(platform: Platform, refusal: TicklessApiError): Promise<void> {
    const obstacle = this.syncer
      ? await this.syncer.syncForTimer(platform)
      : "Import the module that calls serve() with it, so that it can sync first.";
    if (!obstacle) return;
    const detail = `Tickless does not know the workflow ${quote(this.workflowId)} yet. ${obstacle} To sync by hand: npx tickless sync <file>`;
    throw new TicklessApiError({ status: refusal.status, code: refusal.code, detail }, { cause: refusal });
  }

  private fault(reason: string): TypeError {
    return new TypeError(`Workflow ${quote(this.workflowId)}: ${reason}`);
  }
}

function codeOf(error: unknown): string | undefined {
  return error instanceof TicklessApiError ? error.code : undefined;
}
