import { unreachable } from "../../../src/testing/network.js";
import { recordDeliveries } from "../consumers.js";
import type { Stage } from "../stage.js";

/** Calls to sender objects. The invocation that one starts acts for its caller, and has its clock. */
export function disturbSenders(stage: Stage) {
  const { world, chance, callerOf, spellOf, strikes, note } = stage;
  world.intercept("sender", async (call, proceed) => {
    const { id: invocation, skewMs } = call.invocation;
    await world.sleep(chance.between(1, 5));
    if (spellOf("sender-refused")) {
      note("sender-refused", { invocation });
      // The drain cannot know that these were not sent, so each is judged as a request that got no answer.
      for (const { url, headers, body } of call.json) {
        const request = { url, headers, json: JSON.parse(body), invocation: call.invocation };
        for (const delivery of recordDeliveries(stage, request)) delivery.busyUntil = stage.now();
      }
      throw unreachable("Durable Object is overloaded");
    }
    const answer = proceed();
    const objectCall = Object.assign(world.invocations.at(-1), { skewMs });
    callerOf.set(objectCall.id, invocation);
    const response = await answer;
    if (!strikes("sender-breaks", 0.3)) return response;

    // Its requests are sent, and its headers or its stream are lost.
    note("sender-breaks", { invocation, objectCall: objectCall.id });
    if (chance.happens(0.5)) throw unreachable("Durable Object reset");
    return new Response(
      new ReadableStream({ start: (stream) => stream.error(unreachable("Durable Object reset")) }),
      response,
    );
  });
}
