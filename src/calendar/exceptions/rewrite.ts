// What a schedule stores once a caller has changed its exceptions.
import { iso } from "../../core/time.js";
import type { Calendar, Exception } from "../types.js";
import { withOneOffMoved } from "../working-time/replan.js";
import { movesOf } from "./moves.js";
import { skipsOf } from "./skips.js";
import { SNOOZE, spanOfName } from "./sources.js";
import { type Exceptions, withOwnExceptions } from "./stored.js";

/**
 * How many exceptions are kept after their time. An edit of the holidays can bring a recent occurrence back, and a
 * backfill must not send a moved one again at its usual time. Every claim carries them, so they cannot all stay.
 */
const PAST_KEPT = { skips: 10, moves: 100 };

/** The row with `own` as its callers' exceptions. Those that are over before `reached` are thinned out. */
export function rewriteExceptions(row: Exceptions, own: Exception[], reached: number): Exceptions {
  const { snoozed_until } = row;
  const live = own.filter(({ of, listedAs }) => (of[0] === SNOOZE ? listedAs === iso(snoozed_until) : of.length > 0));
  const withOwn = withOwnExceptions(row.calendar, live);
  const isMoveChanged = [row.calendar, withOwn].some((each) => movesOf(each).moves.length > 0);
  const calendar = withOwn.kind === "once" && isMoveChanged ? withOneOffMoved(withOwn) : withOwn;
  const listed = listFor({ calendar, snoozed_until, skips: live.flatMap(({ listedAs }) => listedAs ?? []) }, reached);

  const { moves } = movesOf(calendar);
  const isAhead = (exception: Exception): boolean =>
    listed.has(exception) ||
    moves.some((move) => move.exception === exception && move.to >= reached) ||
    exception.of.some((name) => spanOfName(calendar, name)[1] >= reached);
  const past = live.filter((exception) => !isAhead(exception));
  const forgotten = [
    ...past.filter(({ to }) => to === undefined).slice(0, -PAST_KEPT.skips),
    ...past.filter(({ to }) => to !== undefined).slice(0, -PAST_KEPT.moves),
  ];
  const kept = live
    .filter((exception) => !forgotten.includes(exception))
    .map((exception) => ({ ...exception, listedAs: listed.get(exception) }));
  const skips = [...new Set(kept.flatMap(({ listedAs }) => listedAs ?? []))].sort();
  return { calendar: withOwnExceptions(calendar, kept), skips: skips.length > 0 ? skips : null, snoozed_until };
}

/** What release 2 must not send, should it claim the schedule's executions during a deploy or after a rollback. */
function listFor(row: Exceptions, reached: number): Map<Exception, string> {
  // Release 2 goes on from a run that was brought forward to its usual time, and would send it twice (P2).
  const early = movesOf(row.calendar).moves.filter(({ from, to }) => to < from && isRecurring(row.calendar));
  const listed = [...early.map(({ exception, from }) => ({ exception, name: iso(from) })), ...skipsOf(row)];
  const ahead = listed.filter(({ name }) => spanOfName(row.calendar, name)[1] >= reached);
  return new Map(ahead.map(({ exception, name }) => [exception, name]));
}

function isRecurring({ kind }: Calendar): boolean {
  return kind !== "once";
}
