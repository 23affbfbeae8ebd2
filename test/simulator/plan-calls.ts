import { type Calendar, DAY, dateOf, MINUTE, SECOND } from "./calendars.js";
import type { Chance } from "./chance.js";
import { firesOf, planCalendar } from "./plan-calendars.js";
import { FIRST_CALL_AT } from "./spells.js";

/** Sets a timer, with content of its own. `restart` and `keep` give a delay, and the other two an instant. */
export interface TimerAction {
  action: "set";
  how: "restart" | "keep" | "upsert" | "patch";
  delay: number;
  revision: number;
  /** The instant, once the call has been made. */
  runAt?: number;
}

export type Action =
  | { action: "create" | "retime" | "edit-days"; calendar: Calendar }
  | { action: "move"; workflow: string }
  | { action: "backfill"; from: number; to: number }
  | { action: "skip" | "unskip" | "unmove"; occurrence: number }
  | { action: "move-run"; occurrence: number; to: number }
  | { action: "snooze"; until: number }
  | { action: "pause"; until?: number }
  | { action: "relabel" | "resume" | "cancel" | "delete" | "trigger" | "unsnooze" | "cancel-run" | "retry-run" }
  | TimerAction;

/** It is sent at a time, or so long after the next claim of a row of its schedule from then on. */
export type PlannedCall = Action & { at: number; afterClaim?: number };

/** Around the wake's arrival, the claim, the request and the settle. */
const NEAR_A_FIRE = [-2100, -1000, -300, -100, -40, -20, 0, 20, 60, 300, 1500, 12_000];

const near = (chance: Chance, time: number) => time + chance.pick(NEAR_A_FIRE) + chance.between(-15, 15);

export function planCalls(chance: Chance, calendar: Calendar, hasMaxRuns: boolean, span: number): PlannedCall[] {
  const fires = firesOf(calendar);
  const times = chance.times(1, 3, () => near(chance, chance.pick(fires))).sort((a, b) => a - b);
  // The checker counts max_runs, follows closed hours and splits a missed row only on a calendar that stays as it is.
  if (hasMaxRuns) return times.map((at) => ({ at, action: chance.pick(["relabel", "trigger"] as const) }));
  const reshaping = calendar.hours || calendar.dayOff ? "relabel" : chance.happens(0.7) ? "retime" : "backfill";

  const calls: PlannedCall[] = [];
  if (chance.happens(0.4)) {
    const at = fires[0] - chance.pick([100, 400, 1500, 20 * SECOND, 130 * SECOND, 200 * SECOND]);
    calls.push({ at: Math.max(at, FIRST_CALL_AT), action: "create", calendar });
  }
  for (const at of times) {
    const action = chance.pick([
      ...([reshaping, reshaping, reshaping, "pause", "pause", "pause", "trigger", "trigger"] as const),
      ...(["relabel", "move", "cancel", "delete", "cancel-run", "retry-run"] as const),
    ]);
    const cue = { at, afterClaim: chance.happens(0.3) ? 0 : undefined };
    if (action === "retime") calls.push({ ...cue, action, calendar: planCalendar(chance, span) });
    else if (action === "move")
      calls.push({ ...cue, action, workflow: chance.pick(["healthy", "troubled", "capped", "limited"]) });
    else if (action === "backfill") calls.push({ ...cue, action, from: chance.between(0, at), to: at });
    else calls.push({ ...cue, action });
    if (action === "pause" && chance.happens(0.8)) {
      calls.push({ at: at + chance.pick([0, 500, 29_990, 70 * SECOND]), action: "resume" });
    }
  }
  return calls;
}

/** Skips, moves, snoozes and their undoing, or a pause with an end, from just around a fire or well before it. */
export function planPuttingOff(chance: Chance, calendar: Calendar): PlannedCall[] {
  const fire = chance.pick(firesOf(calendar));
  const at = chance.happens(0.5) ? near(chance, fire) : fire - 20 * SECOND;
  const until = fire + chance.pick([15, 30, 60, 75]) * SECOND;
  const to = fire + chance.pick([-13, 7, 37, 67]) * SECOND;
  // A move just after a claim races with the advance, which was worked out before it.
  const cue = chance.happens(0.4) ? { at: Math.max(fire - 70 * SECOND, FIRST_CALL_AT), afterClaim: 0 } : { at };
  // The checker does not follow a run that is put a second later, because another has its time.
  const move: PlannedCall[] = firesOf(calendar).includes(to)
    ? []
    : [{ ...cue, action: "move-run", occurrence: fire, to }];
  const undoAt = chance.pick([at, near(chance, fire), near(chance, fire + 10 * SECOND)]);
  return chance.pick<PlannedCall[]>([
    move,
    move,
    move.flatMap((call) => [call, { at: undoAt, action: "unmove", occurrence: to }]),
    [
      { at, action: "skip", occurrence: fire },
      { at: undoAt, action: "unskip", occurrence: fire },
    ],
    [
      { at, action: "snooze", until },
      { at: chance.pick([undoAt, near(chance, until)]), action: "unsnooze" },
    ],
    [{ at, action: "skip", occurrence: fire }],
    [{ at, action: "pause", until }],
    [{ at, action: "snooze", until }],
    [
      { at, action: "snooze", until },
      { at: near(chance, until), action: "snooze", until: until + 45 * SECOND },
    ],
  ]);
}

/** Edits that move the one holiday to either day of the run, or away from both. */
export function planDayEdits(chance: Chance, calendar: Calendar): PlannedCall[] {
  const times = chance.times(1, 2, () => near(chance, chance.between(2, 9) * 30 * SECOND)).sort((a, b) => a - b);
  return times.map((at) => {
    const date = dateOf(chance.pick([0, DAY, 9 * DAY]));
    return { at, action: "edit-days", calendar: { ...calendar, dayOff: { ...calendar.dayOff, date } } };
  });
}

/** Most come while the last one's request is on its way, as from a handler, or while its retry waits. */
export function planTimerCalls(chance: Chance): PlannedCall[] {
  let at = chance.between(1, 3) * MINUTE - 6 * SECOND;
  let revision = 0;
  return chance.times(2, 5, () => {
    const isFirst = ++revision === 1;
    const how = chance.pick(
      isFirst ? (["restart", "keep"] as const) : (["restart", "restart", "upsert", "patch", "keep"] as const),
    );
    const delay = chance.pick([1, 2, 6, 6, 30]) * SECOND;
    const afterClaim = !isFirst && chance.happens(0.6) ? chance.pick([0, 30, 150, 1000, 5000]) : undefined;
    const call = { at, afterClaim, action: "set", how, delay, revision } as const;
    at = Math.max(near(chance, at + delay), at) - (chance.happens(0.6) ? delay : 0);
    return call;
  });
}
