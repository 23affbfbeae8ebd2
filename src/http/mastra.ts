/** Mastra's /api/schedules. Its client repeats a request on an empty answer, so every route answers JSON. */
import type { Hono } from "hono";
import * as z from "zod";
import { TicklessError } from "../contract/errors.js";
import type { Execution } from "../contract/executions.js";
import { LIMITS } from "../contract/limits.js";
import { parseInput } from "../contract/parse.js";
import type { Schedule } from "../contract/schedules.js";
import { storable } from "../core/json.js";
import { iso } from "../core/time.js";
import { authorize, type Call } from "../operations/caller.js";
import { listHistory } from "../operations/executions/executions.js";
import { deleteSchedule, pauseSchedule, resumeSchedule, updateSchedule } from "../operations/schedules/change.js";
import { createSchedule } from "../operations/schedules/create.js";
import { getSchedule, listSchedules, type ScheduleRef } from "../operations/schedules/read.js";
import { triggerSchedule } from "../operations/schedules/run.js";
import type { AppEnv } from "./env.js";
import * as shapes from "./mastra-shapes.js";
import { serveRoutes } from "./rest.js";
import { type Route, route } from "./route.js";

/** Mastra's list has no pages, and a Worker's memory and subrequests are bounded. */
const MAX_PAGES = 4;
const DEFAULT_TRIGGERS = 100;

const ONE = "/api/schedules/{id}";
const anything = z.unknown();

export function routes(router: Hono<AppEnv>): void {
  serveRoutes(
    router,
    [
      mastraRoute("get", "/api/schedules", { query: shapes.ListQuery, handle: (call, { query }) => list(call, query) }),
      mastraRoute("post", "/api/schedules", { body: anything, handle: (call, { body }) => create(call, body) }),
      mastraRoute("get", ONE, { handle: async (call, { id }) => present(call, await find(call, id, getSchedule)) }),
      mastraRoute("patch", ONE, { body: anything, handle: (call, { id, body }) => update(call, id, body) }),
      mastraRoute("delete", ONE, {
        handle: (call, { id }) => find(call, id, deleteSchedule).then(() => ({ message: "Schedule deleted" })),
      }),
      mastraRoute("post", `${ONE}/pause`, {
        handle: async (call, { id }) => present(call, await find(call, id, pauseSchedule)),
      }),
      mastraRoute("post", `${ONE}/resume`, {
        handle: async (call, { id }) => present(call, await find(call, id, resumeSchedule)),
      }),
      mastraRoute("post", `${ONE}/run`, {
        async handle(call, { id }) {
          const execution = await find(call, id, triggerSchedule);
          return { scheduleId: id, claimId: execution.id, scheduledFireAt: Date.parse(execution.scheduled_for) };
        },
      }),
      mastraRoute("get", `${ONE}/triggers`, {
        query: shapes.TriggerQuery,
        handle: (call, { id, query }) => listTriggers(call, id, query),
      }),
    ],
    "mastra",
  );
}

function mastraRoute<Query, Body>(
  method: Route["method"],
  path: string,
  rest: Pick<Route<Query, Body>, "query" | "body" | "handle">,
): Route {
  return route<Query, Body, unknown>({
    name: `${method} ${path}`,
    summary: "",
    method,
    path,
    answer: anything,
    ...rest,
  });
}

function present({ caller }: Call, schedule: Schedule): object {
  return shapes.presentSchedule(schedule, shapes.mastraIdOf(schedule, caller.scope));
}

/** Takes a declared schedule's id as Mastra spells it (`wf_daily%5Freport`) or as its key (`wf_daily_report`). */
async function find<T>(call: Call, id: string, act: (call: Call, ref: ScheduleRef) => Promise<T>): Promise<T> {
  const key = id.startsWith("wf_") ? unescaped(id) : id;
  return act(call, { id: key }).catch((error) => {
    if (key === id || !(error instanceof TicklessError && error.code === "not_found")) throw error;
    return act(call, { id });
  });
}

