// The monthly bills of docs/costs.md. Runs the real scheduler on a virtual clock, counts what it uses over a stretch
// of steady state, scales that to a month, and prices it.
import { format, range, table } from "../scripts/rig/numbers.js";
import { iso } from "../src/core/time.js";
import { usageOver } from "../test/costs/usage.js";
import { closeDatabases } from "../test/support/databases.js";
import { openWorld } from "../test/support/open-world.js";
import { billFor, DAYS, type Usage } from "./prices.js";
import { readUnitCosts, UNIT_NAMES, type UnitCosts } from "./unit-costs.js";

const SERVICE_MS = 10;

/** Schedules of one interval, which make about this many executions a month. */
interface Case {
  name: string;
  plan: "free" | "paid";
  executions: number;
  schedules: number;
  everySecs: number;
  isSpread: boolean;
  /** How many intervals are counted. */
  periods: number;
  /** How long the consumer takes. */
  answerMs?: number;
}

const busy = { plan: "paid", everySecs: 60 } as const;
const CASES: Case[] = [
  { name: "1,000, even", plan: "free", executions: 1e3, schedules: 1, everySecs: 2592, isSpread: true, periods: 30 },
  {
    name: "1,000, bunched",
    plan: "free",
    executions: 1e3,
    schedules: 1,
    everySecs: 2580,
    isSpread: false,
    periods: 30,
  },
  { name: "1 million, even", ...busy, executions: 1e6, schedules: 23, isSpread: true, periods: 5 },
  { name: "1 million, bunched", ...busy, executions: 1e6, schedules: 23, isSpread: false, periods: 5 },
  { name: "100 million, even", ...busy, executions: 1e8, schedules: 2315, isSpread: true, periods: 2 },
  { name: "100 million, bunched", ...busy, executions: 1e8, schedules: 2315, isSpread: false, periods: 2 },
  {
    name: "The same, to a 2 s consumer",
    ...busy,
    executions: 1e8,
    schedules: 2315,
    isSpread: false,
    periods: 2,
    answerMs: 2000,
  },
];

async function monthOf(each: Case): Promise<Usage> {
  const { name, plan, executions, schedules, everySecs, isSpread, periods, answerMs = 100 } = each;
  const world = await openWorld({ env: { TICKLESS_PLAN: plan } });
  const { url } = world.consumer(() => world.sleep(answerMs).then(() => new Response()));
  for (const service of ["postgres", "redis", "qstash"] as const) {
    world.intercept(service, (_call, proceed) => world.sleep(SERVICE_MS).then(() => proceed()));
  }
  const firstAt = world.now() - (world.now() % 60_000) + 60_000;
  const all = range(schedules).map((index) => {
    const offsetSecs = isSpread ? Math.floor((index * everySecs) / schedules) : 0;
    return { url, every: `${everySecs}s`, start_at: iso(firstAt + offsetSecs * 1000) };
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
for (const [each, usage] of months) {
  const { workerCpuMs, computeUnits, gigabytes, dollars } = billFor(usage, units, each.plan);
  const counts = [usage.requests, workerCpuMs / 1000, usage.messages, usage.commands, usage.awakeMinutes / 60];
  usageRows.push([each.name, ...counts.map((count) => format(count)), String(computeUnits), format(gigabytes, 1)]);
  const total = Object.values(dollars).reduce((sum, part) => sum + part);
  billRows.push([each.name, ...[...Object.values(dollars), total, (total * 1e6) / usage.executions].map(money)]);
}

const unitRows = Object.entries(UNIT_NAMES).map(([unit, name]) => [name, String(units[unit as keyof UnitCosts])]);
const used = ["Requests", "CPU seconds", "Messages", "Commands", "Hours awake", "Compute units", "GB"];
const paid = ["Workers", "QStash", "Redis", "Neon compute", "Neon storage", "Total", "Per million"];
console.log(table(["Executions a month", ...paid], billRows));
console.log(`\n${table(["Executions a month", ...used], usageRows)}`);
console.log(`\n${table(["Unit cost", "Measured"], unitRows)}`);
