import type { ScheduleRow, ScheduleStore, SnapshotStore, Trigger } from "./types.js";

/**
 * One occurrence of a schedule, or one "run now". It is stored before it is claimed and until its run has ended,
 * because the schedule's row remembers only the latest claim.
 */
export interface Fire {
  runId: string;
  scheduleId: string;
  at: number;
  kind: "schedule-fire" | "manual";
  oneOff: boolean;
  /** As it was at the claim, so that a restart does the same work. */
  target: ScheduleRow["target"];
  /** A later fire was claimed first, and this one waits for its own alarm. */
  isOvertaken?: boolean;
  /** When its latest attempt began. */
  begunAt?: number;
  /** While its run is suspended: where to report the end. */
  suspended?: { callbackUrl: string };
}

/** Mastra's storage has no table for other libraries, so fires are snapshots of a workflow that does not exist. */
const workflowName = "tickless:fires";
/** The app's clock may be behind Tickless's by as much as a signature allows. */
const CLOCK_SKEW_MS = 300_000;
const UNFIRED_PREFIX = "unfired_";

/** Whether this line of the history stands for fires that never ran. */
export function isUnfired({ id }: Trigger): boolean {
  return id?.startsWith(UNFIRED_PREFIX) ?? false;
}

export function fireOf(row: ScheduleRow, runId: string, at: number, kind: Fire["kind"]): Fire {
  return { runId, scheduleId: row.id, at, kind, oneOff: row.runAt != null, target: row.target };
}

export class Fires {
  constructor(
    private readonly snapshots: SnapshotStore,
    private readonly schedules: ScheduleStore,
  ) {}

  async read(runId: string): Promise<Fire | undefined> {
    const snapshot = await this.snapshots.loadWorkflowSnapshot({ workflowName, runId });
    return (snapshot as { value: { fire: Fire } } | null)?.value.fire;
  }

  async listRunIds(): Promise<string[]> {
    return (await this.snapshots.listWorkflowRuns({ workflowName })).runs.map(({ runId }) => runId);
  }

  async save(fire: Fire): Promise<void> {
    const { runId, at: timestamp } = fire;
    const noSteps = { context: {}, activePaths: [], serializedStepGraph: [], suspendedPaths: {}, waitingPaths: {} };
    const snapshot = { runId, timestamp, status: "pending", value: { fire }, ...noSteps };
    await this.snapshots.persistWorkflowSnapshot({ workflowName, runId, snapshot });
  }

  remove({ runId }: Pick<Fire, "runId">): Promise<void> {
    return this.snapshots.deleteWorkflowRunById({ workflowName, runId });
  }

  async findTrigger({ scheduleId, at }: Pick<Fire, "scheduleId" | "at">): Promise<Trigger | undefined> {
    const recent = await this.schedules.listTriggers(scheduleId, { fromActualFireAt: at - CLOCK_SKEW_MS });
    return recent.find(({ scheduledFireAt }) => scheduledFireAt === at);
  }

  /** Enters a workflow's fire in its schedule's history, once. An agent's is entered by Mastra, when it has ended. */
  async recordTrigger(fire: Fire, actualFireAt: number, error?: string): Promise<void> {
    const { runId, scheduleId, at: scheduledFireAt, kind: triggerKind } = fire;
    const outcome = error ? "failed" : "published";
    await this.recordOnce({ id: runId, runId, scheduleId, scheduledFireAt, actualFireAt, triggerKind, outcome, error });
  }

  /** Enters in a schedule's history that it did not fire at this time, and why. */
  async recordUnfired(scheduleId: string, scheduledFireAt: number, actualFireAt: number, error: string): Promise<void> {
    const id = `${UNFIRED_PREFIX}${scheduleId}_${scheduledFireAt}`;
    const line = { id, runId: null, scheduleId, scheduledFireAt, actualFireAt, error };
    await this.recordOnce({ ...line, triggerKind: "schedule-fire", outcome: "skipped" });
  }

  private async recordOnce(trigger: Trigger): Promise<void> {
    const fire = { scheduleId: trigger.scheduleId, at: trigger.scheduledFireAt };
    if (await this.findTrigger(fire)) return;
    // Of two instances that race here, the id lets one in.
    await this.schedules.recordTrigger(trigger).catch(async (failure) => {
      if (!(await this.findTrigger(fire))) throw failure;
    });
  }
}

export interface Stores {
  schedules: ScheduleStore;
  fires: Fires;
}
