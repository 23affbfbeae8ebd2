// Copies rows that the API and the engine wrote, so that the seed follows the schema without knowing all of it.
import { setTimeout as sleep } from "node:timers/promises";
import { iso } from "../src/core/time.js";
import type { Api } from "./contenders/api.js";

type Tickless = Pick<Api, "sql" | "create">;

/** SQL for a column of copy number `n`, given the original `t`. */
type Changes = Record<string, string>;

async function copyRows(
  { sql }: Tickless,
  table: string,
  where: string,
  count: number,
  changes: Changes,
): Promise<void> {
  const { rows } = await sql.query<{ name: string }>(
    `select column_name as name from information_schema.columns
    where table_schema = 'tickless' and table_name = $1 and is_generated = 'NEVER'`,
    [table],
  );
  const values = rows.map(({ name }) => changes[name] ?? `t.${name}`);
  await sql.query(`insert into tickless.${table} (${rows.map(({ name }) => name)})
    select ${values} from (select * from tickless.${table} where ${where} order by id) t, generate_series(1, ${count}) n`);
}

/** Copies a schedule with its pending execution, and its finished one if it has one. */
async function copySchedule(tickless: Tickless, id: number, count: number, changes: Changes = {}): Promise<void> {
  const reserve = async (sequence: string, size: number): Promise<string> => {
    const name = `'tickless.${sequence}'`;
    const { rows } = await tickless.sql.query(`select setval(${name}, nextval(${name}) + ${size}) - ${size} as base`);
    return rows[0].base;
  };
  const scheduleId = `${await reserve("schedules_id_seq", count)} + n`;
  const firstNumber = await reserve("execution_numbers", 2 * count);
  const executionId = (isPending: string): string =>
    `'exe_' || lpad(to_hex(${firstNumber} + n + ${count} * (${isPending})::int), 12, '0') || left(md5(n::text), 16)`;
  await copyRows(tickless, "schedules", `id = ${id}`, count, {
    ...changes,
    id: scheduleId,
    next_execution_id: `case when t.next_execution_id is not null then ${executionId("true")} end`,
  });
  await copyRows(tickless, "executions", `schedule_id = ${id}`, count, {
    ...changes,
    id: executionId("t.status = 'pending'"),
    schedule_id: scheduleId,
  });
}

/** One-offs that are all due at once. The first goes through the API, which arms their slot. */
export function copiedOneOffs(fields: object = {}): (tickless: Tickless, dues: number[]) => Promise<void> {
  return async (tickless, [due = 0, ...others]) => {
    const [id = 0] = await tickless.create([{ run_at: iso(due), ...fields }]);
    await copySchedule(tickless, id, others.length);
  };
}

/** Daily schedules of 1,000 tenants, each with one past execution, and its next between 2 and 24 hours ahead. */
export async function storeDailySchedules(tickless: Tickless, count: number): Promise<void> {
  const { sql } = tickless;
  const original = { every: "1d", start_at: iso(Date.now() + 3000), key: "report", label: "Report", tenant_id: "t" };
  const [id = 0] = await tickless.create([{ ...original, params: { report: "daily", format: "pdf" } }]);
  const fired = `select from tickless.executions where status = 'success' and schedule_id = ${id}`;
  while (!(await sql.query(fired)).rowCount) await sleep(200);

  const shift = `n % ${22 * 3600}`;
  const instants = ["next_run_at", "scheduled_for", "ready_at", "due_at", "started_at", "finished_at", "created_at"];
  const changes = {
    ...Object.fromEntries(instants.map((column) => [column, `t.${column} - make_interval(secs => ${shift})`])),
    calendar: `jsonb_set(t.calendar, '{firstAt}', to_jsonb((t.calendar -> 'firstAt')::bigint - ${shift} * 1000))`,
    key: "'report-' || n",
    label: "'Report ' || n",
    tenant_id: "'tenant-' || n % 1000",
  };
  await inBulk(sql, () => copySchedule(tickless, id, count - 1, changes));
}

/** Copies a sequence that sleeps, with its steps. The copies belong to 1,000 tenants, and wake over a day. */
export function copySleepingSequence(tickless: Tickless, id: number, count: number): Promise<void> {
  return inBulk(tickless.sql, async () => {
    const due_at = "t.due_at + make_interval(secs => n % 86400)";
    await copySchedule(tickless, id, count, { due_at, key: "'drip-' || n", tenant_id: "'tenant-' || n % 1000" });
    await tickless.sql.query(`insert into tickless.steps
      select copy.* from tickless.steps t join tickless.executions original on original.id = t.execution_id,
        tickless.executions e, jsonb_populate_record(t, jsonb_build_object('execution_id', e.id)) copy
      where original.schedule_id = ${id} and e.schedule_id > ${id}`);
  });
}

async function inBulk(sql: Tickless["sql"], insert: () => Promise<void>): Promise<void> {
  // Building an index at the end is many times faster than keeping it up row by row.
  const { rows: indexes } = await sql.query(`select indexname, indexdef from pg_indexes
    where schemaname = 'tickless' and tablename in ('schedules', 'executions') and indexname not like '%pkey'`);
  await sql.query("begin; set local session_replication_role = replica; set local maintenance_work_mem = '512MB'");
  for (const { indexname } of indexes) await sql.query(`drop index tickless.${indexname}`);
  await insert();
  for (const { indexdef } of indexes) await sql.query(indexdef);
  await sql.query("commit");
  // These would otherwise be slow in the next loading, or come in the middle of a round.
  await sql.query("vacuum analyze");
  await sql.query("checkpoint");
}
