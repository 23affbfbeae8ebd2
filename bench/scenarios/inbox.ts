// How fast Tickless reads what an app has committed in its own transaction, and what that costs other timers.
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { format } from "../../scripts/rig/numbers.js";
import { familyCpuSeconds } from "../../scripts/rig/processes.js";
import { withApis } from "../contenders/index.js";
import { type Bench, type Database, DEFAULT_IN_FLIGHT, ON_LOOPBACK, TIMER } from "../context.js";
import { inSlots, latenessMs, measure, type Round } from "../measure.js";
import { showLateness } from "../tables.js";

const CONDITIONS = { ...ON_LOOPBACK, inFlight: DEFAULT_IN_FLIGHT };
const SLOTS = 8;
const GIVE_UP_AFTER_MS = 60_000;

/** Each kind works on the timers that the one before it has left. */
const KINDS = {
  "new timers": `tickless.schedule(json_build_object('workflow_id', 'job', 'run_at', '13d', 'key', 'trial:' || n,
    'user_id', n, 'params', json_build_object('user', n))::text)`,
  signals: "tickless.signal(json_build_object('workflow_id', 'job', 'key', 'trial:' || n, 'name', 'paid')::text)",
  cancels: "tickless.cancel(json_build_object('workflow_id', 'job', 'key', 'trial:' || n)::text)",
};

interface Reading {
  /** From the commit until the inbox is empty. */
  seconds: number;
  postgresCpuSeconds: number;
}

export async function inboxScenario(bench: Bench): Promise<void> {
  const { report } = bench;
  const count = bench.size(10_000);
  const title = `${format(count)} entries of the inbox, beside ten timers a second`;
  const rounds = new Map<string, Round[]>();
  const rows: string[][] = [];
  await withApis(bench, ["tickless", TIMER], CONDITIONS, async (contenders) => {
    for (const contender of contenders) {
      const sql = contender.sql as Database["client"];
      await sql.query("insert into tickless.inbox_state (is_on) values (true)");
      // The vacuum before each round would otherwise wait five seconds for the app's open transaction.
      await sql.query("alter table tickless.inbox set (vacuum_truncate = false)");
      for (const [kind, call] of Object.entries(KINDS)) {
        const name = `${contender.name}, ${kind}`;
        const app = await openTransaction(sql, `select ${call} from generate_series(1, ${count}) n`);
        let reading: Promise<Reading> | undefined;
        async function load(_: unknown, dues: number[]): Promise<void> {
          if (reading) report.faults.push(`${name}: the round began again, so its timers did not meet the reading`);
          await contender.load(dues);
          // The other timers' wakes notice the commit, as a nudge's would.
          reading ??= sleep((dues[0] ?? 0) + 800 - Date.now()).then(() => commitAndWatch(bench, app));
        }
        const round = await measure(bench, contender, { offsets: inSlots(SLOTS, 10), load, loadMs: 4000 });
        const { seconds, postgresCpuSeconds } = await (reading as Promise<Reading>);
        await expectLive(sql, kind === "cancels" ? 0 : count);
        rounds.set(name, [round]);
        rows.push([name, format(seconds, 1), format(postgresCpuSeconds, 1)]);
        const target = { name: `${title}: ${name}`, is: "under" } as const;
        report.target({ ...target, measured: seconds, unit: "s", bound: 5 });
        report.target({
          ...target,
          name: `${target.name}: p99`,
          measured: latenessMs([round], 0.99),
          unit: "ms",
          bound: 1000,
        });
      }
    }
  });
  report.table(title, ["", "From the commit to the last entry, s", "PostgreSQL's CPU, s"], rows);
  showLateness(bench, title, rounds);
}

async function openTransaction({ host, port, user, database }: Database["client"], calls: string): Promise<pg.Client> {
  const app = new pg.Client({ host, port, user, database });
  await app.connect();
  await app.query("begin");
  await app.query(calls);
  // The commit's own trigger runs now, so that the commit comes when it is meant to.
  await app.query("set constraints all immediate");
  return app;
}

async function commitAndWatch({ postgres }: Bench, app: pg.Client): Promise<Reading> {
  await app.query("commit");
  const [began, cpuBefore] = [Date.now(), familyCpuSeconds(postgres.pid())];
  while ((await app.query("select from tickless.inbox order by id desc limit 1")).rowCount) {
    if (Date.now() > began + GIVE_UP_AFTER_MS) break;
    await sleep(50);
  }
  const reading = {
    seconds: (Date.now() - began) / 1000,
    postgresCpuSeconds: familyCpuSeconds(postgres.pid()) - cpuBefore,
  };
  await app.end();
  return reading;
}

async function expectLive(sql: Database["client"], wanted: number): Promise<void> {
  const { rowCount } = await sql.query("select from tickless.schedules where key is not null and state = 'active'");
  if (rowCount !== wanted) throw new Error(`The entries left ${rowCount} live timers, and not ${wanted}.`);
}
