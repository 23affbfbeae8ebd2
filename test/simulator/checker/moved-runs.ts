// A moved occurrence runs once: at its new time, or at its usual one if the move was refused or taken back.
import type { ApiCall } from "../evidence.js";
import { type Case, type Complain, seconds } from "./case.js";

/** A call that was refused may still have taken effect, in an earlier try whose answer was lost. */
export const mayHaveApplied = (call: ApiCall | undefined) =>
  call !== undefined && (call.status < 300 || call.tries > 1);

/** The usual time and the new one of a schedule's move, and those of the two at which the run may end up. */
export function movedRunOf({ calls }: Pick<Case, "calls">) {
  const move = calls.find((call) => call.action === "move-run");
  if (!mayHaveApplied(move)) return null;
  const undo = calls.find((call) => call.action === "unmove");
  const times = [move.occurrence, move.to];
  if (undo?.status < 300) return { times, possible: [move.occurrence] };
  return { times, possible: move.status < 300 && !mayHaveApplied(undo) ? [move.to] : times };
}

export function checkMovedRun(schedule: Case, complain: Complain) {
  const { times, possible } = movedRunOf(schedule) ?? {};
  if (!times) return;
  const name = `the run that was moved from ${times.map(seconds).join(" to ")}`;
  const isOnRecord = (time: number) =>
    schedule.rows.some((row) => row.occurrence <= time && time <= row.lastOccurrence);
  if (!possible.some(isOnRecord)) complain("P1 nothing lost", `${name} is not in the history`);
  const sent = times.filter((time) => schedule.deliveries.some(({ occurrence }) => occurrence === time));
  if (sent.length > 1) complain("P2 on record once", `${name} was sent at both times`);
  else if (sent.some((time) => !possible.includes(time))) complain("P9 put off", `${name} was sent at the wrong one`);
}
