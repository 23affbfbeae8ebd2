import { unreachable } from "../../src/testing/network.js";
import type { Call, World } from "../support/world.js";

export const isSettle = (call: Call) => call.body.includes("settle_executions");
export const isScheduleWrite = (call: Call) => call.body.includes("write_schedules");

/** Fails the matching queries until the returned function is called. */
export function failQueries(world: World, matches: (call: Call) => boolean) {
  return world.intercept("postgres", (call, proceed) =>
    matches(call) ? Promise.reject(unreachable("connection reset")) : proceed(),
  );
}

/** Runs `meanwhile` once, just before the first matching query reaches the database. */
export function beforeQuery(world: World, matches: (call: Call) => boolean, meanwhile: (call: Call) => unknown) {
  const remove = world.intercept("postgres", async (call, proceed) => {
    if (matches(call)) {
      remove();
      await meanwhile(call);
    }
    return proceed();
  });
}

export const answerAfter = (world: World, delayMs: number) => () => world.sleep(delayMs).then(() => new Response("ok"));

/** How many occurrences the history accounts for. */
export const occurrencesIn = (history: { missed_count: number | null }[]) =>
  history.reduce((sum, row) => sum + (row.missed_count ?? 1), 0);
