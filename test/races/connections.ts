import pg from "pg";
import { LEASE_MARGIN_MS } from "../../src/engine/drain/tuning.js";
import { claimDueExecutions } from "../../src/store/executions/claim.js";
import { settleAndAdvance } from "../../src/store/executions/settle.js";
import { writeSchedules } from "../../src/store/schedules/write.js";

let connections = 0;

/** A connection of its own to a world's database, on which the store's real calls can be left uncommitted. */
export async function connectTo(world) {
  const url = new URL(String(process.env.TEST_POSTGRES_URL));
  url.pathname = (await world.sql("select current_database() as name"))[0].name;
  const client = new pg.Client(url.href);
  await client.connect();
  const name = `connection-${++connections}`;

  async function query(statement) {
    const { text, params } = statement.render();
    return (await client.query(text, params)).rows;
  }
  const database = {
    query,
    one: async (statement) => (await query(statement))[0],
    async batch(statements) {
      const results = [];
      for (const statement of statements) results.push(await query(statement));
      return results;
    },
  };

  return {
    database,
    query: (text: string) => client.query(text),
    begin: () => client.query("begin"),
    commit: () => client.query("commit"),
    close: () => client.end(),
    claim: (now: number, limit: number, changes = {}) =>
      claimDueExecutions(database, {
        now,
        token: name,
        drain_id: name,
        tickless_url: "https://tickless.example.com",
        lease_margin_secs: LEASE_MARGIN_MS / 1000,
        max_rows: limit,
        max_bytes: 1 << 20,
        turn: 0,
        is_early: false,
        travel_ms: 0,
        passed_over: [],
        max_drains: 100,
        max_in_flight: 1000,
        count_up_to: 100,
        overdue_before: 0,
        ...changes,
      }),
    settle: (now: number, outcomes, advances) => settleAndAdvance(database, now, outcomes, advances),
    change: (now: number, change) => writeSchedules(database, now, { changes: [change] }),
    /** An outcome for an execution that this connection claimed. */
    outcome: ({ id, schedule_id, workflow_id, attempt }, at: number, fate: object) => ({
      ...{ id, schedule_id, workflow_id, attempt, at, claim_token: name },
      ...fate,
    }),
    async untilSomeoneWaits() {
      const waiting = `select pg_stat_clear_snapshot(), exists (select from pg_stat_activity
        where datname = current_database() and wait_event_type = 'Lock') as someone`;
      for (const deadline = performance.now() + 20_000; performance.now() < deadline; ) {
        if ((await client.query(waiting)).rows[0].someone) return;
      }
      throw new Error("No connection waited for a lock.");
    },
  };
}
