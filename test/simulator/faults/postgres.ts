import { unreachable } from "../../../src/testing/network.js";
import { MAX_WAKE_UP } from "../fault-kinds.js";
import type { Stage } from "../stage.js";

const DATABASE_TIMEOUT = 15_000;
/** Far sooner than Neon suspends, so that a short run meets many cold starts. */
const SUSPENDS_AFTER = 10_000;

export function disturbPostgres(stage: Stage) {
  const { world, chance, now, spellOf, strikes, note } = stage;
  let awakeAt = 0;
  let lastQueryAt = 0;

  world.intercept("postgres", async (call, proceed) => {
    const invocation = call.invocation?.id;
    const failure = spellOf("postgres-down") ? "postgres-down" : strikes("postgres-flaky", 0.4) && "postgres-flaky";
    if (failure) {
      const hangs = chance.happens(0.2);
      note(failure, { invocation, until: now() + (hangs ? DATABASE_TIMEOUT : 0) });
      if (hangs) return world.never();
      if (chance.happens(0.5)) throw unreachable("connection refused");
      return Response.json({ message: "the database system is starting up", code: "57P03" }, { status: 400 });
    }
    if (spellOf("postgres-slow") && now() - lastQueryAt > SUSPENDS_AFTER) {
      awakeAt = now() + chance.between(300, MAX_WAKE_UP);
    }
    lastQueryAt = now();
    if (awakeAt > now()) {
      note("postgres-slow", { invocation, until: awakeAt });
      await stage.sleepUntil(awakeAt);
    }

    const response = await proceed();
    if (!strikes("postgres-answer-lost", 0.4)) return response;
    note("postgres-answer-lost", { invocation });
    throw unreachable("connection reset");
  });
}
