import type { CreateSchedule, Schedule } from "../../contract/schedules.js";
import { CANCELLED_BY_CALLER } from "../../contract/vocabulary.js";
import { storable } from "../../core/json.js";
import { ALARM_PREFIX } from "../../core/mastra-alarms.js";
import { TicklessApiError } from "../api-error.js";
import { messageOf } from "../outcome.js";
import type { Syncer } from "../sync.js";
import { currentTime } from "../test-host.js";
import { followingFireOf } from "./fire-times.js";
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
  /** Set on one that only records the fires from `at` until this time as missed. */
  missed_until?: number;
}

/** Only a delivery sets further alarms. With a single one ahead, cancelling it would stop its schedule. */
const ALARMS_AHEAD = 2;
const BATCH_SIZE = 500;
const CALL_TIMEOUT_MS = 10_000;
const PREVIEW =
  "This is a preview deployment, and its alarms would go to production. Give previews a Tickless of their own, and set production: true.";

/** Mastra's own spelling, by which Studio knows a scheduled run. */
export function runIdOf(scheduleId: string, at: number, prefix: "sched" | "manual" = "sched"): string {
  return `${prefix}_${scheduleId}_${at}`;
}

export function alarmFor({ id, nextFireAt }: Pick<ScheduleRow, "id" | "nextFireAt">): Alarm {
  return { schedule_id: id, at: nextFireAt, run_id: runIdOf(id, nextFireAt) };
}

/** The alarms for a schedule that is being written. */
export function firstAlarmsOf(row: ScheduleRow): Alarm[] {
  return alarmsFrom(row, row.nextFireAt, ALARMS_AHEAD, currentTime());
}

function alarmsFrom(row: ScheduleRow, first: number, count: number, now: number): Alarm[] {
  const next = count > 1 ? followingFireOf(row, first, now) : undefined;
  const rest = next === undefined ? [] : alarmsFrom(row, next, count - 1, now);
  return [alarmFor({ id: row.id, nextFireAt: first }), ...rest];
}

/** An alarm is withdrawn if someone has skipped or cancelled it in Tickless, and spent if it has ended otherwise. */
function standingOf({ status, skips, snoozed_until, last_execution: last }: Schedule): "live" | "withdrawn" | "spent" {
  if (status === "cancelled") return "withdrawn";
  if (status !== "completed" && status !== "failed") return skips.length > 0 && !snoozed_until ? "withdrawn" : "live";
  // The status alone does not tell, because the app answers an outdated alarm with `cancelled` too.
  const wasStopped =
    !last || last.status === "skipped" || Object.values(CANCELLED_BY_CALLER).includes(last.error ?? "");
  return wasStopped ? "withdrawn" : "spent";
}

export class Alarms {
  constructor(
    private readonly workflowId: string,
    private readonly syncer: Syncer,
    private readonly policy: AlarmPolicy,
  ) {}

  /** Setting one that waits or is being delivered changes nothing. Setting one that has ended makes it anew. */
  async set(alarms: Alarm[]): Promise<void> {
    await this.send(alarms, {});
  }

  /** Like `set`, but an alarm that someone has withdrawn stays so. It answers with those. */
  async ensure(alarms: Alarm[]): Promise<Set<Alarm>> {
    const stored = await this.send(alarms, { if_exists: "keep" });
    const standings = stored.map(standingOf);
    await this.set(alarms.filter((_, index) => standings[index] === "spent"));
    return new Set(alarms.filter((_, index) => standings[index] === "withdrawn"));
  }

  /**
   * Ensures an alarm for each schedule's next fire, and for those that follow until enough are ahead. It answers with
   * the schedules whose next fire has been withdrawn.
   */
  async cover(rows: ScheduleRow[]): Promise<ScheduleRow[]> {
    const now = currentTime();
    const withdrawnRows: ScheduleRow[] = [];
    let rounds = rows.map((row) => ({ row, alarms: alarmsFrom(row, row.nextFireAt, ALARMS_AHEAD, now) }));
    while (rounds.length > 0) {
      const withdrawn = await this.ensure(rounds.flatMap(({ alarms }) => alarms));
      rounds = rounds.flatMap(({ row, alarms }) => {
        if (alarms.some((alarm) => alarm.at === row.nextFireAt && withdrawn.has(alarm))) withdrawnRows.push(row);
        const lacking = alarms.filter((alarm) => withdrawn.has(alarm) || alarm.at < now).length;
        const next = lacking > 0 ? followingFireOf(row, (alarms.at(-1) as Alarm).at, now) : undefined;
        return next === undefined ? [] : { row, alarms: alarmsFrom(row, next, lacking, now) };
      });
    }
    return withdrawnRows;
  }

  /** Tickless records a one-off whose time has passed as `missed`, and does not deliver it. */
  async recordMissed(span: Alarm): Promise<void> {
    await this.send([span], { if_past: "skip", if_exists: "keep" });
  }

  private async send(alarms: Alarm[], fields: Pick<CreateSchedule, "if_exists" | "if_past">): Promise<Schedule[]> {
    const stored: Schedule[] = [];
    try {
      for (let start = 0; start < alarms.length; start += BATCH_SIZE) {
        const oneOffs = await Promise.all(alarms.slice(start, start + BATCH_SIZE).map((each) => this.oneOffOf(each)));
        stored.push(...(await this.sendBatch(oneOffs.map((oneOff) => ({ ...oneOff, ...fields })))).schedules);
      }
    } catch (cause) {
      // Mastra's routes answer with an error's status, and Tickless's 401 would read as the app's own.
      throw new Error(`Tickless could not set an alarm. ${messageOf(cause)}`, { cause });
    }
    return stored;
  }

  private async sendBatch(schedules: object[]): Promise<{ schedules: Schedule[] }> {
    const platform = this.syncer.settings.platform();
    if (this.syncer.settings.refusesWrites(platform)) throw new Error(PREVIEW);
    const ask = this.syncer.settings.connect(platform);
    const create = (): Promise<{ schedules: Schedule[] }> =>
      ask("POST", "/schedules/batch", { timeoutMs: CALL_TIMEOUT_MS }, { body: { schedules }, repeatable: true });
    return create().catch(async (error) => {
      if (!(error instanceof TicklessApiError && error.code === "unknown_workflow")) throw error;
      const obstacle = await this.syncer.syncForTimer(platform);
      if (obstacle) throw new Error(`The app has not synced yet. ${obstacle}`);
      return create();
    });
  }

  private async oneOffOf(alarm: Alarm): Promise<object> {
    const purpose = alarm.missed_until === undefined ? alarm.run_id : "missed";
    return {
      ...this.policy,
      workflow_id: this.workflowId,
      key: ALARM_PREFIX + (await digestOf([this.workflowId, alarm.schedule_id, alarm.at, purpose])),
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
