import {
  dateOf,
  firesMoreThanDaily,
  formatDate,
  instantOf,
  isReadable,
  nextOccurrence,
  nextUnskipped,
  readMoment,
  showTime,
  skipOfDate,
  snoozedRun,
  spanOfSkip,
  zoneOf,
} from "../../calendar/index.js";
import { TicklessError } from "../../contract/errors.js";
import type { Skip, Snooze } from "../../contract/occurrences.js";
import type { Schedule } from "../../contract/schedules.js";
import { iso } from "../../core/time.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { untilFresh } from "../../store/database.js";
import { recordScheduleEvent } from "../../store/events.js";
import * as store from "../../store/schedules/exceptions.js";
import { type ScheduleRow, selectSchedules } from "../../store/schedules/read.js";
import { type Sql, sql } from "../../store/sql.js";
import { authorize, type Call } from "../caller.js";
import { originOf } from "../events.js";
import { once, recording } from "../idempotency.js";
import { readUntil } from "../read-until.js";
import { SCHEDULE } from "../repeats.js";
import { requireFreeKey } from "./checks.js";
import { presentSchedule } from "./present.js";
import { skipsFrom } from "./present-exceptions.js";
import { guardScheduleCount } from "./quota.js";
import { loadSchedule, type ScheduleRef } from "./read.js";
import { guardRunInterval } from "./run-quota.js";

const MAX_SKIPS = 100;

/** The last of the statements makes the change, and may return further times in `due`. */
type Plan = (current: ScheduleRow, now: number) => Promise<{ statements: Sql[]; due: number[] } | null>;

export function skipSchedule(call: Call, ref: ScheduleRef, { at }: Skip): Promise<Schedule> {
  return change(call, ref, "skip", async (current, now) => {
    if (current.state !== "active" && current.state !== "paused") throw wrongState(current, "has no run to skip");
    const { skip, first } = at ? skipAt(current, at, now) : skipOfNextRun(current, now);
    if (current.skips?.includes(skip)) return null;
    const skips = [...skipsOwed(current, now), skip].sort();
    if (skips.length > MAX_SKIPS) {
      throw new TicklessError(
        "invalid_input",
        `The schedule has ${MAX_SKIPS} skips ahead. Pause it, or use calendar_id.`,
      );
    }
    return { statements: [store.skipOccurrence(now, current, first, skips)], due: [] };
  });
}

export function snoozeSchedule(call: Call, ref: ScheduleRef, input: Snooze): Promise<Schedule> {
  return change(call, ref, "snooze", async (current, now) => {
    const isRefused = current.state === "paused" ? !input.keep_paused : current.state === "cancelled";
    if (isRefused) throw wrongState(current, "cannot be snoozed");
    const until = readUntil(call, input.until, current.calendar, now);
    const reopens = current.state === "completed" || current.state === "failed";
    if (reopens) await requireFreeKey(call, current);
    const skips = skipsOwed(current, now).filter((skip) => skip !== iso(until));
    const guards = [
      ...(await guardScheduleCount(call, reopens ? 1 : 0)),
      ...(await guardRunInterval(call, current.id, until)),
    ];
    return { statements: [...guards, store.snoozeSchedule(now, current, until, skips)], due: [until] };
  });
}

function change(call: Call, ref: ScheduleRef, action: "skip" | "snooze", plan: Plan): Promise<Schedule> {
  const scope = authorize(call, "schedules:write");
  const attempt = async (): Promise<Schedule> => {
    const current = await loadSchedule(call, scope, ref);
    const now = call.clock.now();
    const planned = await plan(current, now);
    if (!planned) return presentSchedule(current);
    const { row } = await writeAndWake(call.wakeups, async () => {
      const results = await recording(call, { schedules: [{ id: current.id }] }).batch<ScheduleRow[][]>([
        ...planned.statements,
        recordScheduleEvent(now, current.id, action, originOf(call)),
        selectSchedules(now, sql`s.id = ${current.id}`),
      ]);
      const [{ due = [] }] = results[planned.statements.length - 1] as unknown as [{ due?: number[] }];
      return { due: [...planned.due, ...due], row: results.at(-1)?.[0] as ScheduleRow };
    });
    return presentSchedule({ ...row, calendar: current.calendar });
  };
  return once(call, SCHEDULE, () => untilFresh(attempt));
}

