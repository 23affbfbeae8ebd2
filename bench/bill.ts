// The monthly bills of docs/costs.md. Runs the real scheduler on a virtual clock, counts what it uses over a stretch
// of steady state, scales that to a month, and prices it.
import { format, range, table } from "../scripts/rig/numbers.js";
import { iso } from "../src/core/time.js";
import { usageOver } from "../test/costs/usage.js";
import { closeDatabases } from "../test/support/databases.js";
import { openWorld } from "../test/support/open-world.js";
import { BATCH_SIZE } from "./context.js";
import { billFor, DAYS, type Usage } from "./prices.js";
import { readUnitCosts, UNIT_NAMES, type UnitCosts } from "./unit-costs.js";

const SERVICE_MS = 10;

/** Schedules of one interval, which make about this many executions a month. */
interface Case {
  name: string;
  executions: number;
  schedules: number;
  everySecs: number;
  isSpread: boolean;
  /** How many intervals are counted. */
  periods: number;
  /** How long the consumer takes. */
  answerMs?: number;
  isBatched?: true;
  wakeups?: "alarm";
}

const everyMinute = (schedules: number, periods: number): Pick<Case, "schedules" | "everySecs" | "periods"> => ({
  schedules,
  everySecs: 60,
  periods,
});
const MILLION = { executions: 1e6, ...everyMinute(23, 5) };
const HUNDRED_MILLION = { executions: 1e8, ...everyMinute(2315, 2) };
const ON_QSTASH: Case[] = [
  { name: "1,000", executions: 1e3, schedules: 1, everySecs: 2592, periods: 30, isSpread: true },
  { name: "1 million, even", ...MILLION, isSpread: true },
  { name: "1 million, bunched", ...MILLION, isSpread: false },
  { name: "100 million, even", ...HUNDRED_MILLION, isSpread: true },
  { name: "100 million, bunched", ...HUNDRED_MILLION, isSpread: false },
  { name: "The same, to a 2 s consumer", ...HUNDRED_MILLION, isSpread: false, answerMs: 2000 },
];
const IN_BATCHES = ON_QSTASH.filter(({ executions }) => executions === HUNDRED_MILLION.executions).map(
  (each): Case => ({ ...each, name: `Batches: ${each.name}`, isBatched: true }),
);
const CASES: Case[] = [
  ...ON_QSTASH,
  ...IN_BATCHES,
  ...[...ON_QSTASH, ...IN_BATCHES].map((each): Case => ({ ...each, name: `Alarm: ${each.name}`, wakeups: "alarm" })),
];

async function monthOf(each: Case): Promise<Usage> {
  const { name, executions, schedules, everySecs, isSpread, periods, answerMs = 100 } = each;
  const world = await openWorld({ wakeups: each.wakeups ?? "qstash" });
  const { url } = world.consumer(() => world.sleep(answerMs).then(() => new Response()));
  for (const service of ["postgres", "redis", "qstash", "clock"] as const) {
    world.intercept(service, (_call, proceed) => world.sleep(SERVICE_MS).then(() => proceed()));
  }
  await world.api("PUT", "/workflows/job", { url, batch: each.isBatched && { size: BATCH_SIZE } });
  const firstAt = world.now() - (world.now() % 60_000) + 60_000;
  const all = range(schedules).map((index) => {
    const offsetSecs = isSpread ? Math.floor((index * everySecs) / schedules) : 0;
    return { workflow_id: "job", every: `${everySecs}s`, start_at: iso(firstAt + offsetSecs * 1000) };
  });
  while (all.length > 0) await world.api("POST", "/schedules/batch", { schedules: all.splice(0, 1000) });
  await world.advanceTo(firstAt + everySecs * 1000 - 500);
  const counted = await usageOver(world, periods * everySecs * 1000);
  await world.close();

  const month = { ...counted };
  for (const key of Object.keys(month) as (keyof Usage)[]) month[key] *= (DAYS * 86_400) / (periods * everySecs);
  if (Math.abs(month.executions / executions - 1) > 0.01) throw new Error(`${name} made ${month.executions} a month.`);
  return month;
}

const usageRows: string[][] = [];
const billRows: string[][] = [];
const money = (dollars: number): string => `$${format(dollars, 2)}`;
const months = new Map<Case, Usage>();
for (const each of CASES) {
  console.error(`Counting ${each.name}`);
  months.set(each, await monthOf(each));
}
await closeDatabases();

const units = readUnitCosts();
const unitsInBatches = {
  ...units,
  workerMsPerExecution: units.workerMsPerBatchItem,
  postgresMsPerExecution: units.postgresMsPerBatchItem,
};
for (const [each, usage] of months) {
  const { workerCpuMs, computeUnits, gigabytes, dollars } = billFor(usage, each.isBatched ? unitsInBatches : units);
  const counts = [
    usage.requests,
    workerCpuMs / 1000,
    usage.objectRequests,
    usage.objectSecs,
    usage.objectRows,
    usage.messages,
    usage.commands,
    usage.awakeMinutes / 60,
  ];
  usageRows.push([each.name, ...counts.map((count) => format(count)), String(computeUnits), format(gigabytes, 1)]);
  const total = Object.values(dollars).reduce((sum, part) => sum + part);
  billRows.push([each.name, ...[...Object.values(dollars), total].map(money)]);
}

const unitRows = Object.entries(UNIT_NAMES).map(([unit, name]) => [name, String(units[unit as keyof UnitCosts])]);
const used = [
  "Requests",
  "CPU seconds",
  "Object calls",
  "Object seconds",
  "Object rows",
  "Messages",
  "Commands",
  "Hours awake",
  "Compute units",
  "GB",
];
const paid = ["Workers", "Objects", "QStash", "Redis", "Neon compute", "Neon storage", "Total"];
console.log(table(["Executions a month", ...paid], billRows));
console.log(`\n${table(["Executions a month", ...used], usageRows)}`);
console.log(`\n${table(["Unit cost", "Measured"], unitRows)}`);
