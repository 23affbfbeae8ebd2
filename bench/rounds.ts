// Contenders are started together, and take their rounds in turn, so that a drift in the machine's speed hits all alike.
import { median } from "../scripts/rig/numbers.js";
import type { Bench } from "./context.js";
import { atOnce, type Contender, measure, type Round, type Work } from "./measure.js";
import { profiled } from "./observe.js";

const WARM_UP = 2000;

/** Rounds, by the name of their row in a table. */
export type Results = Map<string, Round[]>;

export interface Turn<Doer extends Contender> {
  name: string;
  contender: Doer;
  work: Work<Doer>;
}

const stopped = new Set<number>();
const resumeAll = (): void => {
  for (const pid of stopped) {
    // It is forgotten first, so that a process that has died breaks only its own scenario.
    stopped.delete(pid);
    process.kill(pid, "SIGCONT");
  }
};
process.on("exit", resumeAll);
export const isSuspended = (pid: number): boolean => stopped.has(pid);

/** Starts contenders, lets their compilers and connections warm up, and closes them afterwards. */
export async function withContenders<Name, Doer extends Contender, T>(
  bench: Bench,
  names: readonly Name[],
  start: (name: Name) => Promise<Doer>,
  use: (contenders: Doer[]) => Promise<T>,
): Promise<T> {
  const contenders: Doer[] = [];
  try {
    for (const name of names) contenders.push(await start(name));
    const warmUp = { offsets: atOnce(bench.size(WARM_UP)), loadMs: 500 + 400 * contenders.length };
    await Promise.all(contenders.map((contender) => measure(bench, contender, warmUp)));
    return await use(contenders);
  } finally {
    for (const contender of contenders) await contender.close();
  }
}

/** Those whose turn it is not are stopped, or their polling would count as another's CPU time. */
export async function alternate<Doer extends Contender>(
  bench: Bench,
  title: string,
  turns: Turn<Doer>[],
  rounds: number,
): Promise<Results> {
  const results: Results = new Map(turns.map(({ name }) => [name, []]));
  for (let round = 1; round <= (bench.options.rounds ?? rounds); round++) {
    for (const { name, contender, work } of turns) {
      bench.report.progress(`${title}: ${name}, round ${round}`);
      for (const { pid } of turns.map((turn) => turn.contender)) {
        if (pid !== contender.pid && process.kill(pid, "SIGSTOP")) stopped.add(pid);
      }
      const measuring = profiled(bench, contender, `${title}, ${name}`, () => measure(bench, contender, work));
      results.get(name)?.push(await measuring.finally(resumeAll));
    }
  }
  return results;
}

export const allDoing = <Doer extends Contender>(contenders: Doer[], work: Work<Doer>): Turn<Doer>[] =>
  contenders.map((contender) => ({ name: contender.name, contender, work }));

export const medianOf = (rounds: Round[], read: (round: Round) => number): number => median(rounds.map(read));
export const rateOf = (rounds: Round[]): number => medianOf(rounds, ({ perSecond }) => perSecond);
export const queriesOf = (rounds: Round[]): number => medianOf(rounds, ({ databaseCalls }) => databaseCalls);
export const postgresMsOf = (rounds: Round[]): number => medianOf(rounds, ({ cpu }) => cpu.postgres * 1000);
export const lastStartOf = (rounds: Round[]): number => medianOf(rounds, ({ seconds }) => seconds);
