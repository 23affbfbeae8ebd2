import type { Execution } from "../../contract/executions.js";
import { iso } from "../../core/time.js";
import { connect } from "../connection.js";
import { type Action, EXIT } from "../context.js";
import { fieldsOf } from "../fields.js";
import { shortTime, table } from "../output.js";
import { tableOf } from "../show.js";
import { EXECUTION_COLUMNS } from "./executions.js";

const LATEST_FAILURES = 5;
const DAY = 86_400_000;

/** Fails only when the scheduler does, so that a script can tell that from a consumer's trouble. */
export const status: Action = async (context, options) => {
  const client = await connect(context);
  const filter = fieldsOf(options);
  const from = iso(context.clock.now() - DAY);
  const [health, metrics, { executions: failures }] = await Promise.all([
    client.getHealth({ retries: 0 }),
    client.getMetrics(filter),
    client.listExecutions({ ...filter, status: "failed", from, limit: LATEST_FAILURES }),
  ]);
  const { overdue, waiting, retrying, longest_wait_secs, lateness_ms: late } = metrics;
  const longestWait = longest_wait_secs === null ? "" : `. The oldest has waited ${longest_wait_secs} s.`;
  const summary = table([
    ["Scheduler", `${health.status}. ${health.detail}`],
    ["Last tick", shortTime(health.last_tick_at) ?? "never"],
    ["Schedules", counts(metrics.by_status)],
    ["Held up", counts({ overdue, waiting, "awaiting a retry": retrying }) + longestWait],
    ["Last 24 hours", `${metrics.outcomes_capped ? "at least " : ""}${counts(metrics.outcomes)}`],
    ["Lateness", late.p50 === null ? null : `median ${late.p50} ms, p95 ${late.p95} ms, worst ${late.max} ms`],
  ]);
  context.output.result({ health, metrics, failures }, [...summary, ...failureLines(failures)]);
  return health.status === "ok" ? EXIT.ok : EXIT.failed;
};

function counts(byName: Record<string, number>): string {
  const parts = Object.entries(byName).filter(([, count]) => count > 0);
  return parts.map(([name, count]) => `${count.toLocaleString("en-US")} ${name}`).join(", ") || "none";
}

function failureLines(failures: Execution[]): string[] {
  if (failures.length === 0) return [];
  return [
    "",
    "Latest failures:",
    ...tableOf(failures, EXECUTION_COLUMNS),
    "For all: tickless executions --status failed --since 24h",
  ];
}
