import { format, percentile, table } from "../rig/numbers.js";
import type { Books } from "./books.js";
import { judgeMemory, type Sample } from "./memory.js";
import { type HistoryRow, judge } from "./verdict.js";

const EXECUTIONS_IN_TEN_MINUTES = 50_000;
const EXAMPLES = 5;

export interface Evidence {
  seconds: number;
  books: Books;
  history: HistoryRow[];
  lives: Sample[][];
  postgresLog: string;
  peakWakesInFlight: number;
}

/** Prints the figures and each check. Returns whether all passed. */
export function report({ seconds, books, history, lives, postgresLog, peakWakesInFlight }: Evidence): boolean {
  const verdict = judge(books, history);
  const memory = judgeMemory(lives);
  const firsts = new Map(books.arrivals.toReversed().map((arrival) => [arrival.id, arrival]));
  const accepted = books.arrivals.filter((arrival) => arrival.accepted);
  const delivered = new Set(accepted.map(({ id }) => id)).size;
  const lateness = [...firsts.values()].map(({ at, scheduledFor }) => at - scheduledFor);
  const { finished, faults: sequenceFaults } = books.sequences;
  const wanted = Math.ceil((EXECUTIONS_IN_TEN_MINUTES * seconds) / 600);

  console.log(
    [
      `${format(verdict.owed)} owed, of which ${format(verdict.excused)} were skipped or cancelled as asked.`,
      `${format(delivered)} delivered, with ${format(accepted.length - delivered)} repeats under the same id.`,
      `Lateness of first attempts, outages included: ${format(percentile(lateness, 0.5))} ms at the median, ` +
        `${format(percentile(lateness, 1))} ms at most.`,
      "",
      table(["Life", "Samples", "Heap MB, middle", "at the end", "Resident MB, middle", "at the end"], memory.rows),
      "",
    ].join("\n"),
  );

  const checks: Record<string, string[]> = {
    [`At least ${format(wanted)} executions`]: delivered >= wanted ? [] : [`only ${delivered}`],
    [`Drains ran side by side (${peakWakesInFlight} wakes at most)`]: peakWakesInFlight > 1 ? [] : ["they did not"],
    "None lost": verdict.lost,
    "One id per occurrence": verdict.doubled,
    "None early": verdict.early,
    [`${format(finished.size)} sequences ran each stored step once, slept in full and got their signals`]:
      finished.size > 0 ? sequenceFaults : ["none finished"],
    "Pauses held": verdict.firedWhilePaused,
    "The history is finished, and agrees with the receiver": verdict.wrongHistory,
    "Limits held, signatures verified, and the API's only error was 503": books.violations,
    "No deadlock in PostgreSQL's log": postgresLog.match(/deadlock detected.*(\n(?!.*(ERROR|LOG):).*){0,12}/g) ?? [],
    "Memory is flat": memory.faults,
  };
  for (const [name, faults] of Object.entries(checks)) {
    console.log(faults.length === 0 ? `ok      ${name}` : `FAILED  ${name} (${faults.length})`);
    for (const fault of faults.slice(0, EXAMPLES)) console.log(`          ${fault}`);
  }
  return Object.values(checks).every((faults) => faults.length === 0);
}
