import { MINUTE, SECOND, timingFields, toInstant, workingDaysOf } from "./calendars.js";
import type { Answer } from "./evidence.js";
import type { PlannedSchedule } from "./plan.js";
import type { Action, TimerAction } from "./plan-calls.js";
import type { Stage } from "./stage.js";
import { callThroughInbox } from "./transactions.js";
import { HELD_WORKFLOW, limitFields } from "./workflows.js";

type Request = [method: string, path: string, body?: object, headers?: Record<string, string>];

/** Repeats a call until the answer says what became of it, as a careful client does. */
export async function insist({ world, now, evidence }: Stage, ...[method, path, payload, headers]: Request) {
  const sentAt = now();
  for (let tries = 1; ; tries++) {
    const { status, body } = await world
      .api(method, path, payload, { headers })
      .catch(() => ({ status: 502, body: null }));
    if (status === 500) evidence.surprises.push(`${method} ${path} answered 500`);
    const warnings = body?.warnings?.map(({ code }) => code);
    const answer: Answer = { sentAt, answeredAt: now(), tries, status, warnings, isReplanning: body?.replanning };
    if (status < 500) return { answer, body };
    await world.sleep(Math.min(500 * 3 ** (tries - 1), 30_000));
  }
}

export function creationOf({ key, workflow, tenant, workspace, user, calendar, policy }: PlannedSchedule) {
  const scope = { tenant_id: tenant, workspace_id: workspace, user_id: user };
  return { key, workflow_id: workflow, ...scope, ...(calendar && timingFields(calendar)), ...policy };
}

export async function makeCalls(stage: Stage, schedule: PlannedSchedule) {
  const { key } = schedule;
  for (const { at, afterClaim, ...action } of schedule.calls) {
    await stage.sleepUntil(at);
    if (afterClaim !== undefined) await nextClaim(stage, key);
    if (afterClaim) await stage.world.sleep(afterClaim);
    if (action.action === "set" && (action.how === "upsert" || action.how === "patch")) {
      action.runAt = Math.ceil(stage.now() / SECOND) * SECOND + action.delay;
    }
    const isAboutRun = action.action === "cancel-run" || action.action === "retry-run";
    const executionId = isAboutRun ? await chooseExecution(stage, key, action.action) : undefined;
    if (isAboutRun && !executionId) continue;
    const request = requestFor(schedule, action, executionId, at);
    const answer = goesThroughInbox(stage, action)
      ? await callThroughInbox(stage, key, request[2] ?? "cancel")
      : (await insist(stage, ...request)).answer;
    stage.evidence.calls.push({ ...action, ...answer, key, executionId });
  }
}

/** A timer with an instant does not, because the checker needs the warning that its answer may have. */
function goesThroughInbox({ plan, chance }: Stage, call: Action) {
  const canGo = call.action === "cancel" || (call.action === "set" && call.runAt === undefined);
  return canGo && plan.transactions !== null && chance.happens(plan.transactions.share);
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
    case "set":
      return timerRequest(schedule, call);
    case "skip":
      return ["POST", `${path}/skip`, { at: toInstant(call.occurrence) }];
    case "move-run":
      return ["POST", `${path}/move`, { at: toInstant(call.occurrence), to: toInstant(call.to) }];
    case "unskip":
    case "unmove":
      return ["DELETE", `${path}/${call.action.slice("un".length)}?at=${toInstant(call.occurrence)}`];
    case "unsnooze":
      return ["DELETE", `${path}/snooze`];
    case "snooze":
    case "pause":
      return ["POST", `${path}/${call.action}`, call.until ? { until: toInstant(call.until) } : undefined];
    case "retime":
      return ["PATCH", path, timingFields(call.calendar)];
    case "edit-days":
      return ["PUT", `/calendars/${call.calendar.dayOff.id}`, workingDaysOf(call.calendar)];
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

function timerRequest(schedule: PlannedSchedule, { how, delay, revision, runAt }: TimerAction): Request {
  const timing =
    runAt === undefined
      ? { run_at: `${delay / SECOND}s`, if_exists: how }
      : { run_at: toInstant(runAt), if_past: "run" };
  const fields = { ...timing, params: { revision } };
  if (how === "patch") return ["PATCH", `/schedules/${schedule.key}`, fields];
  // Without the header, a call that is repeated after a lost answer would count its delay anew.
  return [
    "POST",
    "/schedules",
    { ...creationOf(schedule), ...fields },
    { "idempotency-key": `${schedule.key}-${revision}` },
  ];
}

export async function editLimits(stage: Stage) {
  for (const edit of stage.plan.limitEdits) {
    await stage.sleepUntil(edit.at);
    const { answer } = await insist(stage, "PATCH", `/workflows/${edit.workflow}`, limitFields(edit));
    if (answer.status >= 300) stage.evidence.surprises.push(`an edit of limits was answered with ${answer.status}`);
    stage.evidence.limitEdits.push({ ...edit, ...answer });
  }
}

export async function holdWorkflow(stage: Stage, { from, until }: { from: number; until: number }) {
  for (const action of ["pause", "resume"] as const) {
    await stage.sleepUntil(action === "pause" ? from : until);
    const { answer } = await insist(stage, "POST", `/workflows/${HELD_WORKFLOW}/${action}`);
    stage.evidence.holds.push({ action, ...answer });
  }
}
