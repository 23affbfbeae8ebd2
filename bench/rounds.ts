// The two kinds of work that most scenarios are made of, and their tables.
import { format, median, range } from "../scripts/rig/numbers.js";
import type { Bench } from "./context.js";
import { atOnce, type Contender, latenessMs, measure, PROCESSES, type Round } from "./measure.js";
import { spread } from "./report.js";

const DUE_EACH_SECOND = 10;

export interface Lateness {
  /** One for each round, in milliseconds. */
  p50: number[];
  p99: number[];
  early: number;
}

/** Starts a contender, lets its compiler and connections warm up, and closes it afterwards. */
export async function withWarm<Started extends Contender, T>(
  bench: Bench,
  starting: Promise<Started>,
  work: (contender: Started) => Promise<T>,
): Promise<T> {
  const contender = await starting;
  try {
    await measure(bench, contender, atOnce(bench.size(2000)));
    return await work(contender);
  } finally {
    await contender.close();
  }
}

export async function repeat<T>({ options, report }: Bench, name: string, round: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < options.rounds) {
    report.progress(`${name}, round ${results.length + 1}`);
    results.push(await round());
  }
  return results;
}

export function bursts(bench: Bench, contender: Contender, count: number, load = contender.load): Promise<Round[]> {
  const name = `${contender.name}: ${format(count)} at once`;
  return repeat(bench, name, () => measure(bench, contender, atOnce(count), load));
}

export const steadySeconds = (bench: Bench): number => Math.max(bench.size(10), 3);

export const tenEachSecond = (seconds: number): number[] =>
  range(seconds * DUE_EACH_SECOND).map((index) => Math.floor(index / DUE_EACH_SECOND));

/** The rounds follow each other without a break. */
export async function steady(bench: Bench, contender: Contender): Promise<Lateness> {
  const { rounds } = bench.options;
  bench.report.progress(`${contender.name}: ten due a second`);
  const { arrivals, early } = await measure(bench, contender, tenEachSecond(steadySeconds(bench) * rounds));
  arrivals.sort(([a], [b]) => a - b);
  const parts = range(rounds).map(() => arrivals.splice(0, steadySeconds(bench) * DUE_EACH_SECOND));
  return { p50: parts.map((part) => latenessMs(part, 0.5)), p99: parts.map((part) => latenessMs(part, 0.99)), early };
}

export const medianOf = (rounds: Round[], read: (round: Round) => number): number => median(rounds.map(read));
export const rateOf = (rounds: Round[]): number => medianOf(rounds, ({ perSecond }) => perSecond);

export function showLateness({ report }: Bench, title: string, results: [string, Lateness][]): void {
  const rows = results.map(([name, { p50, p99, early }]) => [name, spread(p50), spread(p99), format(early)]);
  report.table(title, ["", "Lateness p50, ms", "Lateness p99, ms", "Early"], rows);
}

export function showBursts({ report }: Bench, title: string, results: [string, Round[]][]): void {
  const rows = results.map(([name, rounds]) => {
    const total = (read: (round: Round) => number): string =>
      format(rounds.reduce((sum, round) => sum + read(round), 0));
    const calls = rounds[0]?.databaseCalls ? (["messages", "databaseCalls"] as const) : [];
    return [
      name,
      spread(rounds.map(({ perSecond }) => perSecond)),
      format(Math.max(...rounds.map(({ peakInFlight }) => peakInFlight))),
      total(({ early }) => early),
      total(({ duplicates }) => duplicates),
      total(({ verified }) => verified),
      ...calls.map((kind) => spread(rounds.map((round) => round[kind]))),
    ];
  });
  const head = ["Per second", "Peak in flight", "Early", "Duplicates", "Verified", "QStash messages", "Database calls"];
  report.table(title, ["", ...head], rows);
  const cpuRows = results.map(([name, rounds]) => {
    const medians = PROCESSES.map((process) => medianOf(rounds, ({ cpu }) => cpu[process]));
    return [name, ...[medianOf(rounds, ({ seconds }) => seconds), ...medians].map((value) => format(value, 2))];
  });
  const processes = ["workerd or Node", "PostgreSQL", "Redis", "Stand-ins", "Receiver"];
  report.table(`${title}: CPU seconds`, ["", "Wall time", ...processes], cpuRows);
}
