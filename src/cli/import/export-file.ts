/** The stored format of `tickless export`. Every later release reads version 1, so members are only ever added. */

import * as z from "zod";
import { nextOccurrence, resolveCalendar, timingFrom } from "../../calendar/index.js";
import type { DeclaredSchedule } from "../../contract/apps.js";
import { PutCalendar } from "../../contract/calendars.js";
import { TicklessError } from "../../contract/errors.js";
import * as f from "../../contract/fields.js";
import { parseInput } from "../../contract/parse.js";
import { CreateSchedule } from "../../contract/schedules.js";
import { ExportedSequence, ExportedSignal } from "../../contract/sequence-export.js";
import { PutWorkflow } from "../../contract/workflows.js";
import { CommandError } from "../context.js";
import { emptyPlan, type Holds, type Plan, type PlannedSchedule, type Progress, type Source } from "./plan.js";
import { progressBySchedule, withProgress } from "./sequences.js";

export const EXPORT_VERSION = 1;

const instant = z.iso.datetime({ offset: true, error: "must be an instant, such as 2031-03-01T08:00:00Z." });
const app = z.string().nullish();

const StoredSchedule = f.fields({
  ...CreateSchedule.shape,
  id: z.int(),
  app,
  key: z.string().nullish(),
  workflow_id: f.identifier,
  created_at: instant,
  skips: z.array(z.string()).nullish(),
  moves: z.array(z.object({ from: instant, to: instant })).nullish(),
  snoozed_until: instant.nullish(),
  paused_until: instant.nullish(),
  pause_reason: z.string().nullish(),
});
const StoredWorkflow = f.fields({ ...PutWorkflow.shape, id: f.identifier, app, paused: z.boolean().nullish() });
const ExportFile = z.object({
  exported_at: instant,
  schedules: z.array(StoredSchedule),
  sequences: z.array(ExportedSequence).default([]),
  signals: z.array(ExportedSignal).default([]),
  workflows: z.array(StoredWorkflow),
  calendars: z.array(f.fields({ ...PutCalendar.shape, id: f.identifier })).default([]),
  apps: z.array(z.object({ id: z.string(), url: z.string(), deployed_at: instant })),
});

type ExportFile = z.infer<typeof ExportFile>;
type StoredSchedule = z.infer<typeof StoredSchedule>;

/** A schedule without a key gets one made from its origin, by which a second import knows it. */
export function keyOf({ key, id, created_at }: Pick<StoredSchedule, "key" | "id" | "created_at">): string {
  return key ?? `imported-${id}-${Date.parse(created_at).toString(36)}`;
}

export function planRestore({ document, file, to, environment }: Source, now: number): Plan {
  const version = parseInput(z.object({ tickless_export: z.number().min(1) }), document).tickless_export;
  if (version > EXPORT_VERSION) {
    throw new CommandError(`${file} is of version ${version}, newer than this release reads. Upgrade tickless.`);
  }
  if ((to ?? environment) !== undefined)
    throw new CommandError("--to and --env are not for an export. Leave them out.");
  const stored = parseInput(ExportFile, document);
  const progress = progressBySchedule(stored);
  return {
    ...emptyPlan(),
    exportedAt: Date.parse(stored.exported_at),
    calendars: stored.calendars,
    workflows: stored.workflows
      .filter((workflow) => !workflow.app)
      .map(({ id, paused, ...fields }) => ({ id, paused: paused ?? false, fields: { ...fields, restored: true } })),
    schedules: stored.schedules
      .filter((schedule) => !schedule.app)
      .map((schedule) => withProgress(planSchedule(schedule, now), progress.get(schedule.id), now)),
    apps: stored.apps.flatMap((each) => planApp(each, stored, progress, now)),
    notes: stored.apps.length > 0 ? ["Apps sync to the TICKLESS_URL that they have. Give each the new one."] : [],
  };
}

