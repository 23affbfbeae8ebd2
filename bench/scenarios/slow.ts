// Endpoints that are slow or hang, under the default settings.
import { format, median } from "../../scripts/rig/numbers.js";
import { iso } from "../../src/core/time.js";
import { startTickless, type Tickless } from "../contenders/tickless.js";
import type { Bench } from "../context.js";
import { atOnce, type Load, latenessMs, measure } from "../measure.js";
import { profiled } from "../observe.js";
import { spread } from "../report.js";
import { bursts, medianOf, repeat, showBursts, steadySeconds, tenEachSecond, withWarm } from "../rounds.js";

const SLOW_SECS = 0.2;
const QSTASH_PARALLELISM = 100;
const LANES = 5;

function oneOffsTo(tickless: Tickless, workflow_id: string): Load {
  return async (dues) => void (await tickless.create(dues.map((due) => ({ workflow_id, run_at: iso(due) }))));
}

export async function fanOutScenario(bench: Bench): Promise<void> {
  const count = bench.size(10_000);
  const rounds = await withWarm(bench, startTickless(bench, { env: {}, databaseDelayMs: 10 }), (tickless) =>
    profiled(bench, tickless, "fan-out", () => bursts(bench, tickless, count, oneOffsTo(tickless, "slow"))),
  );
  const name = `${format(count)} to a 200 ms receiver`;
  showBursts(bench, `${name}, with 10 ms on each database call`, [["tickless", rounds]]);
  const measured = medianOf(rounds, ({ seconds }) => seconds) + SLOW_SECS;
  bench.report.target({ name: `${name}: last answer`, measured, unit: "s", is: "at most", bound: 10 });
}

interface HangRound {
  p99: number;
  wakes: number;
  lanes: number;
}

/** Each round has a deployment of its own, since the hanging requests outlast it. */
async function hangRound(bench: Bench, count: number): Promise<HangRound> {
  const tickless = await startTickless(bench, { env: {} });
  try {
    const { arrivals } = await measure(
      bench,
      { ...tickless, settle: undefined, spareMs: 1000 + count },
      tenEachSecond(steadySeconds(bench)),
      async (dues) => {
        // Created first, so that they are ahead of the others in the second that they share.
        await oneOffsTo(tickless, "hang")(atOnce(count).fill(dues[0] ?? 0));
        await tickless.load(dues);
      },
    );
    // A row that was claimed only just now may still be waiting for a lane, and be handed back.
    const { rows } = await tickless.sql.query(`select count(*)::int from tickless.executions
      where workflow_id = 'hang' and status = 'running' and started_at < now() - interval '1.5 s'
      group by claimed_by order by 1 desc limit 1`);
    if (!rows[0]) throw new Error("No request was hanging, so the round shows nothing.");
    return { p99: latenessMs(arrivals, 0.99), wakes: tickless.counts.peakWakesInFlight, lanes: rows[0].count };
  } finally {
    await tickless.close();
  }
}

export async function hangScenario(bench: Bench): Promise<void> {
  const { report } = bench;
  const count = bench.size(1000);
  const name = `${format(count)} hanging`;
  const rounds = await repeat(bench, name, () => hangRound(bench, count));
  const all = (figure: keyof HangRound): number[] => rounds.map((round) => round[figure]);
  report.table(
    `${name}, beside ten due a second`,
    ["Others' lateness p99, ms", "Peak of QStash deliveries", "Most lanes that it held in one invocation"],
    [[spread(all("p99")), spread(all("wakes")), spread(all("lanes"))]],
  );
  const under = (what: string, measured: number, bound: number, unit = ""): void =>
    report.target({ name: `${name}: ${what}`, measured, unit, is: "under", bound });
  under("others' p99", median(all("p99")), 2000, "ms");
  under("QStash deliveries at once", Math.max(...all("wakes")), QSTASH_PARALLELISM);
  under("lanes of one invocation", Math.max(...all("lanes")), LANES);
}
