/** Reads the `at` of a skip, a move or an undo: the time of one run, or a date. */

import {
  dateOf,
  formatDate,
  instantOf,
  movesOf,
  nextOccurrence,
  readMoment,
  showTime,
  spanOfName,
  zoneOf,
} from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import type { ScheduleRow } from "../../store/schedules/read.js";
import { hasOccurrencesLeft, lastReached } from "./change-exceptions.js";

/** The seconds that `at` covers. `date` is set if it names a whole date of the schedule's zone. */
export interface Named {
  first: number;
  last: number;
  date?: string;
}

export function readNamed({ calendar }: ScheduleRow, at: string, now: number): Named {
  const moment = readMoment(at, "at");
  const instant = instantOf(moment, "at", now, zoneOf(calendar));
  if (moment.form !== "date") return { first: instant, last: instant };
  const date = formatDate(dateOf(moment.value));
  const [first, last] = spanOfName(calendar, date);
  return { first, last, date };
}

export function covers({ first, last }: Named, instant: number): boolean {
  return instant >= first && instant <= last;
}

/** The first occurrence ahead that is named. If there is none, the error says which comes next. */
export function requireOccurrence(current: ScheduleRow, named: Named, now: number): number {
  const after = Math.max(named.first - 1, lastReached(current, now));
  const found = hasOccurrencesLeft(current) ? nextOccurrence(current.calendar, after) : null;
  if (found !== null && found <= named.last) return found;
  const zone = zoneOf(current.calendar);
  const move = movesOf(current.calendar).moves.find(({ from, to }) => covers(named, from) && to > now);
  if (move) {
    const reason = `The run of ${showTime(move.from, zone)} has been moved to ${showTime(move.to, zone)}. Name it by that time.`;
    throw new TicklessError("invalid_time", reason, "at");
  }
  const hint = found === null ? "None follows it." : `The first after it is ${showTime(found, zone)}.`;
  const cause = named.date
    ? `${named.date} has no occurrence ahead`
    : `${showTime(named.first, zone)} is not an occurrence ahead`;
  throw new TicklessError("invalid_time", `${cause}. ${hint}`, "at");
}

/** The refusal to undo what an exported event's RECURRENCE-ID says, which would come back when the rule is next read. */
export function partOfRule(what: "skip" | "move"): TicklessError {
  const reason = `That ${what} is part of the schedule's rrule, as an event with a RECURRENCE-ID. Edit the rrule to remove it.`;
  return new TicklessError("wrong_state", reason);
}
