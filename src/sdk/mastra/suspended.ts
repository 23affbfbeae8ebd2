import { TicklessApiError } from "../api-error.js";
import { type CallbackOptions, callBack, reportOutcome } from "../callback.js";
import type { Outcome } from "../outcome.js";
import type { Fires } from "./fires.js";
import type { Runner } from "./runner.js";
import { isFinal, outcomeOf } from "./workflow-runs.js";

const CUT_OFF: Outcome = { status: "failed", error: "The resumed run has stopped moving." };

/** Tells Tickless what has become of a run that it knows as suspended. Any other run is left alone. */
export async function reportSuspended(
  fires: Fires,
  runner: Runner,
  runId: string,
  via: CallbackOptions,
): Promise<void> {
  const fire = await fires.read(runId);
  if (!fire?.suspended || fire.target.type !== "workflow") return;
  const runs = runner.runsOf(fire.target.workflowId);
  if (!runs) return;
  const { callbackUrl } = fire.suspended;
  const stored = await runs.read(runId);
  const outcome: Outcome = stored ? outcomeOf(stored) : { status: "cancelled" };
  try {
    if (isFinal(outcome)) {
      await reportOutcome(callbackUrl, outcome, via);
      await fires.remove(fire);
    } else if (stored?.status === "running" && runs.msUntilAbandoned(stored) <= 0) {
      // The retry restarts it.
      await reportOutcome(callbackUrl, CUT_OFF, via);
    } else {
      // A callback's address expires, and each answer has a new one.
      const receipt = await callBack(callbackUrl, { status: "suspended" }, via);
      if (receipt) await fires.save({ ...fire, suspended: { callbackUrl: receipt.callback_url } });
    }
  } catch (error) {
    const isUnwanted = error instanceof TicklessApiError && /cancelled|deleted|is success/.test(error.detail);
    if (!isUnwanted) throw error;
    await fires.remove(fire);
  }
}
