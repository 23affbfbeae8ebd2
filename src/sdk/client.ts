import type { EraseResult } from "../contract/erase.js";
import type { Occurrence } from "../contract/occurrences.js";
import { connect, path, requireScopeValues } from "./api.js";
import type { ClientOptions, TicklessClient } from "./client-types.js";
import { iterate } from "./pages.js";

export type { App, AppManifest, SyncResult } from "../contract/apps.js";
export type { PutCalendar, WorkingDayCalendar } from "../contract/calendars.js";
export type { Event } from "../contract/events.js";
export type { Attempt, Execution, ExecutionQuery } from "../contract/executions.js";
export type { ApiKey, CreateKey } from "../contract/keys.js";
export type { Occurrence } from "../contract/occurrences.js";
export type { CreateSchedule, Schedule, ScheduleQuery, UpdateSchedule } from "../contract/schedules.js";
export type { SendSignal, SignalReceipt, Step } from "../contract/sequences.js";
export type { Health, Metrics } from "../contract/status.js";
export type { Warning } from "../contract/warnings.js";
export type { PutWorkflow, UpdateWorkflow, Workflow } from "../contract/workflows.js";
export { type ApiErrorCode, TicklessApiError } from "./api-error.js";
export { callBack } from "./callback.js";
export type { ClientOptions, TicklessClient } from "./client-types.js";
export type { CallOptions, EditOptions, Tagged, WriteOptions } from "./transport.js";

const REPEATABLE = { repeatable: true };
const ONCE = { once: true };

