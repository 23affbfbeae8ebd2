import { html } from "hono/html";
import { LIMITS } from "../../contract/limits.js";
import type { Metrics } from "../../contract/status.js";
import type { Trouble, TroubleKind } from "../../operations/monitoring/trouble.js";
import type { Content, Html } from "../visit.js";
import type { Fact } from "./blocks.js";
import { NOTHING } from "./time.js";
import { troubleCount } from "./trouble.js";
import { duration, number } from "./words.js";

const CAP = LIMITS.countedExecutions;

export function tile(figure: Content, below: Content): Html {
  return html`<span class="figure">${figure}</span><span class="sub">${below}</span>`;
}

export function metricTiles(metrics: Metrics, trouble: Trouble[]): Fact[] {
  const { by_status, overdue, waiting, outcomes, lateness_ms, outcomes_capped } = metrics;
  const { p50, p95 } = lateness_ms;
  const count = (kind: TroubleKind): number => troubleCount(trouble, kind);
  // The metrics begin on the hour, and count further than the trouble does, so either may know of more.
  const ended = Math.max(outcomes.failed + outcomes.missed, count("failed") + count("missed"));
  const wrong = ended + count("skipped") + count("retrying") + count("paused");
  const runs = outcomes.success + wrong;
  // Rounded down, so that 100% means that nothing went wrong.
  const rate = runs > 0 ? `${Math.floor((outcomes.success * 1000) / runs) / 10}%` : NOTHING;
  const sampled = outcomes_capped && ", of a sample";
  return [
    ["Overdue", tile(number(overdue, CAP), `${number(waiting, CAP)} held back`)],
    [
      "Success rate",
      tile(rate, runs > 0 ? [`${number(outcomes.success)} of ${number(runs)} runs`, sampled] : "no runs"),
    ],
    [
      "Lateness p95",
      p50 === null || p95 === null ? tile(NOTHING, "no runs") : tile(duration(p95), ["p50 ", duration(p50), sampled]),
    ],
    ["Active schedules", tile(number(by_status.pending + by_status.running), `${number(by_status.paused)} paused`)],
  ];
}
