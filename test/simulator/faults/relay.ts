import { unreachable } from "../../../src/testing/network.js";
import type { Stage } from "../stage.js";

export const isRelayCall = ({ url }: { url: string }) => url.endsWith("/engine/relay");

/** A Worker's calls to its own address. The invocation that one starts acts for its caller, and has its clock. */
export function disturbRelay({ world, chance, callerOf, spellOf, strikes, note }: Stage) {
  world.intercept("webhook", async (call, proceed) => {
    if (!isRelayCall(call)) return proceed();
    const { id: invocation, skewMs } = call.invocation;
    await world.sleep(chance.between(1, 5));
    if (spellOf("relay-refused")) {
      note("relay-refused", { invocation });
      return new Response("error code: 1042", { status: 403 });
    }
    const answer = proceed();
    const relay = Object.assign(world.invocations.at(-1), { skewMs });
    callerOf.set(relay.id, invocation);
    const response = await answer;
    if (!strikes("relay-breaks", 0.3)) return response;

    // Its requests are sent, and its headers or its stream are lost.
    note("relay-breaks", { invocation, relay: relay.id });
    if (chance.happens(0.5)) throw unreachable("connection reset");
    return new Response(
      new ReadableStream({ start: (stream) => stream.error(unreachable("connection reset")) }),
      response,
    );
  });
}
