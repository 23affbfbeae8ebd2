/** `GET /metrics`, in Prometheus's text format. */
import type { Hono } from "hono";
import { TicklessError } from "../contract/errors.js";
import { countByStatus, LATENESS_BOUNDS_MS, type Snapshot } from "../engine/wakeups/metrics-snapshot.js";
import type { Wording } from "../engine/wakeups/wakeups.js";
import { readVitals, type Vitals } from "../operations/monitoring/vitals.js";
import type { AppEnv } from "./env.js";
import { bearerToken } from "./request.js";

/** What follows the metric's name, such as its labels, and the value. */
type Sample = [suffix: string, value: number];

const OUTCOMES = ["success", "failed", "cancelled", "skipped", "missed"] as const;
const HEADERS = { "content-type": "text/plain; version=0.0.4; charset=utf-8", "cache-control": "no-store" };

export function routes(router: Hono<AppEnv>): void {
  router.get("/metrics", async (c) => {
    const vitals = await readVitals(c.env, bearerToken(c.req.raw));
    const families = [
      ...ofTick(vitals, c.env.wakeups.monitor.wording),
      ...(vitals.snapshot ? ofSnapshot(vitals.snapshot) : []),
    ];
    return new Response(families.join(""), { headers: HEADERS });
  });
  router.all("*", () => {
    throw new TicklessError("method_not_allowed", "Use GET /metrics.");
  });
}

function ofTick({ tick: { state, lastAt } }: Vitals, { keeper, keeperGauge }: Wording): string[] {
  const isKeeperUp = state !== "unknown";
  return [
    gauge(keeperGauge, `Whether ${keeper} answered this scrape. If not, nothing else is known.`, Number(isKeeperUp)),
    gauge("tick_up", "Whether a tick has finished lately.", isKeeperUp ? Number(state === "alive") : null),
    gauge("last_tick_timestamp_seconds", "When the last tick finished.", lastAt && lastAt / 1000),
  ];
}

function ofSnapshot(snapshot: Snapshot): string[] {
  const { outcomes, trouble, waiting_since = null } = snapshot;
  const schedules = Object.entries(countByStatus(snapshot));
  const retrying = trouble.filter((each) => each.retrying > 0);
  return [
    gauge("snapshot_timestamp_seconds", "When Postgres was last read for these metrics.", snapshot.takenAt / 1000),
    family("schedules", "gauge", "Schedules.", labelled("status", schedules)),
    gauge("overdue_executions", "Executions that should have started by now.", snapshot.overdue),
    gauge("waiting_executions", "Executions held back by a paused workflow, a limit or overlap.", snapshot.waiting),
    gauge(
      "waiting_since_timestamp_seconds",
      "When the one that has waited longest should have started, or gone on.",
      waiting_since && waiting_since / 1000,
    ),
    gauge("retrying_executions", "Executions that await a retry.", snapshot.retrying),
    family(
      "executions_total",
      "counter",
      "Executions that have ended.",
      labelled(
        "status",
        OUTCOMES.map((status) => [status, outcomes[status] ?? 0]),
      ),
    ),
    family("lateness_seconds", "histogram", "How late scheduled runs started.", latenessSamples(snapshot)),
    family(
      "workflow_retrying_executions",
      "gauge",
      "Open executions of a workflow whose attempts so far have failed.",
      labelled(
        "workflow_id",
        retrying.map((each) => [each.workflow_id, each.retrying]),
      ),
    ),
    family(
      "workflow_last_failure_timestamp_seconds",
      "gauge",
      "When a run of the workflow last failed, was missed, or was skipped for overlap.",
      labelled(
        "workflow_id",
        trouble.flatMap(({ workflow_id, last_ended_at }) =>
          last_ended_at ? [[workflow_id, last_ended_at / 1000]] : [],
        ),
      ),
    ),
  ];
}

function latenessSamples({ lateness }: Snapshot): Sample[] {
  let count = 0;
  const buckets = [...LATENESS_BOUNDS_MS.map((ms) => ms / 1000), "+Inf"].map((bound, band): Sample => {
    count += lateness.bands[band] ?? 0;
    return [`_bucket{le="${bound}"}`, count];
  });
  return [...buckets, ["_sum", lateness.sumMs / 1000], ["_count", count]];
}

/** No id or status holds a control character, so JSON quotes them as the format does. */
function labelled(label: string, values: [string, number][]): Sample[] {
  return values.map(([text, value]) => [`{${label}=${JSON.stringify(text)}}`, value]);
}

function gauge(name: string, help: string, value: number | null): string {
  return family(name, "gauge", help, value === null ? [] : [["", value]]);
}

function family(name: string, type: string, help: string, samples: Sample[]): string {
  if (samples.length === 0) return "";
  const lines = samples.map(([suffix, value]) => `tickless_${name}${suffix} ${value}\n`);
  return `# HELP tickless_${name} ${help}\n# TYPE tickless_${name} ${type}\n${lines.join("")}`;
}
