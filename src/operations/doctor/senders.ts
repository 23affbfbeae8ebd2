import type { Check } from "../../contract/doctor.js";
import { greet } from "../../engine/delivery/senders/call.js";
import { howToBind, SENDER_CLASS } from "../../engine/durable-objects.js";
import type { Invocation } from "../../engine/invocation.js";
import { describeError } from "../../engine/log.js";

/** A warning at worst, since webhooks go out without sender objects too. */
export async function checkSenders({ clock, settings }: Invocation): Promise<Check[]> {
  const { budget, senders } = settings;
  if (budget.width <= budget.connections) return [];
  const name = "senders";
  const cost = `so an invocation has only ${budget.connections} webhooks in flight, and not ${budget.width}.`;
  if (!senders) {
    const detail = `The Worker has no binding ${SENDER_CLASS.binding}, ${cost}`;
    return [{ name, status: "warning", detail, fix: howToBind(SENDER_CLASS) }];
  }
  try {
    await greet(clock, senders, senders.newUniqueId());
    return [{ name, status: "ok", detail: "A sender object answered." }];
  } catch (error) {
    const detail = `A sender object did not answer (${describeError(error)}), ${cost}`;
    const fix = `Check that ${SENDER_CLASS.binding} names the class ${SENDER_CLASS.className}, and that the account has not reached a spending limit.`;
    return [{ name, status: "warning", detail, fix }];
  }
}
