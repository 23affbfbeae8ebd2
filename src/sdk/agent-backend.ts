import type { Backend } from "../agent/index.js";
import { ERROR_STATUS, type ErrorCode, TicklessError } from "../contract/errors.js";
import { TicklessApiError, type TicklessClient } from "./client.js";

export function restBackend(client: TicklessClient): Backend {
  return {
    listSchedules: (query) => client.listSchedules(query).catch(refuse),
    createSchedule: (body, idempotency) =>
      client
        .createSchedule(body, { idempotencyKey: idempotency?.key, idempotencySecs: idempotency?.secs })
        .catch(refuse),
    updateSchedule: (id, scope, body) => client.updateSchedule(id, body, scope).catch(refuse),
    previewSchedule: (body) => client.previewSchedule(body).catch(refuse),
    skipSchedule: (id, scope, body) => client.skipSchedule(id, body, scope).catch(refuse),
    unskipSchedule: (id, scope, query) => client.unskipSchedule(id, { ...scope, ...query }).catch(refuse),
    moveSchedule: (id, scope, body) => client.moveSchedule(id, body, scope).catch(refuse),
    snoozeSchedule: (id, scope, body) => client.snoozeSchedule(id, body, scope).catch(refuse),
    listOccurrences: (query) => client.listOccurrences(query).catch(refuse),
    listCalendars: () => client.listCalendars().catch(refuse),
    getSchedule: (id, scope) => client.getSchedule(id, scope).catch(refuse),
    pauseSchedule: (id, scope) => client.pauseSchedule(id, scope).catch(refuse),
    resumeSchedule: (id, scope) => client.resumeSchedule(id, scope).catch(refuse),
    cancelSchedule: (id, scope) => client.cancelSchedule(id, scope).catch(refuse),
    deleteSchedule: (id, scope) => client.deleteSchedule(id, scope).catch(refuse),
    getExecution: (id) => client.getExecution(id).catch(refuse),
  };
}

/** Turns a problem back into the refusal that it was made from. */
function refuse(error: unknown): never {
  if (error instanceof TicklessApiError && error.code === "preview_deployment") {
    throw new TicklessError("forbidden", error.detail, "allowPreview", { cause: error });
  }
  if (!(error instanceof TicklessApiError && Object.hasOwn(ERROR_STATUS, error.code))) throw error;
  const { code, detail, field } = error;
  const reason = field ? detail.slice(`${field}: `.length) : detail;
  throw new TicklessError(code as ErrorCode, reason, field, { cause: error });
}