function unescaped(id: string): string {
  try {
    return storable(decodeURIComponent(id));
  } catch {
    return id;
  }
}

async function list(call: Call, query: z.infer<typeof shapes.ListQuery>): Promise<object> {
  shapes.refuseAgents(query);
  const filter = { workflow_id: query.workflowId, status: query.status === "paused" ? query.status : undefined };
  const all: Schedule[] = [];
  for (let pages = 0, total = 1; all.length < total; pages++) {
    if (pages === MAX_PAGES || total > MAX_PAGES * LIMITS.pageSize) {
      const reason = `${total} schedules are too many for one list. Filter by workflowId, or page through GET /schedules.`;
      throw new TicklessError("too_large", reason);
    }
    const page = await listSchedules(call, { ...filter, limit: LIMITS.pageSize, offset: all.length });
    all.push(...page.schedules);
    total = page.total;
  }
  const matches = (schedule: Schedule): boolean =>
    (!query.status || shapes.statusOf(schedule) === query.status) &&
    (!query.resourceId || schedule.metadata?.resourceId === query.resourceId);
  return { schedules: all.filter(matches).map((schedule) => present(call, schedule)) };
}

async function create(call: Call, body: unknown): Promise<object> {
  authorize(call, "schedules:write");
  shapes.refuseAgents(body);
  const input = parseInput(shapes.Create, body);
  const { schedule } = await createSchedule(call, {
    ...shapes.toScheduleFields(input),
    workflow_id: input.workflowId,
    key: input.id,
    // Mastra's own default is its host's zone, which is UTC on a serverless one.
    timezone: input.timezone ?? (/TZ\s*=/i.test(input.cron) ? null : (call.settings.defaultTimezone ?? "UTC")),
  });
  return present(call, schedule);
}

async function update(call: Call, id: string, body: unknown): Promise<object> {
  authorize(call, "schedules:write");
  shapes.refuseAgents(body);
  const { status, ...edit } = parseInput(shapes.Update, body);
  let schedule: Schedule | undefined;
  if (Object.keys(edit).length > 0 || !status) {
    // An empty edit reads the schedule, for a key that may write and not read.
    const current = await find(call, id, (_, ref) => updateSchedule(call, ref, {}));
    schedule = await updateSchedule(call, { id: String(current.id) }, shapes.toScheduleFields(edit, current));
  }
  if (status) schedule = await find(call, id, status === "paused" ? pauseSchedule : resumeSchedule);
  return present(call, schedule as Schedule);
}

async function listTriggers(call: Call, id: string, query: z.infer<typeof shapes.TriggerQuery>): Promise<object> {
  const { fromActualFireAt: from = 0, toActualFireAt: before, limit = DEFAULT_TRIGGERS } = query;
  const schedule = await find(call, id, getSchedule);
  // The history is ordered by the scheduled time, which is never after the actual one.
  const history = {
    to: before === undefined ? undefined : iso(before),
    limit: from ? LIMITS.pageSize : Math.min(limit, LIMITS.pageSize),
  };
  const executions: Execution[] = [];
  for (
    let pages = 0, offset = 0, total = 1;
    pages < MAX_PAGES && offset < total && executions.length < limit;
    pages++
  ) {
    const page = await listHistory(call, String(schedule.id), { ...history, offset });
    const isInRange = (time: number): boolean => time >= from && time < (before ?? Number.POSITIVE_INFINITY);
    executions.push(...page.executions.filter((execution) => isInRange(shapes.firedAt(execution))));
    offset += page.executions.length;
    total = page.total;
  }
  const scheduleId = shapes.mastraIdOf(schedule, call.caller.scope);
  const newest = executions.sort((a, b) => shapes.firedAt(b) - shapes.firedAt(a)).slice(0, limit);
  return { triggers: newest.map((execution) => shapes.presentTrigger(execution, scheduleId)) };
}
