import { quote } from "../../contract/errors.js";
import type { ScheduleFired } from "../../contract/webhook.js";
import { type Outcome, Refusal } from "../outcome.js";
import { currentTime } from "../test-host.js";
import { outcomeOfTrigger, runAgent } from "./agent-run.js";
import type { Alarm } from "./alarms.js";
import { type Fire, isUnfired, type Stores } from "./fires.js";
import { studioLinkOf } from "./studio-links.js";
import type { MastraWorkflow, WholeMastra, WorkflowTarget } from "./types.js";
import { isFinal, outcomeOf, stillUnderWay, WorkflowRuns } from "./workflow-runs.js";

export interface Attempt {
  data: ScheduleFired["data"];
  signal: AbortSignal;
  isServerless: boolean;
}

/** During a rollout a later attempt may reach a newer build, which has the workflow. */
const ATTEMPTS_AT_A_MISSING_WORKFLOW = 3;
const NOTHING_DUE: Outcome = { status: "cancelled", result: "The schedule was paused, changed or deleted." };

/** Runs claimed fires to their end. One that was cut off is taken up under its run id, and a finished one is not. */
export class Runner {
  private readonly byWorkflow = new WeakMap<MastraWorkflow, WorkflowRuns>();

  constructor(
    private readonly mastra: WholeMastra,
    private readonly abandonedAfterMs: number,
  ) {}

  runsOf(workflowId: string): WorkflowRuns | undefined {
    let workflow: MastraWorkflow;
    try {
      workflow = this.mastra.getWorkflowById(workflowId);
    } catch {
      return undefined;
    }
    const runs = this.byWorkflow.get(workflow) ?? new WorkflowRuns(this.mastra, workflow, this.abandonedAfterMs);
    this.byWorkflow.set(workflow, runs);
    return runs;
  }

  async run(stores: Stores, fire: Fire, attempt: Attempt): Promise<Outcome> {
    const { target } = fire;
    const outcome = await (target.type === "workflow"
      ? this.runWorkflow(stores, fire, target, attempt)
      : this.runAgent(stores, fire));
    if (isFinal(outcome)) await stores.fires.remove(fire);
    else if (outcome.status === "suspended") {
      await stores.fires.save({ ...fire, begunAt: Date.now(), suspended: { callbackUrl: attempt.data.callback_url } });
    }
    return outcome;
  }

  /** For an alarm with no fire: it is outdated, or its run has ended and the answer was lost. */
  async pastOutcome(
    { schedules, fires }: Stores,
    { schedule_id: scheduleId, at, run_id }: Alarm,
    studioUrl: string,
  ): Promise<Outcome> {
    if (run_id === undefined) return { status: "success" };
    const [row, trigger] = await Promise.all([
      schedules.getSchedule(scheduleId),
      fires.findTrigger({ scheduleId, at }),
    ]);
    if (!row || !trigger) return NOTHING_DUE;
    if (isUnfired(trigger)) return { status: "cancelled", result: trigger.error };
    const stored = row.target.type === "workflow" && (await this.runsOf(row.target.workflowId)?.read(run_id));
    const outcome = stored ? outcomeOf(stored) : outcomeOfTrigger(trigger);
    if (!isFinal(outcome)) return { status: "cancelled", result: "Another scheduler has started this run." };
    return { ...outcome, run_url: studioLinkOf(studioUrl, { target: row.target, runId: run_id, scheduleId }) };
  }

  private async runWorkflow({ fires }: Stores, fire: Fire, target: WorkflowTarget, attempt: Attempt): Promise<Outcome> {
    const runs = this.runsOf(target.workflowId);
    try {
      const retry = attempt.data.attempt < ATTEMPTS_AT_A_MISSING_WORKFLOW;
      if (!runs) throw new Refusal(404, `This app has no workflow ${quote(target.workflowId)}.`, { retry });
      await runs.check(target);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (isFinal(error.outcome)) await fires.recordTrigger(fire, currentTime(), error.message);
      return error.outcome;
    }
    await fires.recordTrigger(fire, currentTime());
    await fires.save({ ...fire, begunAt: Date.now(), suspended: undefined });
    const start = { ...target, runId: fire.runId, inputData: target.inputData ?? {} };
    return runs.run(start, attempt.signal, attempt.isServerless);
  }

  private async runAgent({ schedules, fires }: Stores, fire: Fire): Promise<Outcome> {
    if (fire.begunAt !== undefined) {
      const trigger = await fires.findTrigger(fire);
      if (trigger) return outcomeOfTrigger(trigger);
      const waitMs = fire.begunAt + this.abandonedAfterMs - Date.now();
      if (waitMs > 0) return stillUnderWay(waitMs);
    }
    await fires.save({ ...fire, begunAt: Date.now() });
    return runAgent(this.mastra, schedules, fire);
  }
}
