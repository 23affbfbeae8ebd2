import { unreachable } from "../../../src/testing/network.js";
import type { Stage } from "../stage.js";

export function disturbRedis({ world, chance, spellOf, strikes, note }: Stage) {
  let lastRead: string | undefined;

  world.intercept("redis", async (call, proceed) => {
    const { json } = call;
    const invocation = call.invocation?.id;
    if (strikes("redis-wiped", 0.15)) {
      note("redis-wiped");
      await world.wipeRedis();
    }
    if (spellOf("redis-down")) {
      note("redis-down", { invocation });
      return chance.happens(0.5) ? world.never() : Promise.reject(unreachable("connection refused"));
    }
    if (spellOf("redis-quota")) {
      note("redis-quota", { invocation });
      return Response.json({ error: "ERR max requests limit exceeded" }, { status: 400 });
    }

    const [command] = json;
    // A replica that lags: it answers as it did before, and catches up when the spell ends.
    if (command === "mget" && lastRead && spellOf("redis-stale")) {
      note("redis-stale", { invocation });
      return new Response(lastRead);
    }
    // A failover that loses writes which were acknowledged.
    if (command !== "mget" && command !== "zrange" && spellOf("redis-forgets")) {
      note("redis-forgets", { invocation });
      return Response.json(Array.isArray(command) ? json.map(() => ({ result: "OK" })) : { result: "OK" });
    }

    const response = await proceed();
    if (strikes("redis-answer-lost", 0.5)) {
      note("redis-answer-lost");
      throw unreachable("connection reset");
    }
    if (command !== "mget") return response;
    lastRead = await response.text();
    return new Response(lastRead);
  });
}