/** An engine that is behind has yet to reach some skips whose time has passed. */
function skipsOwed(current: ScheduleRow, now: number): string[] {
  return skipsFrom(current, Math.min(current.next_occurrence ?? now, now));
}

interface NewSkip {
  skip: string;
  /** The first run that it covers. */
  first: number;
}

function skipOfNextRun(current: ScheduleRow, now: number): NewSkip {
  const snooze = snoozedRun(current);
  if (snooze !== null) return { skip: iso(snooze), first: snooze };
  if (current.state === "paused" && current.paused_until === null) throw wrongState(current, "has no next run");
  const next = hasOccurrencesLeft(current)
    ? nextUnskipped(current, lastReached(current, now, current.paused_until))
    : null;
  if (next !== null) return skipOf(current, next);
  const last = current.last_execution;
  const remedy =
    last?.status === "pending" ? ` To drop the one that waits, use POST /executions/${last.id}/cancel.` : "";
  throw new TicklessError("wrong_state", `The schedule has no run ahead to skip.${remedy}`);
}

function skipAt(current: ScheduleRow, at: string, now: number): NewSkip {
  const { calendar, snoozed_until } = current;
  const zone = zoneOf(calendar);
  const moment = readMoment(at, "at");
  const date = moment.form === "date" ? formatDate(dateOf(moment.value)) : undefined;
  const instant = instantOf(moment, "at", now, zone);
  const [from, to] = date ? spanOfSkip(calendar, date) : [instant, instant];
  const after = Math.max(from - 1, lastReached(current, now));
  const first = hasOccurrencesLeft(current) ? nextOccurrence(calendar, after) : null;
  if (snoozed_until === instant && !date) return { skip: iso(instant), first: instant };
  if (first !== null && first <= to)
    return date && calendar.kind !== "once" ? { skip: date, first } : skipOf(current, first);
  const hint = first === null ? "None follows it." : `The first after it is ${showTime(first, zone)}.`;
  const cause = date ? `${date} has no occurrence ahead` : `${showTime(instant, zone)} is not an occurrence ahead`;
  throw new TicklessError("invalid_time", `${cause}. ${hint}`, "at");
}

/** A rule that fires at most daily is skipped for the date, so that the skip outlasts a change of its time. */
function skipOf({ calendar }: ScheduleRow, first: number): NewSkip {
  const holdsForDate = calendar.kind !== "once" && !firesMoreThanDaily(calendar);
  return { skip: holdsForDate ? skipOfDate(calendar, first) : iso(first), first };
}

/** Occurrences after this instant can still be skipped. One that only its jitter holds back is among them. */
function lastReached(
  { next_occurrence, next_run_at, last_occurrence }: ScheduleRow,
  now: number,
  pausedUntil: number | null = null,
): number {
  if (next_occurrence !== null && next_occurrence <= now && (next_run_at ?? 0) > now) return next_occurrence - 1;
  return Math.max(now, last_occurrence ?? 0, (pausedUntil ?? 0) - 1);
}

function hasOccurrencesLeft({ calendar, state, next_occurrence }: ScheduleRow): boolean {
  return isReadable(calendar) && (state === "paused" || next_occurrence !== null);
}

function wrongState({ state }: ScheduleRow, consequence: string): TicklessError {
  const remedy = state === "paused" ? "Resume it first." : "Create a new one.";
  return new TicklessError("wrong_state", `The schedule is ${state}, so it ${consequence}. ${remedy}`);
}
