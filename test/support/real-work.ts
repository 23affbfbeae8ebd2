import { setImmediate as nextTurn } from "node:timers/promises";
import { holdTime } from "../../src/testing/real-work.js";

let lastInLine: Promise<unknown> = Promise.resolve();

/** Hands back thread-pool results one per turn, in the order asked for, so that a run can be replayed. */
export function holdTimeInOrder<T>(work: Promise<T>): Promise<T> {
  lastInLine = Promise.allSettled([lastInLine, work]).then(() => nextTurn());
  return holdTime(lastInLine.then(() => work));
}

/** The same, for work that must also start in order, such as queries on a server with several connections. */
export function startInOrder<T>(start: () => Promise<T>): Promise<T> {
  return holdTimeInOrder(lastInLine.then(start));
}
