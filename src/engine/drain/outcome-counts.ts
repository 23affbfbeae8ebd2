import type { FencedOutcome } from "../../store/executions/settle.js";
import type { Log } from "../log.js";

/** Counts what becomes of a drain's executions, for its line in the log, and logs each failed attempt. */
export class OutcomeCounts {
  readonly counts: { claimed: number } & Partial<Record<string, number>> = { claimed: 0 };

  constructor(private readonly log: Log) {}

  add({ id, schedule_id, workflow_id, attempt, status, parked, unstarted, snoozed, report }: FencedOutcome): void {
    const waits = parked ? "parked" : unstarted ? "handed_back" : snoozed ? "snoozed" : "retrying";
    const kind = status === "pending" ? waits : status;
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
    if (kind !== "failed" && kind !== "retrying") return;
    const details = { execution_id: id, schedule_id, workflow_id, attempt, http_status: report?.http_status };
    this.log({ level: "warn", event: "attempt_failed", ...details, will_retry: kind === "retrying" });
  }
}
