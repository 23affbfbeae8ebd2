/** An export is paged by id. With offsets, a row created or deleted meanwhile would hide or repeat another. */
import type { Database } from "./database.js";
import { firstThatFit } from "./pages.js";
import { fillingPage, readSchedules, type ScheduleRow } from "./schedules/read.js";
import { sql } from "./sql.js";
import { selectWorkflows, type WorkflowRow } from "./workflows/workflows.js";

/** This keeps a page well inside the 4.5 MB that a Vercel function may return. */
const PAGE_BYTES = 2 * 1024 * 1024;

/** Reads a page of live schedules, oldest first. */
export async function findLiveSchedulesAfter(
  database: Database,
  now: number,
  after: number,
  count: number,
): Promise<ScheduleRow[]> {
  const ids = sql`select id from tickless.schedules
    where id > ${after} and finished_at is null and not is_alert order by id limit ${count}`;
  const rows = await readSchedules(database, now, fillingPage(ids, "asc", PAGE_BYTES));
  return firstThatFit(rows.reverse(), ({ content }) => content);
}

export function findWorkflowsAfter(database: Database, after: string, count: number): Promise<WorkflowRow[]> {
  const onPage = sql`id in (
    select id from (
      select id, sum(bytes) over (order by id) - bytes as bytes_before
      from (select id, octet_length(sealed) + octet_length(url) + coalesce(octet_length(description), 0) as bytes
        from tickless.workflows where id > ${after} order by id limit ${count}) page
    ) sized where bytes_before < ${PAGE_BYTES})`;
  return database.query(sql`${selectWorkflows(onPage)} order by id`);
}
