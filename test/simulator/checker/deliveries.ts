import { SNOOZE } from "../fault-kinds.js";
import { urlOf } from "../workflows.js";
import { type Case, type Complain, nameOf, seconds } from "./case.js";

/** How long after its claim a request may still be on its way. */
const ON_ITS_WAY = 10_000;

/** P2 and P3, as the consumer sees them. */
export function checkDeliveries(schedule: Case, isOccurrence: (time: number) => boolean, complain: Complain) {
  const { deliveries, policy } = schedule;
  for (const [index, delivery] of deliveries.entries()) {
    const { id, occurrence, attempt, at, trigger } = delivery;
    const name = `attempt ${attempt} of ${nameOf(delivery)}`;
    const earlier = deliveries.slice(0, index);
    const reopenings = schedule.reopenings(delivery);

    if (delivery.url !== urlOf(schedule.evidence.workflowOf(delivery.workflow))) complain("no redirect", delivery.url);
    if (!schedule.isDeleted && !schedule.rows.some((row) => row.id === id && row.occurrence === occurrence)) {
      complain("P1 nothing lost", `${name} arrived, but is not in the history`);
    }
    if (trigger !== "manual") {
      if (!isOccurrence(occurrence)) complain("P1 nothing invented", `${name} is no occurrence`);
      const twin = earlier.find((other) => other.trigger !== "manual" && other.occurrence === occurrence);
      if (twin && twin.id !== id) complain("P2 one id", `${name} came as ${twin.id} before`);
    }
    if (delivery.senderTime < occurrence) complain("P3 never early", `${name} left at ${seconds(delivery.senderTime)}`);

    const claim = schedule.claimOf(delivery);
    if (!claim || at - claim.at > ON_ITS_WAY) complain("P5 a stop holds", `${name} had no recent claim`);

    const sets = reopenings.reduce((sum, { tries }) => sum + tries, 1);
    const same = earlier.filter((other) => other.id === id);
    const snoozes = same.filter(({ said }) => said === "snooze").length;
    if (attempt - snoozes > sets * ((policy.max_retries ?? Infinity) + 1))
      complain("max_retries", `${name} is one too many`);
    if (same.some((other) => other.attempt === attempt)) complain("P2 exactly once", `${name} arrived twice`);
    const previous = same.at(-1);
    const wasFinal = previous?.said === "success" || previous?.said === "give-up";
    const isSnoozing = previous?.said === "snooze" && at + 2 * schedule.skew < previous.at + SNOOZE;
    if (!(wasFinal || isSnoozing) || reopenings.length > 0 || schedule.wentUnheard(previous)) continue;
    if (wasFinal) complain("P2 exactly once", `${name} follows a final answer, and no fault explains it`);
    else complain("P9 put off", `${name} came before its consumer's snooze had ended`);
  }
}

/** P9: once a move has answered, the schedule's work goes to its new workflow. */
export function checkMoves({ calls, claims, workflow }: Case, complain: Complain) {
  const moves = calls.filter((call) => call.action === "move");
  for (const claim of claims) {
    const done = moves.findLastIndex(({ status, answeredAt }) => status < 300 && answeredAt < claim.at);
    const possible = [{ workflow, sentAt: 0 }, ...moves].slice(done + 1).filter(({ sentAt }) => sentAt <= claim.at);
    if (possible.some((each) => each.workflow === claim.workflow)) continue;
    complain("P9 moved", `${nameOf(claim)} was claimed for ${claim.workflow}, and not for ${possible[0].workflow}`);
  }
}

/** P5: after a stop has answered or committed, only what was asked for afterwards is claimed. */
export function checkStops(schedule: Case, complain: Complain) {
  for (const [index, stop] of schedule.calls.entries()) {
    if (!["pause", "cancel", "delete"].includes(stop.action) || stop.status >= 300) continue;
    for (const claim of schedule.claims) {
      if (claim.at <= (stop.committedAt ?? stop.answeredAt) || Math.max(claim.at, claim.occurrence) >= stop.until)
        continue;
      const reopenings = schedule.reopenings(claim);
      const wasAskedFor = schedule.calls
        .slice(index + 1)
        .filter(({ sentAt }) => sentAt <= claim.at)
        .some(
          (call) =>
            call.action === "resume" ||
            reopenings.includes(call) ||
            (call.action === "trigger" &&
              claim.trigger === "manual" &&
              claim.occurrence >= call.sentAt - schedule.skew),
        );
      if (!wasAskedFor) complain("P5 a stop holds", `${nameOf(claim)} was claimed after the ${stop.action}`);
    }
  }
}
