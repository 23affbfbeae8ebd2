import type { ToolSetup } from "../contract/agent-tool.js";
import type { CalendarPage } from "../contract/calendars.js";
import type { Execution } from "../contract/executions.js";
import type { Move, OccurrencePage, OccurrenceQuery, Skip, Snooze, Undo } from "../contract/occurrences.js";
import type * as contract from "../contract/schedules.js";

type OnSchedule<Answer> = (id: number, scope: contract.ScopeQuery) => Promise<Answer>;

/** The routes of REST that the tool needs, under their names. A refusal is a TicklessError. */
export interface Backend {
  listSchedules(query: contract.ScheduleQuery): Promise<contract.SchedulePage>;
  /** Under an Idempotency-Key, if one is given. */
  createSchedule(
    body: contract.CreateSchedule,
    idempotency?: { key: string; secs: number },
  ): Promise<contract.Schedule>;
  updateSchedule(id: number, scope: contract.ScopeQuery, body: contract.UpdateSchedule): Promise<contract.Schedule>;
  previewSchedule(body: contract.Preview): Promise<contract.PreviewResult>;
  skipSchedule(id: number, scope: contract.ScopeQuery, body: Skip): Promise<contract.Schedule>;
  unskipSchedule(id: number, scope: contract.ScopeQuery, query: Undo): Promise<contract.Schedule>;
  moveSchedule(id: number, scope: contract.ScopeQuery, body: Move): Promise<contract.Schedule>;
  snoozeSchedule(id: number, scope: contract.ScopeQuery, body: Snooze): Promise<contract.Schedule>;
  listOccurrences(query: OccurrenceQuery): Promise<OccurrencePage>;
  listCalendars(): Promise<CalendarPage>;
  getSchedule: OnSchedule<contract.Schedule>;
  pauseSchedule: OnSchedule<contract.Schedule>;
  resumeSchedule: OnSchedule<contract.Schedule>;
  cancelSchedule: OnSchedule<contract.Schedule>;
  deleteSchedule: OnSchedule<void>;
  getExecution(id: string): Promise<Execution>;
}

/** One call of the tool. */
export interface Context extends ToolSetup {
  backend: Backend;
  now(): number;
  /** The zone in which this call's times are read and shown. */
  zone: string;
}
