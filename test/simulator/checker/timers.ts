// P9, for a one-off under a key: what a 2xx accepted is sent, with its own content, and nothing else is.
import { SECOND } from "../calendars.js";
import type { Answer, Row } from "../evidence.js";
import type { TimerAction } from "../plan-calls.js";
import { type Case, type Complain, nameOf, seconds } from "./case.js";

/** A claim may be a little ahead of its second, and a write is seen a little after its time. */
const LEAD = 100;

type Setting = TimerAction & Answer;

/** The calls that may have set it. Only the first `keep` does, or one that finds no schedule under the key. */
function settingsOf({ calls }: Case) {
  return (calls as Setting[]).filter(({ how }, index) => how !== "keep" || index === 0);
}

/** A delay counts from some time during the call, and a second that has a run already gives way to the next. */
function timesOf({ delay, runAt, sentAt, answeredAt }: Setting, { skew, calls }: Case) {
  const [from, until] = runAt === undefined ? [sentAt + delay - skew, answeredAt + delay + skew] : [runAt, runAt];
  return { from: Math.floor(from / SECOND) * SECOND, until: until + calls.length * SECOND };
}

export function isTimerOccurrence(timer: Case, time: number) {
  return settingsOf(timer)
    .map((setting) => timesOf(setting, timer))
    .some(({ from, until }) => from <= time && time <= until);
}

/** Whether a one-off's run was cancelled by the call that moved it, or after that call, when the newer run fell due. */
export function wasMovedAway({ calls, changes, evidence, skew }: Case, { id, finishedAt }: Row, action: string) {
  const since = evidence.changesOf(id)[0]?.at ?? 0;
  const moves = calls.filter(
    (call) => call.action === action && call.answeredAt >= since && call.sentAt <= finishedAt + skew,
  );
  const isNewerDue = changes.some(
    (other) =>
      other.id !== id &&
      evidence.changesOf(other.id)[0].at > since &&
      Math.max(other.at, other.occurrence) - LEAD <= finishedAt + skew,
  );
  return moves.some(({ answeredAt }) => finishedAt <= answeredAt + skew || isNewerDue);
}

/** A move withdraws a waiting retry. A run that was under way may be retried only until the newer one begins. */
export function checkOldRuns({ changes, claims, wasHandedBack }: Case, complain: Complain) {
  const births = changes.filter((change, index) => changes.findIndex(({ id }) => id === change.id) === index);
  for (const claim of claims) {
    const earlier = changes.slice(0, changes.indexOf(claim));
    const newer = births
      .slice(births.findIndex(({ id }) => id === claim.id) + 1)
      .filter((each) => earlier.includes(each));
    for (const birth of newer) {
      const atTheMove = earlier.slice(0, earlier.indexOf(birth)).findLast(({ id }) => id === claim.id);
      const wasWaiting = atTheMove.attempt > 0 && atTheMove.status !== "running";
      const hasBegun = claims.some((other) => other.id === birth.id && other.at < claim.at && !wasHandedBack(other));
      if (wasWaiting) complain("P9 old run", `${nameOf(claim)} was retried although its timer had been moved`);
      else if (hasBegun) complain("P9 old run", `${nameOf(claim)} was claimed after the newer ${nameOf(birth)}`);
    }
  }
}

export function checkTimer(timer: Case, complain: Complain) {
  const { deliveries, claims, rows } = timer;
  const settings = settingsOf(timer);
  for (const delivery of deliveries) {
    const { id, revision, occurrence } = delivery;
    const setting = settings.find((each) => each.revision === revision);
    // New content with unchanged timing mends a waiting retry.
    const first = deliveries.find((other) => other.id === id);
    const isMended = setting?.runAt === occurrence;
    if (revision !== first.revision && !isMended)
      complain("P9 own content", `${nameOf(delivery)} changed from revision ${first.revision} to ${revision}`);
    const { from, until } = setting ? timesOf(setting, timer) : { from: Infinity, until: 0 };
    if (occurrence < from || occurrence > until)
      complain("P9 own content", `${nameOf(delivery)} had revision ${revision}, which was not for then`);
    const twin = deliveries.find((other) => other.revision === revision);
    if (twin.id !== id && !(setting?.how === "patch" && setting.tries > 1))
      complain("P9 one run", `revision ${revision} came as ${twin.id} and as ${id}`);
  }

  for (const [index, setting] of settings.entries()) {
    if (setting.status >= 300 || deliveries.some(({ revision }) => revision === setting.revision)) continue;
    const { from, until } = timesOf(setting, timer);
    const isItsRun = ({ occurrence }: { occurrence: number }) => from <= occurrence && occurrence <= until;
    const next = settings[index + 1];
    const wasSent = (id: string) => deliveries.some((delivery) => delivery.id === id);
    // A run whose attempts a fault used up is on record as failed, which the history's own rules judge.
    if (rows.some((row) => isItsRun(row) && row.status === "failed" && !wasSent(row.id))) continue;
    // So is one that a move withdrew while it waited for its retry.
    if (next && rows.some((row) => isItsRun(row) && row.status === "cancelled" && !wasSent(row.id))) continue;
    // The next call replaces a run that has not begun, and its promise is then the one to keep.
    const hadBegun = claims.some(
      (claim) =>
        isItsRun(claim) &&
        claim.at >= setting.sentAt &&
        claim.at < next?.sentAt &&
        !wasSent(claim.id) &&
        claim.attempt > 0 &&
        !timer.wasHandedBack(claim),
    );
    if (next && (!hadBegun || next.runAt === setting.runAt)) continue;
    // Content that came for a run already on its way is never sent, and its answer must say so.
    if (
      setting.warnings?.length &&
      setting.runAt !== undefined &&
      claims.some(({ occurrence }) => occurrence === setting.runAt)
    )
      continue;
    complain(
      "P9 a yes means it happens",
      `revision ${setting.revision}, for ${seconds(from)}, was accepted and never sent`,
    );
  }
}