/** One method for each route of the API, under the route's name in the OpenAPI document. */
export function createClient(clientOptions: ClientOptions): TicklessClient {
  const ask = connect(clientOptions);
  const client: TicklessClient = {
    createSchedule: (body, options) => ask("POST", "/schedules", options, { body, ...ONCE }),
    createSchedules: (body, options) => ask("POST", "/schedules/batch", options, { body, ...ONCE }),
    listSchedules: (query, options) => ask("GET", "/schedules", { ...query, ...options }),
    iterateSchedules: (query, options) =>
      iterate("schedules", query, (page) => client.listSchedules({ ...query, ...page }, options)),
    getMetrics: (query, options) => ask("GET", "/schedules/metrics", { ...query, ...options }),
    bulkSchedules: (body, options) => ask("POST", "/schedules/bulk", options, { body }),
    previewSchedule: (body, options) => ask("POST", "/schedules/preview", options, { body, ...REPEATABLE }),
    getSchedule: (id, options) => ask("GET", path`/schedules/${id}`, options),
    updateSchedule: (id, body, options) => ask("PATCH", path`/schedules/${id}`, options, { body }),
    cancelSchedule: (id, options) => ask("DELETE", path`/schedules/${id}`, options, REPEATABLE),
    deleteSchedule: (id, options) => ask("DELETE", path`/schedules/${id}/hard`, options),
    pauseSchedule(id, { until, reason, in_bulk, ...options } = {}) {
      const body = { until, reason, in_bulk };
      return ask("POST", path`/schedules/${id}/pause`, options, { body, ...ONCE });
    },
    resumeSchedule: (id, options) => ask("POST", path`/schedules/${id}/resume`, options, REPEATABLE),
    skipSchedule: (id, body, options) => ask("POST", path`/schedules/${id}/skip`, options, { body, ...ONCE }),
    unskipSchedule: (id, options) => ask("DELETE", path`/schedules/${id}/skip`, options, REPEATABLE),
    moveSchedule: (id, body, options) => ask("POST", path`/schedules/${id}/move`, options, { body, ...ONCE }),
    unmoveSchedule: (id, options) => ask("DELETE", path`/schedules/${id}/move`, options, REPEATABLE),
    snoozeSchedule: (id, body, options) => ask("POST", path`/schedules/${id}/snooze`, options, { body, ...ONCE }),
    unsnoozeSchedule: (id, options) => ask("DELETE", path`/schedules/${id}/snooze`, options, REPEATABLE),
    triggerSchedule: (id, options) => ask("POST", path`/schedules/${id}/trigger`, options, ONCE),
    backfillSchedule: (id, body, options) => ask("POST", path`/schedules/${id}/backfill`, options, { body, ...ONCE }),
    sendSignal: (id, body, options) => ask("POST", path`/schedules/${id}/signals`, options, { body, ...ONCE }),
    listScheduleExecutions: (id, query, options) =>
      ask("GET", path`/schedules/${id}/executions`, { ...query, ...options }),
    iterateScheduleExecutions: (id, query, options) =>
      iterate("executions", query, (page) => client.listScheduleExecutions(id, { ...query, ...page }, options)),
    listOccurrences: (query, options) => ask("GET", "/occurrences", { ...query, ...options }),
    iterateOccurrences: (query, options) =>
      iterate<"occurrences", Occurrence>("occurrences", query, (page) =>
        client.listOccurrences({ ...query, ...page }, options),
      ),
    listEvents: (query, options) => ask("GET", "/events", { ...query, ...options }),
    iterateEvents: (query, options) =>
      iterate("events", query, (page) => client.listEvents({ ...query, ...page }, options)),

    listExecutions: (query, options) => ask("GET", "/executions", { ...query, ...options }),
    iterateExecutions: (query, options) =>
      iterate("executions", query, (page) => client.listExecutions({ ...query, ...page }, options)),
    retryExecutions: (body, options) => ask("POST", "/executions/retry", options, { body, ...ONCE }),
    getExecution: (id, options) => ask("GET", path`/executions/${id}`, options),
    cancelExecution: (id, options) => ask("POST", path`/executions/${id}/cancel`, options),
    retryExecution: (id, options) => ask("POST", path`/executions/${id}/retry`, options, ONCE),
    wakeExecution: (id, body, options) => ask("POST", path`/executions/${id}/wake`, options, { body, ...ONCE }),

    listWorkflows: (query, options) => ask("GET", "/workflows", { ...query, ...options }),
    iterateWorkflows: (query, options) => iterate("workflows", query, (page) => client.listWorkflows(page, options)),
    putWorkflow: (id, body, options) => ask("PUT", path`/workflows/${id}`, options, { body }),
    getWorkflow: (id, options) => ask("GET", path`/workflows/${id}`, options),
    updateWorkflow: (id, body, options) => ask("PATCH", path`/workflows/${id}`, options, { body }),
    deleteWorkflow: (id, options) => ask("DELETE", path`/workflows/${id}`, options),
    getWorkflowSecret: (id, options) => ask("GET", path`/workflows/${id}/secret`, options),
    rotateWorkflowSecret: (id, body, options) => ask("POST", path`/workflows/${id}/secret/rotate`, options, { body }),
    pauseWorkflow: (id, { reason, ...options } = {}) =>
      ask("POST", path`/workflows/${id}/pause`, options, { body: reason ? { reason } : undefined, ...REPEATABLE }),
    resumeWorkflow: (id, options) => ask("POST", path`/workflows/${id}/resume`, options, REPEATABLE),

    listReconcileSet: (id, query, options) => ask("GET", path`/workflows/${id}/reconcile`, { ...query, ...options }),
    reconcileRows: (id, body, options) =>
      ask("POST", path`/workflows/${id}/reconcile`, options, { body, ...REPEATABLE }),
    cancelUnlisted: (id, body, options) =>
      ask("POST", path`/workflows/${id}/reconcile/cancel`, options, { body, ...REPEATABLE }),

    listCalendars: (query, options) => ask("GET", "/calendars", { ...query, ...options }),
    iterateCalendars: (query, options) => iterate("calendars", query, (page) => client.listCalendars(page, options)),
    putCalendar: (id, body, options) => ask("PUT", path`/calendars/${id}`, options, { body }),
    getCalendar: (id, options) => ask("GET", path`/calendars/${id}`, options),
    deleteCalendar: (id, options) => ask("DELETE", path`/calendars/${id}`, options),

    syncApp: (id, body, options) => ask("PUT", path`/apps/${id}`, options, { body }),
    listApps: (query, options) => ask("GET", "/apps", { ...query, ...options }),
    iterateApps: (query, options) => iterate("apps", query, (page) => client.listApps(page, options)),
    getApp: (id, options) => ask("GET", path`/apps/${id}`, options),
    deleteApp: (id, options) => ask("DELETE", path`/apps/${id}`, options),

    async createKey(body, options) {
      requireScopeValues(body);
      return ask("POST", "/keys", options, { body });
    },
    listKeys: (query, options) => ask("GET", "/keys", { ...query, ...options }),
    iterateKeys: (query, options) => iterate("keys", query, (page) => client.listKeys(page, options)),
    revokeKey: (id, options) => ask("DELETE", path`/keys/${id}`, options),
    async erase(body, options) {
      requireScopeValues(body);
      let count = 0;
      for (let more = true; more; ) {
        const page: EraseResult = await ask("POST", "/erase", options, { body, ...REPEATABLE });
        count += page.count;
        more = page.more;
      }
      return { count, more: false };
    },
    resealSecrets: (options) => ask("POST", "/secrets/reseal", options, REPEATABLE),

    exportSchedules: (query, options) => ask("GET", "/export/schedules", { ...query, ...options }),
    exportWorkflows: (query, options) => ask("GET", "/export/workflows", { ...query, ...options }),
    exportSequences: (query, options) => ask("GET", "/export/sequences", { ...query, ...options }),
    exportSignals: (query, options) => ask("GET", "/export/signals", { ...query, ...options }),
    restoreSequence: (id, body, options) => ask("PUT", path`/schedules/${id}/sequences`, options, { body }),

    diagnose: (options) => ask("GET", "/doctor", options),
    nudgeInbox: (options) => ask("POST", "/inbox/nudge", options, { repeatable: true }),
    sendProbe: (options) => ask("POST", "/doctor/probes", options),
    getProbe: (id, options) => ask("GET", path`/doctor/probes/${id}`, options),
    adoptDatabase: (options) => ask("POST", "/database/adopt", options, REPEATABLE),
    getHealth: (options) => ask("GET", "/health", options, { anyStatus: true }),
  };
  return client;
}
