import { type Database, queryWithoutJit } from "../database.js";
import type { Page } from "../pages.js";
import { type Scope, visible } from "../scope.js";
import { allOf, sql } from "../sql.js";
import { selectWorkflows, type WorkflowRow } from "./workflows.js";

export interface WorkflowUsage {
  id: string;
  schedules: number;
  /** The id of the workflow's only schedule, if `schedules` is 1. */
  schedule_id: number | null;
  /** How many executions a retry of all its failures would run again. */
  retryable: number;
}

export interface WorkflowSearch extends Page {
  q: string | undefined;
  /** A workflow whose address the caller may not learn, not even by searching. */
  concealedId: string | undefined;
  /** The ids of the workflows in trouble, the worst first. */
  troubled: string[];
}

export type RankedWorkflow = WorkflowRow & { total: number };

/** Lists workflows, with those in trouble first and then the newest. */
export function rankWorkflows(database: Database, search: WorkflowSearch): Promise<RankedWorkflow[]> {
  const text = sql`concat_ws(chr(10), w.id collate "default", w.description,
    case when w.id <> ${search.concealedId ?? ""} then w.url end)`;
  const matches = allOf(!!search.q && sql`strpos(lower(${text}), lower(${search.q})) > 0`);
  return queryWithoutJit(
    database,
    sql`select listed.*, count(*) over ()::float8 as total from (${selectWorkflows(matches)}) listed
    left join unnest(${search.troubled}::text[]) with ordinality trouble(id, ordinal) on trouble.id = listed.id
    order by trouble.ordinal, listed.created_at desc, listed.id desc limit ${search.limit} offset ${search.offset}`,
  );
}

/** Finds the workflows whose id is this text, or whose address holds it. The closest matches come first. */
export async function findWorkflowsNamed(
  database: Database,
  text: string,
  concealedId: string | undefined,
  count: number,
): Promise<{ id: string; match: "id" | "address" | "part" }[]> {
  return database.query(sql`
    select id, case when id = ${text} then 'id' when url = ${text} then 'address' else 'part' end as match
    from tickless.workflows
    where id = ${text} or id <> ${concealedId ?? ""} and strpos(lower(url), lower(${text})) > 0
    order by id = ${text} desc, url = ${text} desc limit ${count}`);
}

export function findWorkflowStates(
  database: Database,
  ids: string[],
): Promise<Pick<WorkflowRow, "id" | "url" | "paused">[]> {
  return database.query(sql`select id, url, paused from tickless.workflows where id = any(${ids})`);
}

/**
 * Counts each workflow's schedules and failures, up to `cap`. Each subquery is ordered as its index is, because with a
 * bare limit the planner would expect early matches and scan the table.
 */
export function findWorkflowUsage(database: Database, ids: string[], cap: number): Promise<WorkflowUsage[]> {
  return queryWithoutJit(
    database,
    sql`
    select wanted.id, used.schedules, used.schedule_id,
      (select count(*)::float8 from (select from tickless.executions e
        where e.workflow_id = wanted.id collate "C" and e.status = 'failed'
          and (select state <> 'cancelled' from tickless.schedules where id = e.schedule_id)
        order by e.scheduled_for desc limit ${cap}) capped) as retryable
    from unnest(${ids}::text[]) wanted(id), lateral (
      select count(*)::float8 as schedules, min(id)::float8 as schedule_id from (select s.id from tickless.schedules s
        where s.workflow_id = wanted.id collate "C" and not s.is_alert
        order by s.state, s.id limit ${cap}) capped) used`,
  );
}

export async function findWorkflowIds(database: Database, count: number): Promise<string[]> {
  const rows = await database.query<{ id: string }>(sql`select id from tickless.workflows order by id limit ${count}`);
  return rows.map(({ id }) => id);
}

/** Finds the workflows that the scope's first `sample` schedules use. */
export async function findWorkflowIdsInUse(database: Database, scope: Scope, sample: number): Promise<string[]> {
  const rows = await database.query<{ id: string }>(sql`
    select distinct workflow_id as id from (
      select s.workflow_id from tickless.schedules s where ${visible("s", scope)} and not s.is_alert limit ${sample}
    ) sampled order by id`);
  return rows.map(({ id }) => id);
}
