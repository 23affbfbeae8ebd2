import { TicklessError } from "../../contract/errors.js";
import type { Invocation } from "../../engine/invocation.js";
import { isSameSecret } from "../../engine/keyring.js";
import { readSnapshot, type Snapshot } from "../../engine/wakeups/metrics-snapshot.js";
import { judgeTick, type Tick } from "./health.js";

export interface Vitals {
  tick: Tick;
  /** Null until the first sweep. */
  snapshot: Snapshot | null;
}

/** For a monitor, which asks often: one Redis command, and no query. */
export async function readVitals(invocation: Invocation, token: string | undefined): Promise<Vitals> {
  const { settings } = invocation;
  if (!settings.metricsToken || !isSameSecret(token ?? "", settings.metricsToken)) {
    throw new TicklessError(
      "unauthorized",
      "Metrics need TICKLESS_METRICS_TOKEN to be set, and sent as a bearer token.",
    );
  }
  invocation.warmWindow.allowDistance();
  const stored = await readSnapshot(invocation).catch(() => null);
  return { tick: judgeTick(invocation, stored?.heartbeat), snapshot: stored?.snapshot ?? null };
}
