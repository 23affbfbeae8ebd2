import type { App, AppManifest, AppPage, SyncQuery, SyncResult } from "../contract/apps.js";
import type * as C from "../contract/calendars.js";
import type { Adoption, Diagnosis, Probe } from "../contract/doctor.js";
import type { Erase, EraseResult } from "../contract/erase.js";
import type { Event, EventPage, EventQuery } from "../contract/events.js";
import type * as E from "../contract/executions.js";
import type * as X from "../contract/export.js";
import type { ApiKey, ApiKeyPage, CreateKey, NewApiKey, ResealResult } from "../contract/keys.js";
import type * as O from "../contract/occurrences.js";
import type * as R from "../contract/reconcile.js";
import type * as S from "../contract/schedules.js";
import type * as Q from "../contract/sequence-export.js";
import type { EndStep, SendSignal, SignalReceipt } from "../contract/sequences.js";
import type { Health, Metrics, MetricsQuery } from "../contract/status.js";
import type { Pause } from "../contract/timing.js";
import type * as W from "../contract/workflows.js";
import type { AsSent } from "./as-sent.js";
import type { CallOptions, EditOptions, Fetch, Tagged, WriteOptions } from "./transport.js";

export interface ClientOptions extends Omit<CallOptions, "signal"> {
  /** Where Tickless runs, with its mount path if it has one. May come straight from the environment. */
  url: string | undefined;
  apiKey: string | undefined;
  /** Sent with every call, as for a Tickless behind deployment protection. */
  headers?: Record<string, string>;
  fetch?: Fetch;
  /** Lets a preview deployment write, although it may have production's address and key. */
  allowPreview?: boolean;
}

/** A schedule's id or its key. */
type Ref = number | string;
/** The scope fields narrow the lookup of a key. */
type Scoped = CallOptions & S.ScopeQuery;
type ScopedEdit = EditOptions & S.ScopeQuery;

