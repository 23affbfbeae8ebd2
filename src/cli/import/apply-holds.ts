import type { TicklessClient } from "../../sdk/client.js";
import { type Holds, reasonOf } from "./plan.js";
import { applyProgress } from "./sequences.js";

/** Restores what no create can say. Gives a note on each that the deployment refused, such as a skip that has passed. */
export async function applyHolds(
  client: TicklessClient,
  id: number | string,
  holds: Holds,
): Promise<string | undefined> {
  const notes: string[] = [];
  async function attempt(what: string, call: Promise<unknown>): Promise<void> {
    await call.catch((error) => notes.push(`Its ${what} was not restored: ${reasonOf(error)}`));
  }
  const { skips, moves = [] } = holds;
  const skip = (at: string): Promise<void> => attempt(`skip of ${at}`, client.skipSchedule(id, { at }));
  // A skipped date would take the runs that were moved to it, and a moved run can be skipped only once it is there.
  const ofMovedRuns = skips.filter((at) => moves.some(({ to }) => to === at));
  for (const at of skips) if (!ofMovedRuns.includes(at)) await skip(at);
  for (const { from, to } of moves)
    await attempt(`move of ${from} to ${to}`, client.moveSchedule(id, { at: from, to, restored: true }));
  for (const at of ofMovedRuns) await skip(at);
  if (holds.snooze) await attempt("snooze", client.snoozeSchedule(id, { until: holds.snooze, keep_paused: true }));
  if (holds.pause) await attempt("pause", client.pauseSchedule(id, holds.pause));
  if (holds.progress) notes.push(...(await applyProgress(client, id, holds.progress)));
  return notes.join(" ") || undefined;
}

/** Holds are restored after an interrupted import, but never over a change made since. */
export function isUntouched(item: { created_at: string; updated_at: string } | undefined): boolean {
  return item !== undefined && item.created_at === item.updated_at;
}
