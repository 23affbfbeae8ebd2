/** What is coming, and which run a day or a time names. */

import { DAY, formatDate, instantOf, localDate, readMoment } from "../calendar/index.js";
import type { ToolAnswer } from "../contract/agent-tool-answers.js";
import type { ToolFields } from "../contract/agent-tool-input.js";
import type { Schedule } from "../contract/schedules.js";
import { iso } from "../core/time.js";
import type { Context } from "./context.js";
import { dayOrTime } from "./day-words.js";
import { taskFilter, withoutAbsent } from "./pins.js";
import { showInBothZones, showTime } from "./show.js";
import { localTime } from "./timing.js";

const DEFAULT_DAYS = 7;

export async function agenda(fields: ToolFields, context: Context): Promise<Pick<ToolAnswer, "message" | "runs">> {
  const { zone, now, pins, backend } = context;
  const start = fields.run_at
    ? instantOf(readMoment(dayOrTime(fields.run_at, context), "run_at"), "run_at", now(), zone)
    : now();
  const {
    occurrences,
    next_cursor,
    warnings = [],
  } = await backend.listOccurrences(
    withoutAbsent({
      ...taskFilter(context),
      workflow_id: pins.workflow_id ?? fields.workflow_id,
      schedule_id: fields.task_id || undefined,
      from: iso(start),
      to: fields.end_at ? dayOrTime(fields.end_at, context, start) : iso(Math.max(start, now()) + DEFAULT_DAYS * DAY),
      timezone: zone,
      limit: fields.limit,
    }),
  );
  const runs = occurrences.map(({ scheduled_for, schedule_id, label, timezone }) =>
    withoutAbsent({
      at: showInBothZones(Date.parse(scheduled_for), zone, timezone ?? zone),
      task_id: schedule_id,
      label,
    }),
  );
  const last = occurrences.at(-1);
  const leftOut = warnings.map(({ detail }) => ` ${detail}`).join("");
  if (!last) return { message: `Nothing runs in that time.${leftOut}`, runs };
  const more = next_cursor ? ` There are more: send run_at ${showTime(Date.parse(last.scheduled_for), zone)}.` : "";
  return { message: `${runs.length} ${runs.length === 1 ? "run" : "runs"}, soonest first.${more}${leftOut}`, runs };
}

/** REST's `at`. A delay, as in "1d" for tomorrow's, names a date and not a second. */
export function namedRun(runAt: string, task: Schedule, context: Context): string {
  const text = dayOrTime(runAt, context);
  const moment = readMoment(text, "run_at");
  if (moment.form === "date") return text;
  return moment.form === "delay"
    ? formatDate(localDate(instantOf(moment, "run_at", context.now(), context.zone), task.timezone ?? "UTC"))
    : localTime(text, context);
}