export interface TicklessClient {
  /** With a `key`, it replaces the live schedule that has it. */
  createSchedule(body: AsSent<S.CreateSchedule>, options?: WriteOptions): Promise<Tagged<S.Schedule>>;
  /** Up to 1,000, all or none. */
  createSchedules(
    body: { schedules: AsSent<S.CreateSchedule>[] },
    options?: WriteOptions,
  ): Promise<{ schedules: S.Schedule[] }>;
  listSchedules(query?: S.ScheduleQuery, options?: CallOptions): Promise<S.SchedulePage>;
  iterateSchedules(query?: S.ScheduleQuery, options?: CallOptions): AsyncGenerator<S.Schedule, void>;
  getMetrics(query?: MetricsQuery, options?: CallOptions): Promise<Metrics>;
  /** Repeat the call while `more` is true. */
  bulkSchedules(body: S.BulkSchedules, options?: CallOptions): Promise<E.BulkResult>;
  previewSchedule(body: AsSent<S.Preview>, options?: CallOptions): Promise<S.PreviewResult>;
  getSchedule(id: Ref, options?: Scoped): Promise<Tagged<S.Schedule>>;
  updateSchedule(id: Ref, body: AsSent<S.UpdateSchedule>, options?: ScopedEdit): Promise<Tagged<S.Schedule>>;
  /** The schedule and its history stay readable. */
  cancelSchedule(id: Ref, options?: ScopedEdit): Promise<Tagged<S.Schedule>>;
  /** The schedule and its history are gone. */
  deleteSchedule(id: Ref, options?: ScopedEdit): Promise<void>;
  /** With `until`, it resumes by itself. A second pause keeps the `until` and `reason` that it leaves out. */
  pauseSchedule(id: Ref, options?: ScopedEdit & AsSent<Pause>): Promise<Tagged<S.Schedule>>;
  /** Counts from now: there is no backlog. */
  resumeSchedule(id: Ref, options?: ScopedEdit): Promise<Tagged<S.Schedule>>;
  /** Leaves out the next occurrence, or the one at `at`. */
  skipSchedule(id: Ref, body?: AsSent<O.Skip>, options?: ScopedEdit & WriteOptions): Promise<Tagged<S.Schedule>>;
  /** Takes back the skip of the run or the date `at`, or every skip ahead. */
  unskipSchedule(id: Ref, options?: ScopedEdit & AsSent<O.Undo>): Promise<Tagged<S.Schedule>>;
  /** Gives the next occurrence, or the one at `at`, another time. No other occurrence changes. */
  moveSchedule(
    id: Ref,
    body: AsSent<Omit<O.Move, "to">> & { to?: string | number | Date | null },
    options?: ScopedEdit & WriteOptions,
  ): Promise<Tagged<S.Schedule>>;
  /** Puts the moved run `at`, or every moved run ahead, back at its usual time. */
  unmoveSchedule(id: Ref, options?: ScopedEdit & AsSent<O.Undo>): Promise<Tagged<S.Schedule>>;
  /** One run at `until`, in place of any up to then. */
  snoozeSchedule(id: Ref, body: AsSent<O.Snooze>, options?: ScopedEdit & WriteOptions): Promise<Tagged<S.Schedule>>;
  /** Takes back a snooze whose run has not begun. */
  unsnoozeSchedule(id: Ref, options?: ScopedEdit): Promise<Tagged<S.Schedule>>;
  /** One extra execution, now. */
  triggerSchedule(id: Ref, options?: ScopedEdit & WriteOptions): Promise<E.Execution>;
  backfillSchedule(id: Ref, body: S.Backfill, options?: ScopedEdit & WriteOptions): Promise<S.BackfillResult>;
  /** The schedule's sequence keeps the signal until a wait takes it. */
  sendSignal(id: Ref, body: SendSignal, options?: Scoped & WriteOptions): Promise<SignalReceipt>;
  listScheduleExecutions(id: Ref, query?: E.HistoryQuery, options?: CallOptions): Promise<E.ExecutionPage>;
  iterateScheduleExecutions(id: Ref, query?: E.HistoryQuery, options?: CallOptions): AsyncGenerator<E.Execution, void>;
  /** What will fire, in order. */
  listOccurrences(query?: O.OccurrenceQuery, options?: CallOptions): Promise<O.OccurrencePage>;
  iterateOccurrences(query?: O.OccurrenceQuery, options?: CallOptions): AsyncGenerator<O.Occurrence, void>;
  /** Who changed what, newest first. */
  listEvents(query?: EventQuery, options?: CallOptions): Promise<EventPage>;
  iterateEvents(query?: EventQuery, options?: CallOptions): AsyncGenerator<Event, void>;

  listExecutions(query?: E.ExecutionQuery, options?: CallOptions): Promise<E.ExecutionPage>;
  iterateExecutions(query?: E.ExecutionQuery, options?: CallOptions): AsyncGenerator<E.Execution, void>;
  retryExecutions(body: E.RetryExecutions, options?: WriteOptions): Promise<E.BulkResult>;
  getExecution(id: string, options?: CallOptions): Promise<E.Execution>;
  cancelExecution(id: string, options?: CallOptions): Promise<E.Execution>;
  retryExecution(id: string, options?: WriteOptions): Promise<E.Execution>;
  /** Ends a sequence's sleep now, or times out its wait. */
  wakeExecution(id: string, body?: EndStep, options?: WriteOptions): Promise<E.Execution>;

  listWorkflows(query?: W.PageQuery, options?: CallOptions): Promise<W.WorkflowPage>;
  iterateWorkflows(query?: W.PageQuery, options?: CallOptions): AsyncGenerator<W.Workflow, void>;
  putWorkflow(id: string, body: W.PutWorkflow, options?: EditOptions): Promise<Tagged<W.WorkflowWithSecret>>;
  getWorkflow(id: string, options?: CallOptions): Promise<Tagged<W.Workflow>>;
  updateWorkflow(id: string, body: W.UpdateWorkflow, options?: EditOptions): Promise<Tagged<W.SavedWorkflow>>;
  deleteWorkflow(id: string, options?: EditOptions): Promise<void>;
  getWorkflowSecret(id: string, options?: CallOptions): Promise<{ secret: string }>;
  rotateWorkflowSecret(id: string, body?: { secret?: string }, options?: EditOptions): Promise<{ secret: string }>;
  pauseWorkflow(id: string, options?: EditOptions & Pick<Pause, "reason">): Promise<Tagged<W.Workflow>>;
  resumeWorkflow(id: string, options?: EditOptions): Promise<Tagged<W.Workflow>>;

