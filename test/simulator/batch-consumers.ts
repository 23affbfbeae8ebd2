// How a consumer answers a batch, given how it would behave towards a single webhook.
import type { Behaviour } from "./consumers.js";
import type { Delivery } from "./evidence.js";
import { type Fault, SNOOZE } from "./fault-kinds.js";
import type { Stage } from "./stage.js";

/** What an item's result says, and what that means. An item with no result has failed with the batch. */
const RESULTS: [object | undefined, Delivery["said"]][] = [
  [{ status: "success", result: "\0 \ud800" }, "success"],
  [{ status: "failed", error: "\0 \ud800" }, "failure"],
  [{ status: "failed", retry: false }, "give-up"],
  [{ status: "snoozed", retry_after_secs: SNOOZE / 1000 }, "snooze"],
  [{ status: "unheard-of" }, "failure"],
  [undefined, "failure"],
];

export function answerBatch(stage: Stage, items: Delivery[], callbackUrls: string[], behave: Behaviour, fault?: Fault) {
  if (fault === "consumer-calls-back") {
    return Promise.all(items.map((item, index) => behave(stage, item, callbackUrls[index]))).then(([first]) => first);
  }
  const mayAnswerEach = fault === "consumer-fails" || fault === "consumer-snoozes" || fault === "consumer-malformed";
  return mayAnswerEach && stage.chance.happens(0.6)
    ? answerEach(stage, items)
    : answerWhole(stage, items, behave, fault);
}

async function answerEach({ chance, now, world }: Stage, items: Delivery[]) {
  const results = {};
  for (const item of items) {
    [results[item.id], item.said] = chance.pick(RESULTS);
    item.batch.failedWhole = results[item.id] === undefined;
    item.busyUntil = now() + 20;
  }
  await world.sleep(20);
  return Response.json({ results });
}

async function answerWhole(stage: Stage, items: Delivery[], behave: Behaviour, fault?: Fault) {
  const whole = { ...items[0] };
  const answering = behave(stage, whole, "");
  const say = (said: Delivery["said"]) => {
    for (const item of items) {
      Object.assign(item, { said, busyUntil: whole.busyUntil });
      item.batch.failedWhole = said === "failure" || said === "nothing";
    }
  };
  // A body that never ends may hold failures, and a refusal for good may be meant for another item.
  const isRetried =
    fault === "consumer-drips" || fault === "consumer-huge" || (whole.said === "give-up" && items.length > 1);
  say(isRetried ? "failure" : whole.said);
  const response = await answering;
  if (fault === "consumer-malformed" && (await response.clone().text()).startsWith('{"open"')) say("failure");
  return response;
}
