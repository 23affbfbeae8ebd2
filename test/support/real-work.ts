// Work that takes real time and no virtual time, such as SQL. Virtual clocks stand still while any is open.
const open = new Set<Promise<unknown>>();

/** Resolves once every promise callback that can run has run. */
export const nextTurn = () => new Promise<void>((resolve) => setImmediate(resolve));

export function holdTime<T>(work: Promise<T>): Promise<T> {
  const forget = () => open.delete(ended);
  const ended: Promise<unknown> = work.then(forget, forget);
  open.add(ended);
  return work;
}

export async function finishRealWork() {
  await nextTurn();
  while (open.size > 0) {
    await Promise.all(open);
    await nextTurn();
  }
}

let lastInLine: Promise<unknown> = Promise.resolve();

/** Hands back thread-pool results one per turn, in the order asked for, so that a run can be replayed. */
export function holdTimeInOrder<T>(work: Promise<T>): Promise<T> {
  lastInLine = Promise.allSettled([lastInLine, work]).then(nextTurn);
  return holdTime(lastInLine.then(() => work));
}

/** The same, for work that must also start in order, such as queries on a server with several connections. */
export function startInOrder<T>(start: () => Promise<T>): Promise<T> {
  return holdTimeInOrder(lastInLine.then(start));
}
