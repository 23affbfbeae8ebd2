import type { SqlBackend, SqlStatement } from "../../stack/stand-ins/sql-backends.js";
import { openWorld } from "../support/open-world.js";
import { startInOrder } from "../support/real-work.js";
import { START } from "./calendars.js";
import type { RowState } from "./evidence.js";
import { openWritesOn, refuseToWait } from "./open-writes.js";
import { isOfLoad } from "./write-load.js";

export type SimulatedDatabase = Awaited<ReturnType<typeof prepareDatabase>>;

const since = (instant: string) => `round(extract(epoch from ${instant}) * 1000) - ${START}`;

/** Claims, leases and parking show neither to a consumer nor in the history, so triggers note each state of a row. */
const WATCH_EXECUTIONS = [
  "create schema simulator",
  "create unlogged table simulator.changes (number serial, states json)",
  `create function simulator.note() returns trigger language plpgsql as $$
  begin
    insert into simulator.changes (states)
    select json_agg(json_build_object(
      'id', id, 'key', (select key from tickless.schedules where id = schedule_id), 'workflow', workflow_id,
      'trigger', trigger, 'occurrence', ${since("scheduled_for")}, 'attempt', attempt, 'dueAt', ${since("due_at")},
      'status', case when tg_op = 'DELETE' then 'deleted' else status end, 'isLeased', claim_token is not null,
      'isHeld', parked is not distinct from 'paused', 'isAtGate', parked in ('rate', 'scope', 'capacity') is true))
    from changed having count(*) > 0;
    return null;
  end $$`,
  ...["insert", "update", "delete"].map(
    (event) => `create trigger note_${event} after ${event} on tickless.executions
      referencing ${event === "delete" ? "old" : "new"} table as changed execute function simulator.note()`,
  ),
];
const TAKE_CHANGES =
  "with taken as (delete from simulator.changes returning *) select states from taken order by number";

/**
 * Migrates an empty database once, for any number of runs, and takes all chance out of it. Without a server's address
 * there is only one connection, so the steady load of writes holds no locks that others could meet.
 */
export async function prepareDatabase(empty: SqlBackend, url?: string) {
  const run = async (query: string) => (await empty.query({ query, params: [] })).rows;
  await (await openWorld({ database: empty, ticks: false })).close();
  await run(`create or replace function tickless.new_execution_id() returns text language sql volatile
    return 'exe_' || lpad(nextval('tickless.execution_numbers')::text, 5, '0')`);
  for (const statement of WATCH_EXECUTIONS) await run(statement);
  const [[tables]] = await run(`select string_agg(schemaname || '.' || tablename, ', ') from pg_tables
    where schemaname in ('tickless', 'simulator') and tablename !~ 'migration|function'`);

  let changes: RowState[] = [];
  async function watched<T>(start: () => Promise<T>) {
    const [result, rows] = await startInOrder(async () => [await start(), await run(TAKE_CHANGES)] as const);
    changes = rows.flatMap(([states]) => JSON.parse(states as string));
    return result;
  }
  if (url) await refuseToWait(empty);
  const openWrites = url ? openWritesOn(url) : null;
  let commit: (() => Promise<void>) | undefined;
  const staysOpen = ({ query, params }: SqlStatement) =>
    openWrites !== null && query.includes("write_schedules") && params.some(isOfLoad);
  async function leaveOpen(statements: SqlStatement[]) {
    const write = await watched(() => openWrites.begin(statements));
    commit = () => watched(write.commit);
    return write.results;
  }
  const backend: SqlBackend = {
    ...empty,
    query: (statement) =>
      staysOpen(statement) ? leaveOpen([statement]).then(([result]) => result) : watched(() => empty.query(statement)),
    transaction: (statements, mode) =>
      statements.some(staysOpen) ? leaveOpen(statements) : watched(() => empty.transaction(statements, mode)),
  };

  return {
    backend,
    /** Runs a statement of the app that shares the database, and gives its rows. No fault strikes it. */
    asApp: async (query: string, params: string[] = []) =>
      (await startInOrder(() => empty.query({ query, params }))).rows,
    /** What the call that was answered last did to executions. Calls are answered one at a time. */
    takeChanges: () => changes.splice(0),
    /** If the call that was answered last has left its write open, this gives the function that commits it. */
    takeCommit() {
      const taken = commit;
      commit = undefined;
      return taken;
    },
    /** Truncated, because rows that are due together are claimed in the order in which they lie on disk. */
    async reset() {
      await openWrites?.rollBack();
      await run(`truncate ${tables} restart identity`);
      await run("select setval('tickless.execution_numbers', 1, false)");
    },
  };
}
