import { type Calendar, occurrencesOf } from "../calendars.js";
import type { ApiCall } from "../evidence.js";
import type { Case } from "./case.js";
import { movedRunOf } from "./moved-runs.js";

const CLAIM_LEAD = 100;

interface State {
  mode: "absent" | "active" | "paused" | "ended";
  calendar: Calendar;
}

/** A state that the schedule may have been in, at any time between the two. */
type Phase = State & { from: number; until: number };

export type Owed = ReturnType<typeof workOutOwed>;

/**
 * What a schedule owes, from its calendar and the API calls alone. While a call is on its way, the states before and
 * after it are both possible. An occurrence is `required` if all possible states have it, and `allowed` if any has.
 */
export function workOutOwed({ calendar, calls, changes, claims, skew, isCreatedLater, evidence }: Case) {
  const phases: Phase[] = [{ mode: isCreatedLater ? "absent" : "active", calendar, from: 0, until: Infinity }];
  const current = () => phases.filter(({ until }) => until === Infinity);
  const required = new Set<number>();
  const allowed = new Set<number>();

  for (const call of calls.flatMap(withItsEnd)) {
    const before = current();
    for (const phase of before) {
      const state = stateAfter(phase, call);
      if (!state) continue;
      phases.push({ ...state, from: call.sentAt - skew, until: Infinity });
      if (call.status < 300 || call.action === "delete") phase.until = call.answeredAt + skew;
      if (call.action !== "resume" || phase.calendar.kind !== "once") continue;
      // A one-off whose time passed during the pause fires on resume.
      if (phase.calendar.at <= call.answeredAt + skew) allowed.add(phase.calendar.at);
      if (phase.calendar.at <= call.sentAt - skew && before.length === 1) required.add(phase.calendar.at);
    }
    if (call.action !== "backfill") continue;
    for (const time of occurrencesOf(calendar)) if (call.from <= time && time <= call.to) allowed.add(time);
  }

  const fires = new Map(phases.map((phase) => [phase, phase.mode === "active" ? occurrencesOf(phase.calendar) : []]));
  for (const time of new Set([...fires.values()].flat())) {
    if (time > evidence.endedAt) continue;
    const possible = phases.filter(({ from, until }) => from <= time && time <= until);
    const firing = possible.filter((phase) => fires.get(phase)?.includes(time));
    if (firing.length > 0) allowed.add(time);
    if (firing.length === possible.length) required.add(time);
  }
  // P5 holds from the claim, which may be one round trip ahead of its second.
  for (const { at, occurrence } of claims.filter((claim) => claim.occurrence - claim.at <= CLAIM_LEAD)) {
    const wasOwed = (phase: Phase) => phase.from <= at && at <= phase.until && fires.get(phase)?.includes(occurrence);
    if (at < occurrence && phases.some(wasOwed)) allowed.add(occurrence);
  }
  // A schedule that is overdue when its working days are edited catches up by the edited ones.
  for (const call of calls.filter(({ action }) => action === "edit-days")) {
    const waiting = nextOccurrenceAt(changes, call.sentAt);
    for (const time of occurrencesOf(call.calendar)) if (waiting < time && time <= call.sentAt) allowed.add(time);
  }
  // checkMovedRun says which of a moved run's two times is owed.
  const moved = movedRunOf({ calls });
  for (const time of moved?.times ?? []) {
    required.delete(time);
    if (moved.possible.includes(time)) allowed.add(time);
    else allowed.delete(time);
  }
  return { required, allowed, finalStates: current() };
}

/** The occurrence that was the schedule's next at that time, or Infinity if it had none. */
function nextOccurrenceAt(changes: Case["changes"], time: number) {
  const states = changes.filter(({ trigger, at }) => trigger === "schedule" && at < time);
  const newest = Math.max(...states.map(({ occurrence }) => occurrence));
  return states.findLast(({ occurrence }) => occurrence === newest)?.status === "pending" ? newest : Infinity;
}

/** A pause with an end is resumed just in time for an occurrence at that instant. */
function withItsEnd(call: ApiCall): ApiCall[] {
  if (call.action !== "pause" || !call.until) return [call];
  const at = Math.max(call.until - 1, call.answeredAt);
  return [call, { ...call, action: "resume", sentAt: call.until - 1, answeredAt: at, status: 200 }];
}

function stateAfter({ mode, calendar }: State, call: ApiCall): State | null {
  if (call.action === "create") return { mode: "active", calendar };
  if (mode === "absent" || mode === "ended") return null;
  if (call.action === "retime" || call.action === "edit-days") return { mode, calendar: call.calendar };
  if (call.action === "pause") return { mode: "paused", calendar };
  if (call.action === "resume") return mode === "paused" ? { mode: "active", calendar } : null;
  return call.action === "cancel" || call.action === "delete" ? { mode: "ended", calendar } : null;
}