  /** These three are the steps that `workflow.reconcile()` takes. */
  listReconcileSet(id: string, query?: R.ReconcileSetQuery, options?: CallOptions): Promise<R.ReconcileSet>;
  reconcileRows(id: string, body: R.ReconcileRows, options?: CallOptions): Promise<R.ReconciledRows>;
  cancelUnlisted(id: string, body: R.ReconcileCancel, options?: CallOptions): Promise<R.ReconcileCancelled>;

  listCalendars(query?: W.PageQuery, options?: CallOptions): Promise<C.CalendarPage>;
  iterateCalendars(query?: W.PageQuery, options?: CallOptions): AsyncGenerator<C.WorkingDayCalendar, void>;
  putCalendar(
    id: string,
    body: C.PutCalendar,
    options?: EditOptions & C.PutCalendarQuery,
  ): Promise<Tagged<C.SavedCalendar>>;
  getCalendar(id: string, options?: CallOptions): Promise<Tagged<C.WorkingDayCalendar>>;
  deleteCalendar(id: string, options?: EditOptions): Promise<void>;

  syncApp(id: string, body: AppManifest, options?: CallOptions & SyncQuery): Promise<SyncResult>;
  listApps(query?: W.PageQuery, options?: CallOptions): Promise<AppPage>;
  iterateApps(query?: W.PageQuery, options?: CallOptions): AsyncGenerator<App, void>;
  getApp(id: string, options?: CallOptions): Promise<App>;
  /** Deletes its declared schedules and their history too. */
  deleteApp(id: string, options?: CallOptions): Promise<void>;

  createKey(body: CreateKey, options?: CallOptions): Promise<NewApiKey>;
  listKeys(query?: W.PageQuery, options?: CallOptions): Promise<ApiKeyPage>;
  iterateKeys(query?: W.PageQuery, options?: CallOptions): AsyncGenerator<ApiKey, void>;
  revokeKey(id: string, options?: CallOptions): Promise<void>;
  /** Deletes everything stored under the scope, and revokes its keys. It repeats the request until nothing is left. */
  erase(body: Erase, options?: CallOptions): Promise<EraseResult>;
  resealSecrets(options?: CallOptions): Promise<ResealResult>;

  /** Pass each page's `next` as `after`, until it is null. */
  exportSchedules(query?: X.ScheduleExportQuery, options?: CallOptions): Promise<X.ScheduleExport>;
  exportWorkflows(query?: X.WorkflowExportQuery, options?: CallOptions): Promise<X.WorkflowExport>;
  exportSequences(query?: Q.SequenceExportQuery, options?: CallOptions): Promise<Q.SequenceExport>;
  exportSignals(query?: X.ScheduleExportQuery, options?: CallOptions): Promise<Q.SignalExport>;
  restoreSequence(id: Ref, body: Q.RestoreSequence, options?: Scoped): Promise<E.Execution>;

  diagnose(options?: CallOptions): Promise<Diagnosis>;
  /** Has Tickless look soon for timers that were set by plain SQL. */
  nudgeInbox(options?: CallOptions): Promise<void>;
  sendProbe(options?: CallOptions): Promise<Probe>;
  getProbe(id: string, options?: CallOptions): Promise<Probe>;
  /** Makes a copied database the original, so that its webhooks are sent. */
  adoptDatabase(options?: CallOptions): Promise<Adoption>;
  /** A failing scheduler is an answer here, not an error. */
  getHealth(options?: CallOptions): Promise<Health>;
}
