// The calls of schema/functions/send_signal.sql.
import { SEQUENCE_LIMITS } from "../../contract/steps.js";
import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { at, type Sql, sql } from "../sql.js";
import type { Written } from "./settle.js";

export interface SignalTarget {
  /** Whether the schedule has a run that could still take a signal. */
  is_open: boolean;
  untaken: number;
}

export interface Signal {
  schedule_id: number;
  /** The execution that the caller has named, if any. */
  chosen: string | null;
  name: string;
  /** JSON text. */
  data: string;
}

function listOf(signals: Partial<Signal>[]): Sql {
  return sql`rows from (json_to_recordset(${JSON.stringify(signals)})
    as (schedule_id bigint, chosen text, name text, data text)) with ordinality sent`;
}

/** Returns one target for each signal, in their order. */
export function findSignalTargets(database: Database, signals: Signal[]): Promise<SignalTarget[]> {
  const listed = listOf(signals.map(({ schedule_id, chosen }) => ({ schedule_id, chosen })));
  return database.query(sql`select is_open, untaken
    from ${listed}, ${FUNCTIONS}.signal_target(schedule_id, chosen) order by ordinality`);
}

/** Stores all of the signals or none. Their schedules are locked first, so that the locks are taken in order. */
export async function storeSignals(database: Database, now: number, signals: Signal[]): Promise<Written> {
  const [, rows] = await database.batch<[unknown[], Written[]]>([
    sql`select ${FUNCTIONS}.lock_schedules(${signals.map(({ schedule_id }) => schedule_id)}::bigint[], '{}')`,
    sql`select to_json(${FUNCTIONS}.send_signal(
      ${at(now)}, schedule_id, chosen, name, data, ${SEQUENCE_LIMITS.untakenSignals})) as due from ${listOf(signals)}`,
  ]);
  return { due: rows.flatMap(({ due }) => due) };
}

export function endStepNow(
  database: Database,
  now: number,
  executionId: string,
  step: { name: string; count: number },
): Promise<Written> {
  return database.one(
    sql`select to_json(${FUNCTIONS}.end_step(${at(now)}, ${executionId}, ${step.name}, ${step.count})) as due`,
  );
}
