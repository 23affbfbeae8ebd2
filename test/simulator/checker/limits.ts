import type { Delivery, Evidence } from "../evidence.js";
import { HELD_WORKFLOW } from "../workflows.js";
import { type Case, type Complain, nameOf, seconds } from "./case.js";

export function checkOverlap(schedule: Case, complain: Complain) {
  const { overlap } = schedule.policy;
  if (overlap === "allow") return;
  const crowd = findCrowd(schedule.evidence, schedule.deliveries, 1);
  if (crowd) complain("overlap", crowd);
  if (overlap !== "queue") return;
  const inTurn = holdingAPlace(schedule.evidence, schedule.deliveries).filter(
    (delivery) => delivery.trigger === "schedule" && schedule.reopenings(delivery).length === 0,
  );
  const overtaken = inTurn.find((delivery, index) => delivery.occurrence < inTurn[index - 1]?.occurrence);
  if (overtaken) complain("overlap", `${nameOf(overtaken)} was overtaken in its queue`);
}

export function checkHold(evidence: Evidence, complain: Complain) {
  const [pause, resume] = evidence.holds;
  for (const claim of evidence.claims.filter(({ workflow }) => workflow === HELD_WORKFLOW)) {
    if (claim.trigger === "manual" || !(pause?.answeredAt < claim.at && claim.at < resume?.sentAt)) continue;
    complain("P5 a stop holds", `${nameOf(claim)} was claimed while its workflow was paused`);
  }
}

/** The drain cannot know when such a request ends. */
const wentByBrokenObject = ({ strikes }: Evidence, { objectCall }: Delivery) =>
  Boolean(objectCall) && strikes.some((hit) => hit.objectCall === objectCall);

/** A cancel, a deletion or a sender object that breaks frees a place, although the request may go on. */
function holdingAPlace(evidence: Evidence, deliveries: Delivery[]) {
  const withdrawals = evidence.calls.filter(({ action }) => action === "cancel-run" || action === "delete");
  return deliveries.filter(
    (each) =>
      !wentByBrokenObject(evidence, each) &&
      !withdrawals.some(({ key, executionId }) => key === each.key && (executionId ?? each.id) === each.id),
  );
}

export function findCrowd(evidence: Evidence, deliveries: Delivery[], most: number, isBound = (_: Delivery) => true) {
  const counted = holdingAPlace(evidence, deliveries);
  for (const { at } of counted.filter(isBound)) {
    const busy = counted.filter((other) => other.at <= at && at < other.busyUntil);
    if (busy.length > most) return `${busy.map(nameOf).join(", ")} all ran at ${seconds(at)}`;
  }
  return null;
}

/** P7: a second has one wake however much is due in it, and with healthy consumers few helpers. */
export function checkCost({ wakes, strikes, deliveries, plan }: Evidence, complain: Complain) {
  const slots = wakes.filter(({ isHelper }) => !isHelper);
  for (const wake of slots) {
    // QStash forgets a deduplication id after ten minutes.
    const twin = slots.find((other) => other !== wake && other.slot === wake.slot);
    if (twin && Math.abs(twin.at - wake.at) < 600_000) complain("P7 cost", `${seconds(wake.slot)} was armed twice`);
  }
  if (strikes.length > 0) return;
  const busySeconds = new Set(deliveries.map(({ at }) => Math.floor(at / 1000))).size;
  // A free Worker has subrequests for some 20 webhooks, and fewer if they come one by one.
  const most =
    busySeconds +
    (plan.host === "workers-free" ? deliveries.length / 5 : plan.answerMs[1] > 100 ? deliveries.length / 20 : 0);
  const helpers = wakes.length - slots.length;
  if (helpers > most) complain("P7 cost", `${helpers} helper wakes served ${busySeconds} seconds`);
}
