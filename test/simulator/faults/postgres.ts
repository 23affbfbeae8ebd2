import { unreachable } from "../../support/network.js";
import { START } from "../calendars.js";
import { MAX_WAKE_UP } from "../fault-kinds.js";
import type { Stage } from "../stage.js";

const DATABASE_TIMEOUT = 15_000;
/** Far sooner than Neon suspends, so that a short run meets many cold starts. */
const SUSPENDS_AFTER = 10_000;

export function disturbPostgres(stage: Stage) {
  const { world, chance, now, spellOf, strikes, note } = stage;
  let awakeAt = 0;
  let lastQueryAt = 0;

  watchClaims(stage);
  world.intercept("postgres", async ({ invocation }, proceed) => {
    const failure = spellOf("postgres-down") ? "postgres-down" : strikes("postgres-flaky", 0.4) && "postgres-flaky";
    if (failure) {
      const hangs = chance.happens(0.2);
      note(failure, invocation, now(), now() + (hangs ? DATABASE_TIMEOUT : 0));
      if (hangs) return world.never();
      if (chance.happens(0.5)) throw unreachable("connection refused");
      return Response.json({ message: "the database system is starting up", code: "57P03" }, { status: 400 });
    }
    if (spellOf("postgres-slow") && now() - lastQueryAt > SUSPENDS_AFTER) {
      awakeAt = now() + chance.between(300, MAX_WAKE_UP);
      note("postgres-slow", undefined, now(), awakeAt);
    }
    lastQueryAt = now();
    if (awakeAt > now()) await stage.sleepUntil(awakeAt);

    const response = await proceed();
    if (!strikes("postgres-answer-lost", 0.4)) return response;
    note("postgres-answer-lost", invocation);
    throw unreachable("connection reset");
  });
}

/** P5 speaks of claims, which neither a consumer nor the history shows. */
function watchClaims({ world, evidence, now, claimListeners }: Stage) {
  world.intercept("postgres", async (call, proceed) => {
    const response = await proceed();
    if (!response.ok) {
      const { code, message } = await response.clone().json();
      if (code !== "TL409") evidence.surprises.push(`Postgres refused a statement: ${code} ${message}`);
    }
    if (!response.ok || !call.body.includes("claim_due_executions")) return response;
    const text = await response.text();
    const { executions } = JSON.parse(JSON.parse(text).rows[0][0]);
    for (const { id, key, workflow_id: workflow, trigger, attempt, verdict, scheduled_for } of executions) {
      claimListeners.get(key)?.();
      if (verdict !== "deliver") continue;
      evidence.claims.push({ id, key, workflow, trigger, attempt, occurrence: scheduled_for - START, at: now() });
    }
    return new Response(text, response);
  });
}
