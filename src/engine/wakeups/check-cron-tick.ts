import type { Check } from "../../contract/doctor.js";
import { iso } from "../../core/time.js";
import type { Invocation } from "../invocation.js";

/** The doctor's verdict on a tick that the platform's cron trigger runs. */
export function checkCronTick(
  { clock, settings }: Pick<Invocation, "clock" | "settings">,
  heartbeat: number | null,
  isDatabaseReady: boolean,
): Check {
  const name = "tick";
  const ageSecs = heartbeat === null ? Number.POSITIVE_INFINITY : Math.round((clock.now() - heartbeat) / 1000);
  if (ageSecs <= settings.nodeStaleThresholdSecs) {
    return { name, status: "ok", detail: `The last tick was ${ageSecs} s ago.` };
  }
  if (!isDatabaseReady) return { name, status: "skipped", detail: "No tick can finish until the database works." };
  const detail =
    heartbeat === null
      ? "No tick has ever run: the cron trigger is missing, or has not fired yet."
      : `No tick has finished since ${iso(heartbeat)}: the cron trigger has stopped, or is too slow.`;
  const fix = [
    `It must fire every ${settings.tickIntervalSecs} s, the value of TICKLESS_TICK_INTERVAL_SECS.`,
    "Cloudflare: add `crons` under `triggers` in the wrangler configuration. A new trigger can take 15 minutes to start.",
    `Vercel Pro: add /engine/tick to \`crons\` in vercel.json${settings.cronSecret ? "" : ", and set CRON_SECRET"}.`,
    "Vercel Hobby: run `npx tickless tick-schedule`, and wait for its first tick.",
  ].join("\n");
  return { name, status: "failed", detail, fix };
}
