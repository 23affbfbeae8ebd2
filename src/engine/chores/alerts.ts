import type { Alert, AlertCounts } from "../../contract/webhook.js";
import { DEFAULT_POLICY, EMPTY_CONTENT } from "../../core/defaults.js";
import { iso, slotOf } from "../../core/time.js";
import { findUnreported, type Incident, markReported } from "../../store/alerts.js";
import { findWorkflow } from "../../store/workflows.js";
import { type ScheduleCreation, writeSchedules } from "../../store/write-schedules.js";
import type { Invocation } from "../invocation.js";
import type { Writer } from "../writer.js";

const MAX_INCIDENTS = 2000;
const MAX_SCHEDULES_LISTED = 100;
const MAX_WORKFLOWS_IN_TEXT = 10;
/** Turning alerts on does not report the whole history. */
const LOOK_BACK_MS = 7 * 86_400_000;
const KINDS = ["failed", "missed", "skipped"] as const;

/** An alert is a hidden one-off schedule, so it is signed, retried and recorded like any other webhook. */
export async function raiseAlert({ clock, database, settings }: Invocation, writer: Writer): Promise<void> {
  const workflowId = settings.alertWorkflow;
  if (!workflowId) return;
  const now = clock.now();
  const incidents = await findUnreported(database, now - LOOK_BACK_MS, MAX_INCIDENTS);
  if (incidents.length === 0) return;
  if (!(await findWorkflow(database, workflowId))) {
    throw new Error(`TICKLESS_ALERT_WORKFLOW names no workflow. Create it with PUT /workflows/${workflowId}.`);
  }
  const at = slotOf(now) * 1000;
  const alert: ScheduleCreation = {
    is_alert: true,
    state: "active",
    next: at,
    settings: {
      ...DEFAULT_POLICY,
      max_retries: 10,
      priority: 1_000_000,
      workflow_id: workflowId,
      key: null,
      label: "Alert",
      tenant_id: null,
      workspace_id: null,
      user_id: null,
      timing: { run_at: iso(at) },
      calendar: { kind: "once", timezone: null, at },
      content: JSON.stringify({ ...EMPTY_CONTENT, params: summarise(incidents) }),
    },
  };
  const after = [markReported(incidents.map(({ id }) => id))];
  await writer.write(() => writeSchedules(database, now, { creations: [alert], after }));
}

function summarise(incidents: Incident[]): Alert {
  let room = MAX_SCHEDULES_LISTED;
  const lines = [`Tickless: ${inWords(countsOf(incidents))}.`];
  const workflows = groupBy(incidents, "workflow_id").map(([workflow_id, ofWorkflow], index) => {
    const bySchedule = groupBy(ofWorkflow, "schedule_id");
    const schedules = bySchedule.slice(0, room).map(([schedule_id, ofSchedule]) => {
      const last = ofSchedule.at(-1) as Incident;
      return {
        schedule_id,
        label: last.label,
        ...countsOf(ofSchedule),
        last_execution_id: last.id,
        last_error: last.error,
      };
    });
    room -= schedules.length;
    // Ids only: a label or an error could mention a whole channel in a chat.
    const ids =
      bySchedule
        .slice(0, 5)
        .map(([id]) => id)
        .join(", ") + (bySchedule.length > 5 ? ", …" : "");
    const counts = countsOf(ofWorkflow);
    if (index < MAX_WORKFLOWS_IN_TEXT) lines.push(`${workflow_id}: ${inWords(counts)} (schedule ${ids})`);
    return { workflow_id, ...counts, schedules };
  });
  return { text: lines.join("\n"), ...countsOf(incidents), workflows };
}

function groupBy<Key extends keyof Incident>(incidents: Incident[], key: Key): [Incident[Key], Incident[]][] {
  const groups = new Map<Incident[Key], Incident[]>();
  for (const incident of incidents) {
    const group = groups.get(incident[key]) ?? [];
    groups.set(incident[key], group);
    group.push(incident);
  }
  return [...groups];
}

function countsOf(incidents: Incident[]): AlertCounts {
  const counts = { failed: 0, missed: 0, skipped: 0 };
  for (const { status, occurrences } of incidents) counts[status] += occurrences;
  return counts;
}

function inWords(counts: AlertCounts): string {
  return KINDS.filter((kind) => counts[kind] > 0)
    .map((kind) => `${counts[kind]} ${kind}`)
    .join(", ");
}
