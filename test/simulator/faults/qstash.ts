import type { Invocation } from "../../support/invocations.js";
import { unreachable } from "../../support/network.js";
import { HOUR, SECOND, START } from "../calendars.js";
import type { Stage } from "../stage.js";

interface Message {
  headers: Record<string, string>;
  body: string;
}

export function disturbQstash(stage: Stage) {
  const { world, chance, now, spellOf, strikes, note } = stage;
  /** By body. A wake that is held up is a fault of the write that armed it. */
  const publishers = new Map<string, Invocation | undefined>();

  world.intercept("qstash", async ({ invocation, json }, proceed) => {
    if (spellOf("qstash-down")) {
      note("qstash-down", invocation);
      return chance.happens(0.3) ? world.never() : new Response("upstream unavailable", { status: 503 });
    }
    if (spellOf("qstash-quota")) {
      note("qstash-quota", invocation);
      const headers = { "ratelimit-limit": "1000", "ratelimit-remaining": "0" };
      return Response.json({ error: "daily ratelimit exceeded" }, { status: 429, headers });
    }

    const messages: Message[] = json;
    const refused = strikes("qstash-item-fails") ? chance.between(0, messages.length - 1) : null;
    if (refused !== null) messages.splice(refused, 1);
    for (const message of messages) mistime(stage, message, invocation);
    const replies = await (await proceed({ body: JSON.stringify(messages) })).json();
    for (const [index, { body }] of messages.entries()) {
      const { slot, helper } = JSON.parse(body);
      if (replies[index].deduplicated) continue;
      publishers.set(body, invocation);
      stage.evidence.wakes.push({ at: now(), slot: slot * SECOND - START, isHelper: helper !== undefined });
    }
    if (refused !== null) {
      note("qstash-item-fails", invocation);
      replies.splice(refused, 0, { error: "internal error" });
    }
    if (!strikes("qstash-answer-lost")) return Response.json(replies);
    note("qstash-answer-lost");
    throw unreachable("connection reset");
  });

  world.intercept("wake", async ({ body }, proceed) => {
    const outage = spellOf("qstash-down");
    if (outage) {
      note("qstash-down", publishers.get(body));
      await stage.sleepUntil(outage.until);
    }
    await world.sleep(chance.between(5, 60));
    if (strikes("qstash-repeats")) {
      note("qstash-repeats");
      world.clock.after(chance.pick([0, 30, 2500, 15_000]), () => void proceed().catch(() => {}));
    }
    return proceed();
  });
}

/** A dropped message is accepted, and so makes its repeats duplicates, but it never arrives. */
function mistime({ chance, now, strikes, note }: Stage, { headers }: Message, invocation?: Invocation) {
  const fault = (["qstash-drops", "qstash-early", "qstash-late"] as const).find((kind) => strikes(kind, 0.7));
  if (!fault) return;
  const due = Math.max(Number(headers["upstash-not-before"] ?? 0) * SECOND - START, now());
  const error = fault === "qstash-drops" ? 24 * HOUR : chance.pick([1, 3, 10, 25, 90]) * SECOND;
  const time = fault === "qstash-early" ? due - error : due + error;
  headers["upstash-not-before"] = String(Math.floor((START + time) / SECOND));
  note(fault, invocation, due);
}
