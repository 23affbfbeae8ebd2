import type { Invocation } from "../invocation.js";
import { describeError } from "../log.js";
import { raiseAlert } from "./alerts.js";
import { tendGatesAndWake } from "./gates.js";
import { recordMetrics } from "./metrics.js";
import { replanCalendars } from "./replan-calendars.js";
import { resealSecrets } from "./reseal.js";
import { applyRetention } from "./retention.js";

/**
 * Chores run after a sweep, while Postgres is awake anyway. Each is bounded, and one that fails does not stop the
 * others.
 */
export async function doChores(invocation: Invocation): Promise<void> {
  const chores = {
    calendars: () => replanCalendars(invocation),
    alerts: () => raiseAlert(invocation),
    reseal: async () => invocation.settings.previousSecrets.length > 0 && resealSecrets(invocation),
    metrics: () => recordMetrics(invocation),
    gates: () => tendGatesAndWake(invocation),
    retention: () => applyRetention(invocation),
  };
  for (const [chore, run] of Object.entries(chores)) {
    try {
      await run();
    } catch (error) {
      invocation.log({ level: "error", event: "chore_failed", chore, error: describeError(error) });
    }
  }
}
