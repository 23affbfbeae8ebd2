// P10, for the bad neighbours themselves. That they harm nobody else is what all the other rules check.
import type { Evidence } from "../evidence.js";
import { type Case, type Complain, nameOf, seconds } from "./case.js";
import { isStillHeld } from "./held.js";

/** A schedule that cannot be planned pauses at its first run, and says why. */
export function checkDamaged(schedule: Case, complain: Complain) {
  const { damage, deliveries, listed, rows } = schedule;
  if (listed?.status !== "paused" || !listed.pauseReason) {
    complain("P10 bad row", `the schedule is ${listed?.status}, for the reason ${listed?.pauseReason}`);
  }
  const [run] = rows;
  if (!run) return complain("P1 nothing lost", "the run that was due is not in the history");
  if (run.finishedAt === null && !isStillHeld(schedule, run))
    complain("P1 nothing stranded", `${nameOf(run)} is still ${run.status}`);
  // A timing that cannot be read may hold a rule against this very run.
  if ((damage === "unknown-kind" || damage === "no-timing") && deliveries.length > 0) {
    complain("P10 bad row", `${nameOf(deliveries[0])} was sent, although its timing cannot be read`);
  }
}

/** Every write of the steady load is accepted, and the last one for each key stands. */
export function checkWriteLoad({ loadWrites, schedules }: Evidence, complain: Complain) {
  const wanted = new Map<string, number>();
  for (const { status, sentAt, keys, runAt } of loadWrites) {
    if (status >= 300) complain("no unexplained error", `the batch at ${seconds(sentAt)} was answered with ${status}`);
    else for (const key of keys) wanted.set(key, runAt);
  }
  for (const [key, runAt] of wanted) {
    const times = schedules.filter((listed) => listed.key === key).map(({ nextRunAt }) => nextRunAt);
    if (times.length === 1 && times[0] === runAt) continue;
    complain(
      "P9 a yes means it happens",
      `${key} was set for ${seconds(runAt)}, and is listed for ${times.map(seconds)}`,
    );
  }
}
