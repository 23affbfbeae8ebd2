// Work that takes real time and no virtual time, such as SQL. Virtual clocks stand still while any is open.
// Timers come from their module, since a test runner may fake the global ones.
import { setImmediate as nextTurn } from "node:timers/promises";

const open = new Set<Promise<unknown>>();

export function holdTime<T>(work: Promise<T>): Promise<T> {
  const forget = (): boolean => open.delete(ended);
  const ended: Promise<unknown> = work.then(forget, forget);
  open.add(ended);
  return work;
}

export async function finishRealWork(): Promise<void> {
  await nextTurn();
  while (open.size > 0) {
    await Promise.all(open);
    await nextTurn();
  }
}
