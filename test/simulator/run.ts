import { openWorld, type World } from "../support/open-world.js";
import { chargeForCalendarWork, damageRows } from "./bad-rows.js";
import { fromInstant, MINUTE, SECOND, START, toInstant, workingDaysOf } from "./calendars.js";
import { creationOf, editLimits, holdWorkflow, makeCalls } from "./callers.js";
import { runConsumers } from "./consumers.js";
import type { SimulatedDatabase } from "./database.js";
import { type Evidence, emptyEvidence } from "./evidence.js";
import { CALLBACK_TIMEOUT, IDLE_SWEEP, TIMEOUT } from "./fault-kinds.js";
import { disturbAlarms, linkRunners } from "./faults/alarms.js";
import { disturbClock, disturbHost, runCronTrigger } from "./faults/host.js";
import { disturbPostgres } from "./faults/postgres.js";
import { disturbProcesses } from "./faults/processes.js";
import { disturbQstash } from "./faults/qstash.js";
import { disturbRedis } from "./faults/redis.js";
import { disturbSenders } from "./faults/senders.js";
import type { Plan } from "./plan.js";
import { runSequenceApp } from "./sequence-app.js";
import { callSequence, readSequence, sequenceCreations } from "./sequence-callers.js";
import { createStage, type Stage } from "./stage.js";
import { tellStory } from "./transactions.js";
import { watchPostgres } from "./watch.js";
import { limitFields, urlOf } from "./workflows.js";
import { keepWritesOpen, runWriteLoad } from "./write-load.js";

/** What is still open then is stranded. The calendars start again at 60 minutes. */
const GIVE_UP_AT = 50 * MINUTE;
/** More would take until the first faults begin. */
const PUT_ONE_BY_ONE = 100;
const PAGE = 500;
const MAX_CONNECTIONS = 6;

/** Plays a plan against the real scheduler, and judges nothing. */
export async function runPlan(plan: Plan, database: SimulatedDatabase) {
  await database.reset();
  let stage: Stage | undefined;
  const world = await openWorld({
    seed: plan.seed,
    start: toInstant(0),
    database: database.backend,
    migrate: false,
    ticks: false,
    wakeups: plan.wakeups === "timer" ? "two-timers" : plan.wakeups,
    host: plan.host === "vercel" ? "vercel" : "cloudflare",
    env: {
      TICKLESS_PLAN: plan.host === "workers-free" ? "free" : "paid",
      TICKLESS_IDLE_SWEEP_SECS: String(IDLE_SWEEP / SECOND),
    },
    // The clock object has one time of its own, from which the others may differ.
    onInvocation: (invocation) => stage && invocation.kind !== "clock" && disturbClock(stage, invocation),
  });
  try {
    stage = createStage(world, emptyEvidence(plan), database);
    keepWritesOpen(stage, database);
    watchPostgres(stage, database);
    await play(stage);
    stage.evidence.ticks = world.invocations.filter(({ kind }) => kind === "tick").map(({ id }) => id);
    linkRunners(stage);
    await readOutcome(world, stage.evidence);
    return { evidence: stage.evidence, calls: world.calls, logs: world.logs };
  } finally {
    await world.close();
  }
}

async function play(stage: Stage) {
  const { world, plan } = stage;
  const disturbWakes = plan.wakeups === "alarm" ? disturbAlarms : disturbQstash;
  const consume = plan.sequences ? runSequenceApp : runConsumers;
  // The last to be added is the first to see a call.
  for (const add of [disturbSenders, consume, disturbPostgres, disturbRedis, disturbWakes, disturbHost]) add(stage);
  await setUp(world, plan);
  chargeForCalendarWork(stage);
  if (plan.wakeups === "timer") disturbProcesses(stage);
  else runCronTrigger(stage);
  for (const schedule of plan.schedules) if (schedule.calls.length > 0) stage.spawn(() => makeCalls(stage, schedule));
  for (const sequence of plan.sequences ?? []) callSequence(stage, sequence);
  const { hold } = plan;
  if (hold) stage.spawn(() => holdWorkflow(stage, hold));
  stage.spawn(() => editLimits(stage));
  for (const story of plan.transactions?.stories ?? []) stage.spawn(() => tellStory(stage, story));
  if (plan.writeLoad) runWriteLoad(stage, plan.writeLoad);

  await world.advanceTo(START + Math.max(plan.span, ...plan.spells.map(({ until }) => until)) + 20 * SECOND);
  while (stage.now() < GIVE_UP_AT && !(stage.isQuiet() && (await isAllDone(world)))) await world.advance(MINUTE);
  stage.evidence.endedAt = stage.now();
  const greedy =
    plan.host.startsWith("workers") && world.invocations.find((each) => each.peakOpenRequests > MAX_CONNECTIONS);
  for (const [id, { peak }] of world.senderObjects) {
    if (peak > MAX_CONNECTIONS) stage.evidence.surprises.push(`sender object ${id} had ${peak} connections open`);
  }
  if (greedy)
    stage.evidence.surprises.push(`${greedy.kind} ${greedy.id} had ${greedy.peakOpenRequests} connections open`);
}

