import type { EventAction } from "../contract/events.js";
import { LIMITS } from "../contract/limits.js";
import type { Door } from "../contract/vocabulary.js";
import type { Database } from "./database.js";
import { FUNCTIONS } from "./function-set.js";
import type { Listed, Page } from "./pages.js";
import { type OwnerFilter, type Scope, visible } from "./scope.js";
import { allOf, at, raw, type Sql, sql } from "./sql.js";

/** Who asked for a change, and why. `door` names the interface that they used. The engine gives only a reason. */
export interface Origin {
  key_id?: string | null;
  key_name?: string | null;
  door?: Door | null;
  reason?: string | null;
}

export interface EventRow extends Required<Origin> {
  id: number;
  at: number;
  action: EventAction;
  schedule_id: number | null;
  execution_id: string | null;
  workflow_id: string;
  fields: string[];
}

export interface EventSearch extends OwnerFilter {
  schedule_id?: number;
  /** Whether the caller may read workflows. */
  withWorkflows: boolean;
}

/** Put this in the batch that makes the change, so that the event is recorded only if the change commits. */
export function recordScheduleEvent(
  now: number,
  id: number,
  action: EventAction,
  origin: Origin,
  fields: string[] = [],
): Sql {
  return sql`select ${FUNCTIONS}.record_events(${at(now)}, ${[id]}, ${action}, ${JSON.stringify(origin)}, ${fields})`;
}

/** Records an event for each of the executions in the array `ids`, in the log of its schedule. */
export function recordExecutionEvents(now: number, ids: Sql, action: EventAction, origin: Origin): Sql {
  const { key_id = null, key_name = null, door = null } = origin;
  return sql`insert into tickless.events (at, action, execution_id, schedule_id, workflow_id,
      tenant_id, workspace_id, user_id, key_id, key_name, door, fields)
    select ${at(now)}, ${action}, e.id, s.id, s.workflow_id,
      s.tenant_id, s.workspace_id, s.user_id, ${key_id}, ${key_name}, ${door}, '{}'
    from unnest(${ids}) given(id) join tickless.executions e on e.id = given.id collate "C"
    join tickless.schedules s on s.id = e.schedule_id`;
}

/** Records the event for those of the workflows that exist at this point in the batch. */
export function recordWorkflowEvent(
  now: number,
  ids: string | string[],
  action: EventAction,
  origin: Origin,
  fields: string[] = [],
): Sql {
  return insertWorkflowEvents(
    now,
    sql`select id from tickless.workflows where id = any(${[ids].flat()})`,
    action,
    origin,
    fields,
  );
}

/** Put this after an attempt to delete the workflows. It records an event for each one that is really gone. */
export function recordWorkflowRemovals(now: number, ids: string[], origin: Origin): Sql {
  const gone = sql`select id from unnest(${ids}::text[]) tried(id)
    where not exists (select from tickless.workflows where id = tried.id)`;
  return insertWorkflowEvents(now, gone, "delete", origin, []);
}

function insertWorkflowEvents(now: number, ids: Sql, action: EventAction, origin: Origin, fields: string[]): Sql {
  const { key_id = null, key_name = null, door = null, reason = null } = origin;
  return sql`insert into tickless.events (at, action, workflow_id, key_id, key_name, door, reason, fields)
    select ${at(now)}, ${action}, id, ${key_id}, ${key_name}, ${door}, ${reason}, ${fields}::text[]
      from (${ids}) workflow`;
}

/** Lists events, newest first. */
export async function listEvents(
  database: Database,
  scope: Scope,
  { schedule_id, withWorkflows, ...owner }: EventSearch,
  { limit, offset, after }: Page,
): Promise<Listed<EventRow>> {
  const matches = sql`from tickless.events e where ${allOf(
    visible("e", scope, owner),
    schedule_id !== undefined && sql`schedule_id = ${schedule_id}`,
    withWorkflows && schedule_id === undefined && !!owner.workflow_id && raw("schedule_id is null"),
    !withWorkflows && raw("schedule_id is not null"),
  )}`;
  const [found, [counted]] = await database.batch<[EventRow[], { total: number }[]]>([
    sql`select e.id::float8, tickless.ms(at) as at, action, schedule_id::float8, execution_id, workflow_id,
        key_id, key_name, door, to_json(fields) as fields, reason
      ${matches} and ${allOf(after && sql`e.id < ${after.id}::bigint`)}
      order by e.id desc limit ${limit + 1} offset ${offset}`,
    sql`select count(*)::float8 as total from (select ${matches} limit ${LIMITS.countedExecutions}) counted`,
  ]);
  const last = found.length > limit ? found[limit - 1] : undefined;
  return { rows: found.slice(0, limit), total: counted?.total ?? 0, last: last ? { time: 0, id: last.id } : null };
}

/** Deletes up to `count` events from before the cutoff. The statement returns how many it deleted, as `count`. */
export function pruneEvents(cutoff: number, count: number): Sql {
  return sql`with deleted as (
      delete from tickless.events where id = any(array(
        select id from tickless.events where at < ${at(cutoff)} order by at limit ${count} for update skip locked))
      returning id)
    select count(*)::float8 as count from deleted`;
}
