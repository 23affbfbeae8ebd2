import type { SyncResult } from "../../contract/apps.js";
import type { ScheduleFired } from "../../contract/webhook.js";
import { DEFAULT_WORKFLOW } from "../../core/defaults.js";
import { alarmWorkflowOf } from "../../core/mastra-alarms.js";
import { createHandler } from "../handler.js";
import type { Platform } from "../platform.js";
import type { Job, Runnable, TicklessHandler } from "../serve-types.js";
import { currentTime } from "../test-host.js";
import { agentWorkerClassOf } from "./agent-run.js";
import { type Alarm, Alarms, runIdOf } from "./alarms.js";
import { claimFire } from "./claim.js";
import { directRunnables, type Timeouts } from "./direct-runs.js";
import { REPAIR_HOURS } from "./fire-times.js";
import { Fires, fireOf, type Stores } from "./fires.js";
import { reconcile } from "./reconcile.js";
import { IS_WORKER } from "./request-storage.js";
import { Runner } from "./runner.js";
import { setAlarmsOnWrites } from "./schedule-writes.js";
import type { TicklessSchedulerOptions } from "./scheduler-options.js";
import { studioLinkOf } from "./studio-links.js";
import { reportSuspended } from "./suspended.js";
import { MastraSyncer } from "./syncer.js";
import type { ScheduleStore, WholeMastra } from "./types.js";
import { requireFunctions } from "./versions.js";
import { ANSWER_WITHIN_SHARE, EXECUTION_TIMEOUT_SECS, logUnreported } from "./workflow-runs.js";

/** A Worker has only 30 seconds after its answer, so it answers late. */
const TIMEOUT_SECS_ON_WORKERS = 120;
const STORE_METHODS = ["createSchedule", "updateSchedule", "updateScheduleNextFire", "recordTrigger", "listTriggers"];

/** One Mastra instance's dealings with Tickless. */
export class MastraApp {
  readonly syncer: MastraSyncer;
  private readonly runnable: Runnable;
  private readonly timeouts: Timeouts;
  private readonly alarms: Alarms;
  private readonly runner: Runner;
  private watchedStore: ScheduleStore | undefined;
  private madeHandler: TicklessHandler | undefined;
  private starting: Promise<void> | undefined;

  constructor(
    private readonly mastra: WholeMastra,
    private readonly options: TicklessSchedulerOptions,
  ) {
    const { max_retries, retry_delay_secs, priority, ...fields } = options.defaults ?? {};
    const timeout_secs = fields.timeout_secs ?? (IS_WORKER ? TIMEOUT_SECS_ON_WORKERS : DEFAULT_WORKFLOW.timeout_secs);
    const execution_timeout_secs = fields.execution_timeout_secs ?? EXECUTION_TIMEOUT_SECS;
    this.timeouts = { timeout_secs, execution_timeout_secs };
    const id = alarmWorkflowOf(options.app);
    const schedule = { every: `${REPAIR_HOURS}h`, label: "Repair missing alarms" };
    this.runnable = {
      declaration: { ...fields, id, ...this.timeouts, schedule },
      answerWithinMs: timeout_secs * 1000 * ANSWER_WITHIN_SHARE,
      checkEntries: async () => {},
      accept: (data, platform, request) => this.accept(data, platform, request),
    };
    this.syncer = new MastraSyncer(this.runnable, options, (dryRun) => this.reconcile(dryRun));
    this.alarms = new Alarms(id, this.syncer, { max_retries, retry_delay_secs, priority });
    this.runner = new Runner(mastra, execution_timeout_secs * 1000);
  }

  /** It is made at first use, because Mastra has no workflows yet when it registers its workers. */
  get handler(): TicklessHandler {
    this.madeHandler ??= createHandler(
      [this.runnable, ...directRunnables(this.mastra, this.timeouts)],
      this.options,
      this.syncer,
    );
    return this.madeHandler;
  }

  get hasStartedWorkers(): boolean {
    return this.starting !== undefined;
  }

  watch(store: ScheduleStore | undefined): void {
    if (!store || store === this.watchedStore) return;
    requireFunctions("schedules store", store, STORE_METHODS);
    setAlarmsOnWrites(store, this.alarms);
    this.watchedStore = store;
  }

