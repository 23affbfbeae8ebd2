import { format } from "../scripts/rig/numbers.js";
import { type Bench, DEFAULT_PEERS, PEERS } from "./context.js";
import { latenessMs, PROCESSES, type Round } from "./measure.js";
import { spread, type Target } from "./report.js";
import { medianOf, type Results } from "./rounds.js";

const total = (rounds: Round[], read: (round: Round) => number): number =>
  rounds.reduce((sum, round) => sum + read(round), 0);

export const earlyOf = (rounds: Round[]): number => total(rounds, ({ early }) => early);

export function messagesPerSlot(rounds: Round[]): number {
  const slots = total(rounds, ({ arrivals }) => new Set(arrivals.map(([due]) => due)).size);
  return total(rounds, ({ messages }) => messages) / slots;
}

/** Over the requests of all rounds together. */
export function showLateness({ report }: Bench, title: string, results: Results): void {
  const rows = [...results].map(([name, rounds]) => [
    name,
    ...[0.5, 0.99].map((share) => format(latenessMs(rounds, share))),
    format(total(rounds, ({ arrivals }) => arrivals.length)),
    format(earlyOf(rounds)),
    rounds[0]?.messages ? format(messagesPerSlot(rounds), 1) : "",
  ]);
  report.table(title, ["", "Lateness p50, ms", "p99", "Requests", "Early", "Messages a slot"], rows);
}

export function showBursts({ report }: Bench, title: string, results: Results): void {
  const rows = [...results].map(([name, rounds]) => {
    const calls = rounds[0]?.databaseCalls ? (["messages", "databaseCalls"] as const) : [];
    return [
      name,
      spread(rounds.map(({ seconds }) => seconds)),
      spread(rounds.map(({ perSecond }) => perSecond)),
      format(Math.max(...rounds.map(({ peakInFlight }) => peakInFlight))),
      format(earlyOf(rounds)),
      ...calls.map((kind) => spread(rounds.map((round) => round[kind]))),
    ];
  });
  report.table(title, ["", "Last start, s", "Per second", "Peak in flight", "Early", "Messages", "Queries"], rows);
  const cpuRows = [...results].map(([name, rounds]) => {
    const medians = PROCESSES.map((process) => medianOf(rounds, ({ cpu }) => cpu[process]));
    return [name, ...medians.map((value) => format(value, 2))];
  });
  const processes = ["workerd or Node", "PostgreSQL", "Redis", "Stand-ins", "Receiver"];
  report.table(`${title}: CPU seconds`, ["", ...processes], cpuRows);
}

type Score = (rounds: Round[]) => number;

export function rowOf(results: Results, name: string, score: Score): Target["against"] {
  const rounds = results.get(name);
  return { name, value: rounds && score(rounds) };
}

/** The best of the peers that ran, and that sent one request for each job. */
export function bestPeer(results: Results, score: Score, best: typeof Math.min): Target["against"] {
  const peers = [...results].filter(([name]) => [...PEERS, ...DEFAULT_PEERS].some((peer) => peer === name));
  const value = best(...peers.map(([, rounds]) => score(rounds)));
  return rowOf(results, peers.find(([, rounds]) => score(rounds) === value)?.[0] ?? "the best peer", score);
}

/** Sets a row against a target, if the row was run. */
export function judge(
  { report }: Bench,
  rounds: Round[] | undefined,
  score: Score,
  target: Omit<Target, "measured">,
): void {
  if (rounds) report.target({ ...target, measured: score(rounds) });
}
