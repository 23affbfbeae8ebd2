import type { Database } from "../database.js";
import { checkIdentity } from "../database-identity.js";
import { HAS_UNREAD_ENTRIES, IS_INBOX_ON } from "../inbox.js";
import { nextFailureAlert } from "../monitoring/failing.js";
import { at, raw, type Sql, sql } from "../sql.js";

export interface Sweep {
  is_due: boolean;
  /**
   * The first future slots, each listed once. Ends of leases are left out, since arming them would double the wakes.
   */
  slots: number[];
  /** When a tick must sweep again although no slot has passed: a lease ends then, or an alert falls due. */
  look_at: number | null;
  /** Whether apps may write to the inbox, which they can do without telling anyone. */
  is_inbox_on: boolean;
}

/** Reads the slots up to `until`. */
export function sweepSlots(database: Database, ...range: Parameters<typeof selectSlots>): Promise<Sweep> {
  return database.one<Sweep>(selectSlots(...range));
}

/** The tick's sweep, which in the same statement checks which database this is. Returns null for a copy. */
export async function sweepUnlessCopy(
  database: Database,
  url: string,
  ...range: Parameters<typeof selectSlots>
): Promise<Sweep | null> {
  const { is_copy, ...sweep } = await database.one<Sweep & { is_copy: boolean }>(
    sql`select * from (${checkIdentity(url)}) checked, (${selectSlots(...range)}) swept`,
  );
  return is_copy ? null : sweep;
}

/** Each step jumps to the next slot by index, however many executions share a slot. */
function selectSlots(now: number, until: number, maxSlots: number, hasAlerts: boolean): Sql {
  return sql`
    with recursive upcoming(slot, ordinal) as (
      select date_part('epoch', ${at(now)}), 0
      union all
      select ceil(date_part('epoch', least(
        (select due_at from tickless.executions
          where due_at > to_timestamp(slot) and due_at <= ${at(until)} and finished_at is null and claim_token is null
          order by due_at limit 1),
        (select min(due_at) from tickless.gates where due_at > to_timestamp(slot) and due_at <= ${at(until)}),
        (select min(paused_until) from tickless.schedules
          where state = 'paused' and paused_until > to_timestamp(slot) and paused_until <= ${at(until)})
      ))), ordinal + 1
      from upcoming where slot is not null and ordinal < ${maxSlots})
    select
      least(
        (select min(due_at) from tickless.executions where finished_at is null),
        (select min(due_at) from tickless.gates),
        (select min(paused_until) from tickless.schedules where state = 'paused')
      ) <= ${at(now)} is true or ${HAS_UNREAD_ENTRIES} as is_due,
      ${IS_INBOX_ON} as is_inbox_on,
      array(select slot from upcoming where ordinal > 0 and slot is not null order by ordinal) as slots,
      least(
        (select min(tickless.ms(due_at)) from tickless.executions where claim_token is not null),
        ${hasAlerts ? nextFailureAlert(now) : raw("null")}
      ) as look_at`;
}
