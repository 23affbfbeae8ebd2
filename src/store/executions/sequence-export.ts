// Reads sequences and their signals for an export, and writes a sequence back.
import type { RestoreSequence } from "../../contract/sequence-export.js";
import type { Trigger } from "../../contract/vocabulary.js";
import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import type { ScheduleRow } from "../schedules/read.js";
import { at, sql } from "../sql.js";
import { STEPS_OF_EXECUTION, type StepRow } from "./steps.js";

/** JSON text is escaped once more in the answer, which Vercel limits to 4.5 MB. */
const PAGE_BYTES = 512 * 1024;

export interface SequenceRow {
  id: string;
  schedule_id: number;
  trigger: Trigger;
  scheduled_for: number;
  attempt: number;
  /** It is null unless the sequence is at rest until a certain time. */
  due_at: number | null;
  content: string;
  steps: StepRow[];
}

/** A snooze that stands for a one-off's run is read as that run, which is how an export shows its schedule. */
export function findSequencesAfter(
  database: Database,
  after: { schedule_id: number; id: string },
  count: number,
): Promise<SequenceRow[]> {
  return database.query(sql`
    select e.id, e.schedule_id::float8, e.attempt, tickless.ms(e.scheduled_for) as scheduled_for,
      case when e.id = ${FUNCTIONS}.run_of_one_off(s) then 'schedule' else e.trigger end as trigger,
      case when e.status = 'pending' and e.claim_token is null then tickless.ms(coalesce(e.due_at, e.held_due_at))
      end as due_at, coalesce(e.content, s.content) as content, ${STEPS_OF_EXECUTION} as steps
    from (
      select id, sum(bytes) over (order by schedule_id, id) - bytes as bytes_before from (
        select id, schedule_id, step_bytes + coalesce(octet_length(content), 0) as bytes from tickless.executions e
        where finished_at is null and schedule_id >= ${after.schedule_id} and (schedule_id, id) > (${after.schedule_id}, ${after.id})
          and step_bytes is not null and is_outdated is not true
          and (select finished_at is null from tickless.schedules where id = e.schedule_id)
        order by schedule_id, id limit ${count}) measured) page
    join tickless.executions e on e.id = page.id join tickless.schedules s on s.id = e.schedule_id
    where bytes_before < ${PAGE_BYTES} order by e.schedule_id, e.id`);
}

export interface SignalRow {
  id: number;
  schedule_id: number;
  name: string;
  /** JSON text. */
  data: string;
}

export function findSignalsAfter(database: Database, after: number, count: number): Promise<SignalRow[]> {
  return database.query(sql`
    select id::float8, schedule_id::float8, name, data from (
      select *, sum(octet_length(data)) over (order by id) - octet_length(data) as bytes_before from (
        select * from tickless.signals g
        where id > ${after} and (select finished_at is null from tickless.schedules where id = g.schedule_id)
          and (select finished_at from tickless.executions where id = g.execution_id) is null
        order by id limit ${count}) measured) page
    where bytes_before < ${PAGE_BYTES} order by page.id`);
}

export function restoreSequence(
  database: Database,
  now: number,
  { id, revision }: Pick<ScheduleRow, "id" | "revision">,
  sequence: RestoreSequence,
): Promise<{ id: string }> {
  return database.one(
    sql`select ${FUNCTIONS}.restore_sequence(${at(now)}, ${id}, ${revision}, ${JSON.stringify(sequence)}) as id`,
  );
}
