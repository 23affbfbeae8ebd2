import { parseInput } from "../contract/parse.js";
import * as contract from "../contract/schedules.js";
import type { Backend } from "../core/agent-tool/index.js";
import type { Call } from "../operations/caller.js";
import * as change from "../operations/change-schedules.js";
import { createSchedule } from "../operations/create-schedules.js";
import { getExecution } from "../operations/executions.js";
import { getSchedule, listSchedules, previewSchedule, type ScheduleRef } from "../operations/read-schedules.js";

/** The operations, behind the same schemas as on REST. */
export function operationsBackend(call: Call): Backend {
  const ref = (id: number, scope: contract.ScopeQuery): ScheduleRef => ({
    id: String(id),
    ...parseInput(contract.ScopeQuery, scope),
  });
  return {
    listSchedules: async (query) => listSchedules(call, parseInput(contract.ScheduleQuery, query)),
    createSchedule: async (body) => (await createSchedule(call, parseInput(contract.CreateSchedule, body))).schedule,
    updateSchedule: async (id, scope, body) =>
      change.updateSchedule(call, ref(id, scope), parseInput(contract.UpdateSchedule, body)),
    previewSchedule: async (body) => previewSchedule(call, parseInput(contract.Preview, body)),
    getSchedule: async (id, scope) => getSchedule(call, ref(id, scope)),
    pauseSchedule: async (id, scope) => change.pauseSchedule(call, ref(id, scope)),
    resumeSchedule: async (id, scope) => change.resumeSchedule(call, ref(id, scope)),
    cancelSchedule: async (id, scope) => change.cancelSchedule(call, ref(id, scope)),
    deleteSchedule: async (id, scope) => change.deleteSchedule(call, ref(id, scope)),
    getExecution: async (id) => getExecution(call, id),
  };
}
