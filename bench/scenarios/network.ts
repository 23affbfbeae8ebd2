// The real case: services at a distance, and consumers that take time.
import { REAL_DISTANCE } from "../../scripts/rig/distance.js";
import { format, range } from "../../scripts/rig/numbers.js";
import { iso } from "../../src/core/time.js";
import type { Api } from "../contenders/api.js";
import { withAny, withApis } from "../contenders/index.js";
import { type Bench, type ContenderName, DEFAULT_IN_FLIGHT, PEERS, TIMER } from "../context.js";
import { atOnce, type Contender, inSlots, latenessMs, type Round, type Work } from "../measure.js";
import type { AnswerMs } from "../receiver.js";
import { allDoing, alternate, lastStartOf, postgresMsOf, queriesOf, type Results } from "../rounds.js";
import { judge, messagesPerSlot, rowOf, showBursts, showLateness } from "../tables.js";

const CONDITIONS = { distance: REAL_DISTANCE, inFlight: DEFAULT_IN_FLIGHT };
const ORDINARY: AnswerMs = [200, 2000];

function crons(count: number, gapSecs: number, slots: number): Work<Contender & Api> {
  return {
    offsets: inSlots(slots, count, gapSecs),
    load(tickless: Api, dues: number[]): Promise<unknown> {
      const [first = 0, last = 0] = [dues[0], dues.at(-1)];
      const cron = `${(first / 1000) % gapSecs}/${gapSecs} * * * * *`;
      const schedule = { cron, timezone: "UTC", start_at: iso(first), end_at: iso(last) };
      return tickless.create(range(count).map(() => schedule));
    },
  };
}

export async function punctualScenario(bench: Bench): Promise<void> {
  const slots = (full: number): number => Math.max(bench.size(full), 2);
  const rows = [
    { title: "20 every-second crons", work: crons(20, 1, slots(8)), p99: 1000, messages: 3 },
    { title: "20 one-offs a second", work: { offsets: inSlots(slots(8), 20) }, p99: 100, messages: 1.2 },
    { title: "100 crons every 5 s", work: crons(100, 5, slots(3)), p99: 200, messages: 3 },
  ];
  await withApis(bench, ["tickless", "tickless-alarm", TIMER], CONDITIONS, async (kinds) => {
    for (const { title, work, p99, messages } of rows) {
      const results = await alternate(bench, title, allDoing(kinds, { ...work, answerMs: ORDINARY, loadMs: 500 }), 1);
      showLateness(bench, `${title}, to a consumer that takes 0.2 to 2 s`, results);
      const own = results.get("tickless");
      judge(bench, own, (rounds) => latenessMs(rounds, 0.99), {
        name: `${title}: p99`,
        unit: "ms",
        is: "under",
        bound: p99,
      });
      judge(bench, own, messagesPerSlot, {
        name: `${title}: messages a slot`,
        unit: "",
        is: "at most",
        bound: messages,
      });
    }
  });
}

async function lastStart(
  bench: Bench,
  title: string,
  names: ContenderName[],
  work: Work,
  bound: number,
): Promise<Results> {
  const results = await withAny(bench, names, CONDITIONS, (all) => alternate(bench, title, allDoing(all, work), 1));
  showBursts(bench, title, results);
  judge(bench, results.get("tickless"), lastStartOf, { name: `${title}: last start`, unit: "s", is: "at most", bound });
  return results;
}

export async function slowScenario(bench: Bench): Promise<void> {
  const count = bench.size(1000);
  const isLeftRunning = (bench.options.rounds ?? 1) === 1 && (bench.options.contenders?.length ?? 1) === 1;
  const work = { offsets: atOnce(count), answerMs: [25_000, 25_000] as const, isLeftRunning };
  await lastStart(bench, `${format(count)} at once to a consumer that takes 25 s`, ["tickless"], work, 5);
}

export async function backlogScenario(bench: Bench): Promise<void> {
  const work = { offsets: atOnce(bench.size(10_000)), answerMs: ORDINARY };
  const title = `${format(work.offsets.length)} at once to a consumer that takes 0.2 to 2 s`;
  const results = await lastStart(bench, title, ["tickless", "release-2", ...PEERS], work, 15);
  const own = results.get("tickless");
  const againstRelease2 = (what: string, score: (rounds: Round[]) => number, unit: string, bound: number): void => {
    const against = rowOf(results, "release-2", score);
    judge(bench, own, score, { name: `${title}: ${what}`, unit, against, is: "at most", bound });
  };
  againstRelease2("last start", lastStartOf, "s", 1.05);
  againstRelease2("PostgreSQL's CPU", postgresMsOf, "ms", 0.45);
  judge(bench, own, queriesOf, { name: `${title}: queries`, unit: "", is: "at most", bound: 600 });
}
