import type { Backend } from "../agent/index.js";
import { Move, OccurrenceQuery, Skip, Snooze, Undo } from "../contract/occurrences.js";
import { parseInput } from "../contract/parse.js";
import * as contract from "../contract/schedules.js";
import { withWarnings } from "../contract/warnings.js";
import { listCalendars } from "../operations/calendars.js";
import type { Call } from "../operations/caller.js";
import { watchForCopy } from "../operations/database-copy.js";
import { getExecution } from "../operations/executions/executions.js";
import { withIdempotencyKey } from "../operations/idempotency.js";
import { listOccurrences } from "../operations/schedules/agenda.js";
import * as change from "../operations/schedules/change.js";
import { createSchedule } from "../operations/schedules/create.js";
import { moveSchedule } from "../operations/schedules/move.js";
import { previewSchedule } from "../operations/schedules/preview.js";
import { getSchedule, listSchedules, type ScheduleRef } from "../operations/schedules/read.js";
import { skipSchedule, unskipSchedule } from "../operations/schedules/skip.js";
import { snoozeSchedule } from "../operations/schedules/snooze.js";

/** The operations, behind the same schemas as on REST. */
export function operationsBackend(given: Call): Backend {
  const [call, copyWarnings] = watchForCopy(given);
  const warned = (saved: contract.Schedule): contract.Schedule =>
    withWarnings(saved, [...(saved.warnings ?? []), ...copyWarnings()]);
  const ref = (id: number, scope: contract.ScopeQuery): ScheduleRef => ({
    id: String(id),
    ...parseInput(contract.ScopeQuery, scope),
  });
  return {
    listSchedules: async (query) => listSchedules(call, parseInput(contract.ScheduleQuery, query)),
    async createSchedule(body, idempotency) {
      const keyed = idempotency ? await withIdempotencyKey(call, idempotency.key, body, idempotency.secs) : call;
      return warned((await createSchedule(keyed, parseInput(contract.CreateSchedule, body))).schedule);
    },
    updateSchedule: async (id, scope, body) =>
      change.updateSchedule(call, ref(id, scope), parseInput(contract.UpdateSchedule, body)).then(warned),
    previewSchedule: async (body) => previewSchedule(call, parseInput(contract.Preview, body)),
    skipSchedule: async (id, scope, body) => skipSchedule(call, ref(id, scope), parseInput(Skip, body)).then(warned),
    unskipSchedule: async (id, scope, query) =>
      unskipSchedule(call, ref(id, scope), parseInput(Undo, query)).then(warned),
    moveSchedule: async (id, scope, body) => moveSchedule(call, ref(id, scope), parseInput(Move, body)).then(warned),
    snoozeSchedule: async (id, scope, body) =>
      snoozeSchedule(call, ref(id, scope), parseInput(Snooze, body)).then(warned),
    listOccurrences: async (query) => listOccurrences(call, parseInput(OccurrenceQuery, query)),
    listCalendars: () => listCalendars(call, {}),
    getSchedule: async (id, scope) => getSchedule(call, ref(id, scope)),
    pauseSchedule: async (id, scope) => change.pauseSchedule(call, ref(id, scope)).then(warned),
    resumeSchedule: async (id, scope) => change.resumeSchedule(call, ref(id, scope)).then(warned),
    cancelSchedule: async (id, scope) => change.cancelSchedule(call, ref(id, scope)).then(warned),
    deleteSchedule: async (id, scope) => change.deleteSchedule(call, ref(id, scope)),
    getExecution: async (id) => getExecution(call, id),
  };
}
