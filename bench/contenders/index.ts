import {
  type Bench,
  type Conditions,
  type ContenderName,
  TICKLESS_KINDS,
  TIMER,
  type TicklessKind,
} from "../context.js";
import type { Contender } from "../measure.js";
import { withContenders } from "../rounds.js";
import type { Api } from "./api.js";
import { startPeer } from "./peers.js";
import { startTickless, type Tickless } from "./tickless.js";
import { startTimer } from "./timer.js";
import { startWorkerdLoop } from "./workerd-loop.js";

type ApiKind = TicklessKind | typeof TIMER;

const isTickless = (name: string): name is TicklessKind => TICKLESS_KINDS.some((kind) => kind === name);

/** With a scenario's usual contenders, or with those that --contenders names. */
export function withAny<T>(
  bench: Bench,
  usual: readonly ContenderName[],
  conditions: Conditions,
  use: (contenders: Contender[]) => Promise<T>,
): Promise<T> {
  function start(name: ContenderName): Promise<Contender> {
    if (isTickless(name)) return startTickless(bench, name, conditions);
    if (name === TIMER) return startTimer(bench, conditions);
    return name === "workerd-loop" ? startWorkerdLoop(bench, conditions) : startPeer(bench, name, conditions);
  }
  return withContenders(bench, bench.options.contenders ?? usual, start, use);
}

/** The same, for work that only Tickless can be given. */
export function withKinds<T>(
  bench: Bench,
  usual: TicklessKind[],
  conditions: Conditions,
  use: (contenders: Tickless[]) => Promise<T>,
): Promise<T> {
  const kinds = bench.options.contenders?.filter(isTickless) ?? usual;
  return withContenders(bench, kinds, (kind) => startTickless(bench, kind, conditions), use);
}

/** The same, with the timer too, for work that needs only the API. */
export function withApis<T>(
  bench: Bench,
  usual: ApiKind[],
  conditions: Conditions,
  use: (contenders: (Contender & Api)[]) => Promise<T>,
): Promise<T> {
  const kinds = bench.options.contenders?.filter((name) => name === TIMER || isTickless(name)) ?? usual;
  const start = (kind: ApiKind): Promise<Contender & Api> =>
    kind === TIMER ? startTimer(bench, conditions) : startTickless(bench, kind, conditions);
  return withContenders(bench, kinds, start, use);
}

/** With today's Worker alone. */
export function withWorker<T>(
  bench: Bench,
  conditions: Conditions,
  use: (tickless: Tickless) => Promise<T>,
  inspect?: boolean,
): Promise<T> {
  const start = (): Promise<Tickless> => startTickless(bench, "tickless", conditions, inspect);
  return withContenders(bench, ["tickless"], start, ([tickless]) => use(tickless as Tickless));
}
