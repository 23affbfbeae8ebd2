import { unreachable } from "../../../src/testing/network.js";
import { HOUR, SECOND, START } from "../calendars.js";
import type { Strike } from "../evidence.js";
import type { Stage } from "../stage.js";
import { readWake, watchQstash } from "../watch.js";

interface Message {
  headers: Record<string, string>;
  body: string;
}

const PUBLISH_TIMEOUT = 3 * SECOND;

function hit(messages: { body: string }[], invocation: number | undefined): Partial<Strike> {
  const wakes = messages.map(({ body }) => readWake(body));
  const slots = wakes.filter(({ isHelper }) => !isHelper).map(({ slot }) => slot);
  return { invocation, slots, hitHelper: slots.length < wakes.length };
}

export function disturbQstash(stage: Stage) {
  const { world, chance, now, spellOf, strikes, note } = stage;
  const wakeOf = watchQstash(stage);

  world.intercept("qstash", async ({ invocation, json }, proceed) => {
    const messages: Message[] = json;
    if (spellOf("qstash-down")) {
      const hangs = chance.happens(0.3);
      note("qstash-down", { ...hit(messages, invocation?.id), until: now() + (hangs ? PUBLISH_TIMEOUT : 0) });
      return hangs ? world.never() : new Response("upstream unavailable", { status: 503 });
    }
    if (spellOf("qstash-quota")) {
      note("qstash-quota", hit(messages, invocation?.id));
      const headers = { "ratelimit-limit": "1000", "ratelimit-remaining": "0" };
      return Response.json({ error: "daily ratelimit exceeded" }, { status: 429, headers });
    }

    const refused = strikes("qstash-item-fails") ? chance.between(0, messages.length - 1) : null;
    if (refused !== null) note("qstash-item-fails", hit(messages.splice(refused, 1), invocation?.id));
    for (const message of messages) mistime(stage, message, invocation?.id);
    const replies = await (await proceed({ body: JSON.stringify(messages) })).json();
    if (refused !== null) replies.splice(refused, 0, { error: "internal error" });
    if (!strikes("qstash-answer-lost")) return Response.json(replies);
    note("qstash-answer-lost");
    throw unreachable("connection reset");
  });

  world.intercept("wake", async (call, proceed) => {
    const outage = spellOf("qstash-down");
    if (outage) {
      note("qstash-down", hit([call], wakeOf(call.body)?.publisher));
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
function mistime({ chance, now, strikes, note }: Stage, message: Message, invocation: number | undefined) {
  const fault = (["qstash-drops", "qstash-early", "qstash-late"] as const).find((kind) => strikes(kind, 0.7));
  if (!fault) return;
  const due = Math.max(Number(message.headers["upstash-not-before"] ?? 0) * SECOND - START, now());
  const error = fault === "qstash-drops" ? 24 * HOUR : chance.pick([1, 3, 10, 25, 90]) * SECOND;
  const time = fault === "qstash-early" ? due - error : due + error;
  message.headers["upstash-not-before"] = String(Math.floor((START + time) / SECOND));
  note(fault, { ...hit([message], invocation), at: due, until: due });
}
