import { createHash } from "node:crypto";
import type { AppManifest } from "../../contract/apps.js";
import type { PutCalendar } from "../../contract/calendars.js";
import type { CreateSchedule } from "../../contract/schedules.js";
import type { RestoreSequence } from "../../contract/sequence-export.js";
import type { SendSignal } from "../../contract/sequences.js";
import type { PutWorkflow } from "../../contract/workflows.js";
import { TicklessApiError } from "../../sdk/client.js";

export interface Source {
  document: Record<string, unknown>;
  file: string;
  to: string | undefined;
  cronSecret: string | undefined;
  environment: string | undefined;
}

/** One line of the report. */
export interface Entry {
  kind: "calendar" | "workflow" | "schedule" | "app";
  name: string;
  outcome: "created" | "updated" | "exists" | "refused";
  detail: string;
  /** Why it was refused, or how it differs from the original. */
  note?: string;
}

export interface PlannedWorkflow {
  id: string;
  fields: PutWorkflow;
  paused: boolean;
}

/** What holds a schedule back for a while. Each takes a call of its own. */
export interface Holds {
  skips: string[];
  moves?: { from: string; to: string }[];
  snooze?: string;
  pause?: { until?: string | null; reason?: string | null; in_bulk: boolean };
  progress?: Progress;
}

/** How far a schedule's sequences have come. */
export interface Progress {
  sequences: RestoreSequence[];
  signals: { signal: SendSignal; idempotencyKey: string }[];
  /** The schedule is created paused only so that its run does not begin before it has its steps. */
  resumes: boolean;
}

export interface PlannedSchedule {
  fields: CreateSchedule & { key: string; workflow_id: string };
  holds?: Holds;
  note?: string;
}

/** What a file asks for, whatever its kind. */
export interface Plan {
  calendars: (PutCalendar & { id: string })[];
  workflows: PlannedWorkflow[];
  schedules: PlannedSchedule[];
  apps: { id: string; manifest: AppManifest; pausedWorkflows: string[]; holds: [key: string, Holds][] }[];
  refused: Entry[];
  notes: string[];
  /** Present on an export. */
  exportedAt?: number;
}

export function emptyPlan(): Plan {
  return { calendars: [], workflows: [], schedules: [], apps: [], refused: [], notes: [] };
}

export function refusal(kind: Entry["kind"], name: string, note: string): Entry {
  return { kind, name, outcome: "refused", detail: "", note };
}

/** The refusal of one item. Any other failure would meet every item, and ends the import. */
export function reasonOf(error: unknown): string {
  if (error instanceof TicklessApiError && [400, 409, 413].includes(error.status)) return error.detail;
  throw error;
}

/** A readable name that is the same on each import, and differs whenever `identity` does. */
export function stableName(words: string, ...identity: string[]): string {
  const slug = words
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 60)
    .replace(/^-|-$/g, "");
  const digest = createHash("sha256").update(JSON.stringify(identity)).digest("hex");
  return `${slug || "cron"}-${digest.slice(0, 8)}`;
}

export const SWITCH_OVER =
  "New schedules are paused. Try one with `tickless trigger <key>`, remove its cron from the platform, then " +
  "`tickless resume <key>`.";
