// What an app has committed is noticed in time, and takes effect once and in order.
import { SECOND } from "../calendars.js";
import type { Evidence } from "../evidence.js";
import { TICK } from "../fault-kinds.js";
import { type Complain, seconds } from "./case.js";

/** This covers the calls that read an entry, and the simulator's own polling. */
const READING = SECOND;
/** Platforms run the cron trigger up to this long after the minute. */
const TRIGGER_DELAY = 4 * SECOND;

export function checkInbox(evidence: Evidence, complain: Complain) {
  const { entries, strikes, plan } = evidence;
  for (const { committedAt, readAt, isNudged } of entries) {
    const name = `the entry committed at ${seconds(committedAt)}`;
    if (readAt === null) complain("P1 nothing stranded", `${name} was never read`);
    const bound = READING + (isNudged || plan.wakeups === "timer" ? 2 * SECOND : TICK + TRIGGER_DELAY);
    // Once the last fault is over, a dead reader's turn may have to end, and then one tick must be enough.
    const faults = strikes.filter(({ at, until }) => at <= readAt && until >= committedAt - TICK);
    const latest = Math.max(committedAt + bound, ...faults.map(({ until }) => until + TICK + 10 * SECOND));
    if (readAt > latest) complain("P4 commit noticed", `${name} was read at ${seconds(readAt)}`);
  }
  checkStories(evidence, complain);
}

function checkStories({ appWrites, schedules }: Evidence, complain: Complain) {
  const lastByKey = new Map(appWrites.filter(({ what }) => what === "set" || what === "cancel").map((w) => [w.key, w]));
  for (const [key, { what, runAt }] of lastByKey) {
    const times = schedules.flatMap((listed) => (listed.key === key && listed.nextRunAt) || []);
    if (times.join() === (what === "set" ? String(runAt) : "")) continue;
    complain("P9 order of commits", `${key} ended with a ${what}, and is listed for ${times.map(seconds)}`);
  }

  const keyless = schedules.filter(({ key }) => key === null);
  for (const { runAt } of appWrites.filter(({ what }) => what === "keyless")) {
    const count = keyless.filter(({ nextRunAt }) => nextRunAt === runAt).length;
    if (count !== 1) complain("P2 entry applied once", `the timer for ${seconds(runAt)} is listed ${count} times`);
  }
  const wrong = appWrites.filter(({ what }) => what === "wrong").length;
  const failed = keyless.filter(({ status }) => status === "failed").length;
  if (failed !== wrong)
    complain("P9 refusal recorded", `${wrong} entries were wrong, and ${failed} are listed as refused`);
}
