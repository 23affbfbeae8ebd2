import { TicklessError } from "../../contract/errors.js";
import type { Invocation } from "../../engine/invocation.js";
import { isSameSecret } from "../../engine/keyring.js";
import type { Snapshot } from "../../engine/wakeups/metrics-snapshot.js";
import { judgeTick, type Tick } from "./health.js";

export interface Vitals {
  tick: Tick;
  /** Null until the first sweep. */
  snapshot: Snapshot | null;
}

/** For a monitor, which asks often: one call for the hints, and no query. */
export async function readVitals(invocation: Invocation, token: string | undefined): Promise<Vitals> {
  const { settings } = invocation;
  if (!settings.metricsToken || !isSameSecret(token ?? "", settings.metricsToken)) {
    throw new TicklessError(
      "unauthorized",
      "Metrics need TICKLESS_METRICS_TOKEN to be set, and sent as a bearer token.",
    );
  }
  const stored = await invocation.wakeups.monitor.readSnapshot().catch(() => null);
  return { tick: judgeTick(invocation, stored?.heartbeat), snapshot: stored?.snapshot ?? null };
}
