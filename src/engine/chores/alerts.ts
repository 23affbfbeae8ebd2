import { DEFAULT_POLICY, EMPTY_CONTENT } from "../../core/defaults.js";
import { iso, slotOf } from "../../core/time.js";
import { findUnreported, markReported } from "../../store/monitoring/alerts.js";
import { expectStillStored, findFailing, markFailingReported } from "../../store/monitoring/failing.js";
import { type ScheduleCreation, writeSchedules } from "../../store/schedules/write.js";
import { findWorkflow } from "../../store/workflows/workflows.js";
import type { Invocation } from "../invocation.js";
import { writeAndWake } from "../wakeups/write.js";
import { summarise } from "./alert-summary.js";

const MAX_INCIDENTS = 2000;
/** Older incidents are ignored, or turning alerts on would report the whole history. */
const LOOK_BACK_MS = 7 * 86_400_000;

/** An alert is a hidden one-off schedule, so it is signed, retried and recorded like any other webhook. */
export async function raiseAlert({ clock, database, settings, wakeups }: Invocation): Promise<void> {
  const workflowId = settings.alertWorkflow;
  if (!workflowId) return;
  const now = clock.now();
  const ended = await findUnreported(database, now - LOOK_BACK_MS, MAX_INCIDENTS);
  const failing = await findFailing(database, now, MAX_INCIDENTS);
  const incidents = [...ended, ...failing];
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
      automatic_retries: true,
      priority: 1_000_000,
      workflow_id: workflowId,
      key: null,
      label: "Alert",
      tenant_id: null,
      workspace_id: null,
      user_id: null,
      timing: { run_at: iso(at) },
      calendar: { kind: "once", timezone: null, at },
      content: JSON.stringify({ ...EMPTY_CONTENT, params: summarise(incidents, settings.url) }),
    },
  };
  const after = [
    markReported(ended.map(({ id }) => id)),
    expectStillStored(failing.map(({ schedule_id }) => schedule_id)),
    markFailingReported(now, [...new Set(failing.map(({ workflow_id }) => workflow_id))]),
  ];
  await writeAndWake(wakeups, () => writeSchedules(database, now, { creations: [alert], after }));
}
