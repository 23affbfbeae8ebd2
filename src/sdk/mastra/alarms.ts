import { storable } from "../../core/json.js";
import { TicklessApiError } from "../api-error.js";
import { messageOf } from "../outcome.js";
import type { Syncer } from "../sync.js";
import type { AlarmPolicy } from "./scheduler-options.js";
import type { ScheduleRow } from "./types.js";

/**
 * A one-off in Tickless that has the app look at one of Mastra's schedules. It says only when to look, so one that an
 * edit, a pause or a delete has outdated is harmless.
 */
export interface Alarm {
  schedule_id: string;
  /** When it is due, in epoch milliseconds. */
  at: number;
  /** The run that it is for. One without only sees to it that the schedule's next fire has an alarm. */
  run_id?: string;
}

const BATCH_SIZE = 500;
const CALL_TIMEOUT_MS = 10_000;
/** With the default delay these span about five hours. After that the repair sets a new alarm. */
const MAX_RETRIES = 12;
const PREVIEW =
  "This is a preview deployment, and its alarms would go to production. Give previews a Tickless of their own, and set production: true.";

/** Mastra's own spelling, by which Studio knows a scheduled run. */
export function runIdOf(scheduleId: string, at: number, prefix: "sched" | "manual" = "sched"): string {
  return `${prefix}_${scheduleId}_${at}`;
}

export function alarmFor({ id, nextFireAt }: Pick<ScheduleRow, "id" | "nextFireAt">): Alarm {
  return { schedule_id: id, at: nextFireAt, run_id: runIdOf(id, nextFireAt) };
}

export class Alarms {
  constructor(
    private readonly workflowId: string,
    private readonly syncer: Syncer,
    private readonly policy: AlarmPolicy,
  ) {}

  /**
   * Setting one that waits or is being delivered changes nothing. Setting one that has ended makes it anew, which
   * `if_exists: "keep"` would not: a one-off that was paused past its time is resumed with the same time.
   */
  async set(alarms: Alarm[]): Promise<void> {
    try {
      for (let start = 0; start < alarms.length; start += BATCH_SIZE) {
        await this.send(await Promise.all(alarms.slice(start, start + BATCH_SIZE).map((each) => this.oneOffOf(each))));
      }
    } catch (cause) {
      // Mastra's routes answer with an error's status, and Tickless's 401 would read as the app's own.
      throw new Error(`Tickless could not set an alarm. ${messageOf(cause)}`, { cause });
    }
  }

  private async send(schedules: object[]): Promise<void> {
    const platform = this.syncer.settings.platform();
    if (this.syncer.settings.refusesWrites(platform)) throw new Error(PREVIEW);
    const ask = this.syncer.settings.connect(platform);
    const create = (): Promise<unknown> =>
      ask("POST", "/schedules/batch", { timeoutMs: CALL_TIMEOUT_MS }, { body: { schedules }, repeatable: true });
    await create().catch(async (error) => {
      if (!(error instanceof TicklessApiError && error.code === "unknown_workflow")) throw error;
      const obstacle = await this.syncer.syncForTimer(platform);
      if (obstacle) throw new Error(`The app has not synced yet. ${obstacle}`);
      await create();
    });
  }

  private async oneOffOf(alarm: Alarm): Promise<object> {
    return {
      ...this.policy,
      max_retries: this.policy.max_retries ?? MAX_RETRIES,
      workflow_id: this.workflowId,
      key: `mastra:${await digestOf([this.workflowId, alarm.schedule_id, alarm.at, alarm.run_id])}`,
      label: storable(alarm.schedule_id, 200),
      run_at: new Date(Math.ceil(alarm.at / 1000) * 1000).toISOString(),
      if_past: "run",
      params: alarm,
    };
  }
}

/** Mastra's ids may be longer than a key. */
async function digestOf(parts: unknown[]): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(parts)));
  return Array.from(new Uint8Array(digest, 0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
