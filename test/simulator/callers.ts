import { MINUTE, timingFields, toInstant } from "./calendars.js";
import type { Answer } from "./evidence.js";
import type { Action, PlannedSchedule } from "./plan.js";
import type { Stage } from "./stage.js";
import { HELD_WORKFLOW } from "./workflows.js";

type Request = [method: string, path: string, body?: object];

/** Repeats a call until the answer says what became of it, as a careful client does. */
export async function insist({ world, now, evidence }: Stage, ...[method, path, payload]: Request) {
  const sentAt = now();
  for (let tries = 1; ; tries++) {
    const { status, body } = await world.api(method, path, payload).catch(() => ({ status: 502, body: null }));
    if (status === 500) evidence.surprises.push(`${method} ${path} answered 500`);
    if (status < 500) return { answer: { sentAt, answeredAt: now(), tries, status } satisfies Answer, body };
    await world.sleep(Math.min(500 * 3 ** (tries - 1), 30_000));
  }
}

export function creationOf({ key, workflow, calendar, policy }: PlannedSchedule) {
  return { key, workflow_id: workflow, ...timingFields(calendar), ...policy };
}

export async function makeCalls(stage: Stage, schedule: PlannedSchedule) {
  const { key } = schedule;
  for (const { at, onClaim, ...action } of schedule.calls) {
    await stage.sleepUntil(at);
    if (onClaim) await nextClaim(stage, key);
    const isAboutRun = action.action === "cancel-run" || action.action === "retry-run";
    const executionId = isAboutRun ? await chooseExecution(stage, key, action.action) : undefined;
    if (isAboutRun && !executionId) continue;
    const { answer } = await insist(stage, ...requestFor(schedule, action, executionId, at));
    stage.evidence.calls.push({ ...action, ...answer, key, executionId });
  }
}

/** Gives up when no claim comes, as for a schedule that has ended. */
function nextClaim({ world, claimListeners }: Stage, key: string) {
  return new Promise<void>((resolve) => {
    claimListeners.set(key, resolve);
    world.clock.after(3 * MINUTE, resolve);
  });
}

async function chooseExecution(stage: Stage, key: string, action: string): Promise<string | undefined> {
  const { body } = await insist(stage, "GET", `/schedules/${key}/executions?limit=5`);
  const wanted = action === "cancel-run" ? ["pending", "running"] : ["failed", "cancelled", "skipped", "missed"];
  return body.executions?.find(({ status }) => wanted.includes(status))?.id;
}

function requestFor(schedule: PlannedSchedule, call: Action, executionId: string | undefined, at: number): Request {
  const path = `/schedules/${schedule.key}`;
  switch (call.action) {
    case "create":
      return ["POST", "/schedules", creationOf(schedule)];
    case "retime":
      return ["PATCH", path, timingFields(call.calendar)];
    case "relabel":
      return ["PATCH", path, { label: `Edited at ${at}` }];
    case "move":
      return ["PATCH", path, { workflow_id: call.workflow }];
    case "cancel":
      return ["DELETE", path];
    case "delete":
      return ["DELETE", `${path}/hard`];
    case "backfill":
      return ["POST", `${path}/backfill`, { from: toInstant(call.from), to: toInstant(call.to) }];
    case "cancel-run":
      return ["POST", `/executions/${executionId}/cancel`];
    case "retry-run":
      return ["POST", `/executions/${executionId}/retry`];
    default:
      return ["POST", `${path}/${call.action}`];
  }
}

export async function holdWorkflow(stage: Stage, { from, until }: { from: number; until: number }) {
  for (const action of ["pause", "resume"] as const) {
    await stage.sleepUntil(action === "pause" ? from : until);
    const { answer } = await insist(stage, "POST", `/workflows/${HELD_WORKFLOW}/${action}`);
    stage.evidence.holds.push({ action, ...answer });
  }
}
