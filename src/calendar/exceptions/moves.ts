// A move changes a calendar's occurrences: one leaves its usual time, and fires at another. occurrences.ts applies that,
// so the advance, the catch-up and the agenda treat a moved run like any other.
import { iso } from "../../core/time.js";
import { charge } from "../steps.js";
import type { Calendar, Exception } from "../types.js";
import { DAY, dateOf } from "../units.js";
import { zoneOf } from "../working-time/restricted.js";
import { fromWall, localDate, toWall } from "../zones/time.js";
import { exceptionsInForce, firstNamed, sourcesOf, usualRunOf } from "./sources.js";

export interface Move {
  exception: Exception;
  /** When the occurrence would fire without the move. If a day off has dropped it, this is its time in the pattern. */
  from: number;
  /** When it fires. */
  to: number;
}

interface Moves {
  /** Soonest first. */
  moves: Move[];
  /** The usual times at which nothing fires any more. */
  vacated: Set<number>;
}

const NONE: Moves = { moves: [], vacated: new Set() };
/** A search asks at every step. Each read of a schedule makes a new object, so every instance pays the same. */
const worked = new WeakMap<Calendar, Moves>();

export function movesOf(calendar: Calendar): Moves {
  if (!calendar.exceptions) return NONE;
  charge(1 + (calendar.exceptions.length >> 5));
  const moves = worked.get(calendar) ?? workOut(calendar);
  worked.set(calendar, moves);
  return moves;
}

/** The move whose run is at this instant. */
export function moveTo(calendar: Calendar, instant: number): Move | undefined {
  return movesOf(calendar).moves.find(({ to }) => to === instant);
}

/** The move that has taken this time of the pattern. */
export function moveOfSource(calendar: Calendar, time: number): Move | undefined {
  return movesOf(calendar).moves.find(({ exception }) => exception.of.includes(iso(time)));
}

function workOut(calendar: Calendar): Moves {
  const exceptions = exceptionsInForce(calendar).filter(({ to }) => to !== undefined);
  const moved = new Set(exceptions.flatMap(({ of }) => of));
  const moves: Move[] = [];
  const vacated = new Set<number>();
  for (const exception of exceptions) {
    const sources = exception.of.map((name) => firstNamed(calendar, name) ?? Date.parse(name));
    const usual = sources.flatMap((time) => usualRunOf(calendar, time) ?? []);
    const to = calendar.kind === "once" ? calendar.at : runOfMove(calendar, exception, usual[0] ?? null);
    if (to !== null) moves.push({ exception, from: usual[0] ?? sources[0] ?? to, to });
    if (calendar.kind === "once") continue;
    // If a holiday has rolled another time onto the same occurrence, that one still needs its run.
    for (const run of usual) if (sourcesOf(calendar, run).every((time) => moved.has(iso(time)))) vacated.add(run);
  }
  return { moves: moves.sort((a, b) => a.to - b.to), vacated };
}

/** When a moved occurrence fires, given when it otherwise would. Null if it is dropped. */
export function runOfMove(calendar: Calendar, { to, keepsDay }: Exception, usual: number | null): number | null {
  if (to === undefined) return usual;
  if (!keepsDay) return to;
  if (usual === null) return null;
  const zone = zoneOf(calendar);
  const [wall, date] = [toWall(to, zone), localDate(usual, zone)];
  return date === dateOf(wall) ? to : fromWall(date * DAY + (wall % DAY), zone);
}

/** Whether someone has put the run at this instant on a date of their own choice, which days off do not change. */
export function isOnChosenDate(calendar: Calendar, instant: number): boolean {
  const move = moveTo(calendar, instant);
  return move !== undefined && !move.exception.keepsDay;
}
