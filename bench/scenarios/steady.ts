// Lateness beside the peers, with every store 40 ms away, and what each one's punctuality costs while it is idle.
import { setTimeout as sleep } from "node:timers/promises";
import { REAL_DISTANCE } from "../../scripts/rig/distance.js";
import { format } from "../../scripts/rig/numbers.js";
import { startChild } from "../child.js";
import { withAny } from "../contenders/index.js";
import { type Bench, createDatabase, DEFAULT_PEERS, ON_LOOPBACK, PEERS, TICKLESS_KINDS, TIMER } from "../context.js";
import type { IdleHour } from "../idle-hour.js";
import { type Contender, inSlots, latenessMs, type Round, type Work } from "../measure.js";
import { allDoing, alternate, type Results } from "../rounds.js";
import { bestPeer, earlyOf, judge, showLateness } from "../tables.js";

const CONDITIONS = { ...ON_LOOPBACK, distance: { ...REAL_DISTANCE, postgresMs: 40 } };
const TITLE = "Ten a second, the store 40 ms away";
const KINDS = [...TICKLESS_KINDS, TIMER];
const IDLE_SECS = 10;

async function showIdleHour(bench: Bench, contenders: Contender[]): Promise<void> {
  const peers = contenders.filter(({ storeRequests }) => storeRequests);
  const counted = peers.map(async ({ name, storeRequests = () => 0 }) => {
    const before = storeRequests();
    await sleep(IDLE_SECS * 1000);
    return [name, format(((storeRequests() - before) * 3600) / IDLE_SECS), `counted for ${IDLE_SECS} s`];
  });
  const database = await createDatabase(bench);
  const child = await startChild<IdleHour>(new URL("../idle-hour.ts", import.meta.url));
  const { queries, commands } = await child.call("count", database.url).finally(child.close);
  await database.drop();
  const own = ["tickless", format(queries), `and ${commands} Redis commands, on a virtual clock`];
  bench.report.table("An idle hour", ["", "Calls to its store", ""], [own, ...(await Promise.all(counted))]);
}

/**
 * A p99 needs 1,000 samples, and at ten a second those take too long to collect in turns. So the peers and the first kind
 * of Tickless run side by side. They begin in different seconds, which puts their due times at different points of each
 * second (see `jobsAt`). Any further kinds of Tickless would all fire on the same instant, so they take short turns after.
 */
async function measureAll(bench: Bench, contenders: Contender[]): Promise<Results> {
  const tenASecond = (slots: number): Work => ({
    offsets: inSlots(Math.max(bench.size(slots), 2), 10),
    loadMs: slots * 20,
  });
  const further = contenders.filter(({ name }) => KINDS.some((kind) => kind === name)).slice(1);
  const together = allDoing(
    contenders.filter((each) => !further.includes(each)),
    tenASecond(100),
  );
  const parts = await Promise.all(
    together.map((turn, index) => sleep(index * 1000).then(() => alternate(bench, TITLE, [turn], 1))),
  );
  parts.push(await alternate(bench, TITLE, allDoing(further, tenASecond(10)), 1));
  return new Map(parts.flatMap((part) => [...part]));
}

export async function steadyScenario(bench: Bench): Promise<void> {
  const names = ["tickless", "tickless-alarm", TIMER, ...PEERS, ...DEFAULT_PEERS] as const;
  const results = await withAny(bench, names, CONDITIONS, async (contenders) => {
    await showIdleHour(bench, contenders);
    return measureAll(bench, contenders);
  });
  showLateness(bench, TITLE, results);

  const own = results.get("tickless");
  const p99 = (rounds: Round[]): number => latenessMs(rounds, 0.99);
  const against = bestPeer(results, p99, Math.min);
  judge(bench, own, (rounds) => latenessMs(rounds, 0.5), { name: `${TITLE}: p50`, unit: "ms", is: "under", bound: 20 });
  judge(bench, own, p99, { name: `${TITLE}: p99`, unit: "ms", against, is: "at most", bound: 0.25 });
  judge(bench, own, earlyOf, { name: `${TITLE}: early`, unit: "", is: "at most", bound: 0 });
}