function settingsOf({
  skips,
  moves,
  snoozed_until,
  paused_until,
  pause_reason,
  ...fields
}: StoredSchedule): CreateSchedule {
  // The file leaves out what is null, and a create would fill that from the workflow's defaults.
  return { max_retries: null, expires_after_secs: null, max_runs: null, ...fields, restored: true };
}

/** A pause or a snooze that has ended since the export is left out. */
function holdsOf(stored: StoredSchedule, now: number): Holds | undefined {
  const { skips, snoozed_until, paused, paused_until: until, pause_reason: reason } = stored;
  const snooze = snoozed_until && Date.parse(snoozed_until) > now ? snoozed_until : undefined;
  // Release 2 did not export whose a pause was, and its pauses count as bulk ones.
  const in_bulk = stored.paused_in_bulk ?? true;
  const pause = paused && !(until && Date.parse(until) <= now) ? { until, reason, in_bulk } : undefined;
  const moves = stored.moves ?? [];
  return skips?.length || moves.length || snooze || pause ? { skips: skips ?? [], moves, snooze, pause } : undefined;
}

function planSchedule(stored: StoredSchedule, now: number): PlannedSchedule {
  const { pause, skips = [], moves, snooze } = holdsOf(stored, now) ?? {};
  const fields = {
    ...settingsOf(stored),
    key: keyOf(stored),
    workflow_id: stored.workflow_id,
    paused: Boolean(pause),
    paused_in_bulk: pause?.in_bulk,
  };
  // The create says a plain pause.
  const holds = { skips, moves, snooze, pause: pause?.until || pause?.reason ? pause : undefined };
  if (!hasFallenDue(fields, now)) return { fields, holds };
  if (snooze) return { fields: { ...fields, run_at: snooze }, holds: { skips: [], pause: holds.pause } };
  // It keeps its time, which its webhook names, and fires at the resume.
  const overdue = {
    fields: { ...fields, if_past: "run" as const, paused: true },
    holds: { skips: [], pause: holds.pause },
  };
  if (pause) return overdue;
  // Whether the old deployment has fired it is unknown here, so the user decides.
  const note = `Was due at ${stored.snoozed_until ?? stored.run_at}, so it is paused. Resume it to fire it, or cancel it.`;
  return { ...overdue, note };
}

function hasFallenDue(fields: CreateSchedule, now: number): boolean {
  try {
    const calendar = resolveCalendar(timingFrom(fields), { now, allowPast: true });
    return calendar.kind === "once" && nextOccurrence(calendar, now) === null;
  } catch (error) {
    // Reported with the other faults, when the plan is applied.
    if (error instanceof TicklessError) return false;
    throw error;
  }
}

/** Declared again as of the app's last build, so that its next sync wins. */
function planApp(
  { id, url, deployed_at }: ExportFile["apps"][number],
  stored: ExportFile,
  progress: Map<number, Progress>,
  now: number,
): Plan["apps"] {
  const own = stored.workflows.filter((workflow) => workflow.app === id);
  const schedules = stored.schedules.filter((schedule) => schedule.app === id);
  const secret = own[0]?.secret;
  if (!secret) return [];
  const workflows = own.map(({ app, url, secret, paused, ...workflow }) => ({
    ...workflow,
    restored: true,
    schedule: schedules.filter(({ workflow_id }) => workflow_id === workflow.id).map(asDeclared),
  }));
  const pausedWorkflows = own.filter(({ paused }) => paused).map((workflow) => workflow.id);
  const holds = schedules.flatMap((schedule): [string, Holds][] => {
    const own = holdsOf(schedule, now);
    const ofSchedule = progress.get(schedule.id);
    return own || ofSchedule ? [[keyOf(schedule), { skips: [], ...own, progress: ofSchedule }]] : [];
  });
  return [{ id, manifest: { url, secret, deployed_at, workflows }, pausedWorkflows, holds }];
}

function asDeclared(stored: StoredSchedule): DeclaredSchedule {
  const { id, app, key, workflow_id, paused, paused_in_bulk, created_at, ...fields } = settingsOf(stored);
  return { ...fields, id: key?.slice(`wf_${workflow_id}__`.length) || undefined };
}