  async reconcile(dryRun = false): Promise<SyncResult> {
    await this.startWorkers();
    return reconcile(this.mastra, await this.stores(), this.alarms, dryRun);
  }

  /** Mastra would publish the fire to a worker in this process, which a serverless host does not keep running. */
  async runNow(scheduleId: string): ReturnType<WholeMastra["schedules"]["run"]> {
    const { schedules, fires } = await this.stores();
    const row = await schedules.getSchedule(scheduleId);
    if (!row) throw new Error(`The schedule ${scheduleId} has been deleted.`);
    const at = currentTime();
    const isWorkflow = row.target.type === "workflow";
    const fire = fireOf(row, runIdOf(scheduleId, at, isWorkflow ? "sched" : "manual"), at, "manual");
    await fires.save(fire);
    await this.alarms.set([{ schedule_id: scheduleId, at, run_id: fire.runId }]).catch(async (error) => {
      await fires.remove(fire);
      throw error;
    });
    // Studio looks for it at once. If this fails, the delivery enters it.
    if (isWorkflow) await fires.recordTrigger(fire, at).catch(() => {});
    return { scheduleId, claimId: fire.runId, scheduledFireAt: at };
  }

  async report(runId: string): Promise<void> {
    if (!runId.startsWith("sched_")) return;
    const { fetch, ticklessHeaders: headers } = this.syncer.settings.options;
    // Someone waits for this, and the repair makes up for a lost report.
    const via = { fetch, headers, retries: 2, timeoutMs: 10_000 };
    await reportSuspended((await this.stores()).fires, this.runner, runId, via);
  }

  private async accept(data: ScheduleFired["data"], platform: Platform, request: Request): Promise<Job> {
    // A new build's first request may be this one, and must not fire what the build has removed.
    await this.syncer.syncIfDue(platform, request, true);
    await this.startWorkers();
    const alarm = data.params as Alarm | null;
    if (!alarm?.schedule_id) return { run: () => this.repair().then(() => ({ status: "success" })) };

    const stores = await this.stores();
    const fire = await claimFire(stores, this.alarms, alarm);
    const ownStudio = new URL(
      this.mastra.getServer()?.studioBase ?? "/",
      this.syncer.settings.address(platform) ?? request.url,
    );
    const studioUrl = this.options.studioUrl || ownStudio.href;
    if (!fire) return { run: () => this.runner.pastOutcome(stores, alarm, studioUrl) };
    const run_url = studioLinkOf(studioUrl, fire);
    const { isServerless } = platform;
    return {
      runUrl: run_url,
      run: async (signal) => ({ ...(await this.runner.run(stores, fire, { data, signal, isServerless })), run_url }),
    };
  }

  /** Finds what no hook saw: a write or a resume by another program, an alarm that gave up, a report that was lost. */
  private async repair(): Promise<void> {
    for (const runId of await (await this.stores()).fires.listRunIds()) await this.report(runId).catch(logUnreported);
    await this.reconcile();
  }

  private async stores(): Promise<Stores> {
    const storage = this.mastra.getStorage();
    const [schedules, snapshots] = await Promise.all([storage?.getStore("schedules"), storage?.getStore("workflows")]);
    const isForgetful = storage?.name === "InMemoryStorage" && this.syncer.settings.platform().isServerless;
    if (!schedules || !snapshots || isForgetful) {
      throw new TypeError("ticklessScheduler: Mastra needs a persistent storage with schedules, such as @mastra/pg.");
    }
    this.watch(schedules);
    return { schedules, fires: new Fires(snapshots, schedules) };
  }

  /** Only what fires need: stored workflows, and the worker for agents. The others would poll in a frozen process. */
  private startWorkers(): Promise<void> {
    const start = async (): Promise<void> => {
      await this.mastra.startWorkers("scheduler");
      await this.mastra.__ensureScheduleRuntimeReady();
      agentWorkerClassOf(this.mastra);
    };
    this.starting ??= start().catch((error) => {
      this.starting = undefined;
      throw error;
    });
    return this.starting;
  }
}