async function setUp(world: World, plan: Plan) {
  const timeouts = { timeout_secs: TIMEOUT / SECOND, execution_timeout_secs: CALLBACK_TIMEOUT / SECOND };
  const put = (workflow) =>
    demand(world, "PUT", `/workflows/${workflow.id}`, {
      url: urlOf(workflow),
      batch: workflow.batch,
      secret: workflow.secret,
      ...limitFields(workflow),
      ...timeouts,
    });
  for (const workflow of plan.workflows.slice(0, PUT_ONE_BY_ONE)) await put(workflow);
  await Promise.all(plan.workflows.slice(PUT_ONE_BY_ONE).map(put));
  for (const { calendar } of plan.schedules) {
    if (calendar?.dayOff) await demand(world, "PUT", `/calendars/${calendar.dayOff.id}`, workingDaysOf(calendar));
  }
  const schedules = plan.schedules
    .filter(({ calendar, calls }) => calendar && calls[0]?.action !== "create")
    .map(creationOf);
  schedules.push(...sequenceCreations(plan.sequences ?? []));
  if (schedules.length > 0) await demand(world, "POST", "/schedules/batch", { schedules });
  if (plan.transactions) await world.sql("insert into tickless.inbox_state (is_on) values (true)");
  await damageRows(world, plan.schedules);
}

async function isAllDone(world: World) {
  const open = `select from tickless.executions
    where finished_at is null and coalesce(due_at, scheduled_for) < $1 and parked is distinct from 'paused'
    union all select from tickless.schedules where state = 'paused' and paused_until < $1 limit 1`;
  return (await world.sql(open, [toInstant(GIVE_UP_AT)])).length === 0;
}

async function readOutcome(world: World, evidence: Evidence) {
  const timeOf = (instant: string | null) => (instant === null ? null : fromInstant(instant));
  const schedules = await listAll(world, "schedules");
  const keys = new Map(schedules.map(({ id, key }) => [id, key]));
  evidence.schedules = schedules.map(({ key, status, next_run_at, pause_reason }) => ({
    key,
    status,
    nextRunAt: timeOf(next_run_at),
    pauseReason: pause_reason,
  }));
  const executions = (await listAll(world, "executions")).reverse();
  for (const record of evidence.sequences) {
    const execution = executions.find(({ schedule_id }) => keys.get(schedule_id) === record.key);
    record.execution = execution ? readSequence(execution) : null;
  }
  evidence.history = executions.map((row) => ({
    id: row.id,
    key: keys.get(row.schedule_id),
    trigger: row.trigger,
    status: row.status,
    occurrence: fromInstant(row.scheduled_for),
    startedAt: timeOf(row.started_at),
    finishedAt: timeOf(row.finished_at),
    missedCount: row.missed_count ?? 0,
    lastOccurrence: fromInstant(row.missed_until ?? row.scheduled_for),
    waitingFor: row.waiting_for,
    error: row.error,
  }));
}

async function listAll(world: World, plural: string) {
  const items = [];
  for (;;) {
    const page = await demand(world, "GET", `/${plural}?limit=${PAGE}&offset=${items.length}`);
    items.push(...page[plural]);
    if (items.length >= page.total) return items;
  }
}

async function demand(world: World, ...request: Parameters<World["api"]>) {
  const { status, body } = await world.api(...request);
  if (status >= 300) throw new Error(`${request[0]} ${request[1]} answered ${status}: ${JSON.stringify(body)}`);
  return body;
}
