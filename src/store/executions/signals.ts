// The calls of schema/functions/send_signal.sql.
import { SEQUENCE_LIMITS } from "../../contract/steps.js";
import type { Database } from "../database.js";
import { FUNCTIONS } from "../function-set.js";
import { at, sql } from "../sql.js";
import type { Written } from "./settle.js";

export interface SignalTarget {
  /** Whether the schedule has a run that could still take a signal. */
  is_open: boolean;
  untaken: number;
}

export function findSignalTarget(database: Database, scheduleId: number, chosen: string | null): Promise<SignalTarget> {
  return database.one(sql`select is_open, untaken from ${FUNCTIONS}.signal_target(${scheduleId}, ${chosen})`);
}

/** `data` is JSON text. */
export function storeSignal(
  database: Database,
  now: number,
  scheduleId: number,
  signal: { chosen: string | null; name: string; data: string },
): Promise<Written> {
  return database.one(sql`select to_json(${FUNCTIONS}.send_signal(
    ${at(now)}, ${scheduleId}, ${signal.chosen}, ${signal.name}, ${signal.data}, ${SEQUENCE_LIMITS.untakenSignals})) as due`);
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
