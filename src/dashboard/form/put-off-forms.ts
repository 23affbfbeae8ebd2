/** The small forms that move one run, that snooze a schedule, and that pause it with an end or a reason. */
import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import { Move, Snooze } from "../../contract/occurrences.js";
import { parseInput } from "../../contract/parse.js";
import type { Schedule } from "../../contract/schedules.js";
import { Pause } from "../../contract/timing.js";
import { authorize } from "../../operations/caller.js";
import { withIdempotencyKey } from "../../operations/idempotency.js";
import { pauseSchedule } from "../../operations/schedules/change.js";
import { moveSchedule } from "../../operations/schedules/move.js";
import { getSchedule } from "../../operations/schedules/read.js";
import { snoozeSchedule } from "../../operations/schedules/snooze.js";
import { card } from "../ui/blocks.js";
import { linkButton } from "../ui/controls.js";
import { fieldName } from "../ui/plain-words.js";
import { finishOnRun } from "../ui/run-controls.js";
import { time, typeableTime, zoneTime } from "../ui/time.js";
import type { Done } from "../ui/toast.js";
import { nameOf } from "../ui/words.js";
import { type Content, href, orRefusal, type Page, type Visit } from "../visit.js";
import { editorPage, type FormState, fieldGrid } from "./editor.js";
import type { Field } from "./fields.js";
import { type Filled, openForm, placeFailure, readForm, type Values } from "./filled.js";
import { ifUnchanged, rebase, untilMerged } from "./merge.js";

interface PutOff {
  title: string;
  meaning: string;
  fields: Field[];
  done: Done;
  initial?(visit: Visit, schedule: Schedule): Values;
  /** What stands under the fields. */
  foot?(visit: Visit, schedule: Schedule, state: FormState): Content;
  /** Answers the schedule, or as text what the person must agree to first. */
  save(visit: Visit, id: string, given: Values, posted: Filled): Promise<Schedule | string>;
}

const UNTIL: Field = {
  name: "until",
  label: "Until",
  placeholder: "2h",
  hint: "A delay from now, or a time like 2030-03-01 08:00 in the schedule's zone.",
};

export const moveForm = putOffForm({
  title: "Move run",
  meaning: "This one run fires at another time, and no other changes",
  fields: [
    { name: "by", label: "Later by", placeholder: "2h", hint: "With a minus, such as -30m, it comes earlier." },
    { name: "to", label: "Or to", placeholder: "11:00", hint: "A time on the same day, a date, or both." },
    { name: "timezone", label: "In the time zone", placeholder: "Europe/Berlin" },
  ],
  done: "moved",
  initial: ({ query, settings }, schedule) => ({
    by: query.get("by") ?? "",
    timezone: query.get("timezone") ?? schedule.timezone ?? settings.defaultTimezone ?? "UTC",
  }),
  foot(visit, { next_run_at }, { values }) {
    const at = Date.parse(visit.query.get("at") ?? next_run_at ?? "");
    if (Number.isNaN(at)) return null;
    return html`<p class="note">It is now planned for ${time(visit, at, "day")}.${zoneTime(visit, at, values.timezone)}</p>`;
  },
  async save(visit, id, given, { idempotencyKey }) {
    if (!given.by === !given.to) throw new TicklessError("invalid_input", "Fill in either “Later by” or “Or to”.");
    const input = parseInput(Move, { ...given, at: visit.query.get("at") });
    // A form that is sent twice must not move the run twice as far.
    return moveSchedule(await withIdempotencyKey(visit, idempotencyKey, input), { id }, input);
  },
});

export const snoozeForm = putOffForm({
  title: "Snooze",
  meaning: "One run then, in place of any up to it",
  fields: [UNTIL],
  done: "snoozed",
  foot(visit, { id, next_run_at, snoozed_until, jitter_secs }, { values }) {
    if (!next_run_at || snoozed_until) return null;
    const by = /^\s*\d+\s*[a-z]/i.test(values.until ?? "") ? values.until : undefined;
    const to = href(visit, `/schedules/${id}/move`, { at: jitter_secs > 0 ? null : next_run_at, by });
    return html`<div class="actions foot">${linkButton({ label: "Move only the next run…", to })}</div>`;
  },
  async save(visit, id, given, { confirmed }) {
    const input = parseInput(Snooze, given);
    const [warning] = (await snoozeSchedule(visit, { id }, { ...input, dry_run: true })).warnings ?? [];
    // The warning names times that go on with the clock, so an answer holds for as long as the typed text stays.
    const typed = `Until “${input.until}”: `;
    if (warning && !confirmed?.startsWith(typed)) return typed + withLocalTimes(warning.detail);
    return { ...(await snoozeSchedule(visit, { id }, input)), warnings: undefined };
  },
});

export const pauseForm = putOffForm({
  title: "Pause",
  meaning: "Nothing fires meanwhile, and retries wait",
  fields: [
    { ...UNTIL, placeholder: "It is resumed" },
    { name: "reason", label: "Reason", hint: "For whoever wonders why." },
  ],
  done: "paused",
  initial: (_, schedule) => pauseValues(schedule),
  save: (visit, id, _, posted) => untilMerged(() => savePause(visit, id, posted)),
});

/** A blank field removes what the present pause has, so the form starts with those values. */
function pauseValues({ paused_until, pause_reason, timezone }: Schedule): Values {
  return { until: paused_until ? typeableTime(Date.parse(paused_until), timezone) : "", reason: pause_reason ?? "" };
}

async function savePause(visit: Visit, id: string, posted: Filled): Promise<Schedule | string> {
  const schedule = await getSchedule(visit, { id });
  // After someone else's resume there is no pause to merge with, and the form means all that it says.
  const stored = schedule.status === "paused" ? pauseValues(schedule) : posted.shown;
  const { merged, conflicts } = rebase({ all: ["until", "reason"], multiline: [] }, posted, stored);
  const [conflict] = Object.entries(conflicts).map(([name, text]) => `${fieldName(name)}: ${text}`);
  if (conflict && conflict !== posted.confirmed) return conflict;
  const { until, reason } = merged.values;
  const pause = parseInput(Pause, { until: until?.trim() || null, reason: reason?.trim() || null });
  return pauseSchedule(ifUnchanged(visit, schedule), { id }, pause);
}

/** The API gives each time in UTC, and then on the schedule's clock. A person needs only the second. */
function withLocalTimes(detail: string): string {
  return detail.replace(/\S+Z \(([^)]+)\)/g, "$1");
}

function putOffForm(form: PutOff): (visit: Visit, id: string) => Promise<Page | Response> {
  const names = form.fields.map(({ name }) => name);
  const controls = { all: names, multiline: [] };
  return async (visit, id) => {
    authorize(visit, "schedules:write");
    const page = (state: FormState, schedule: Schedule | undefined): Page => {
      const name = schedule ? nameOf(schedule) : `Schedule ${id}`;
      const agenda = visit.query.get("agenda");
      const body = [fieldGrid(state, form.fields), schedule && form.foot?.(visit, schedule, state)];
      return editorPage(visit, state, {
        title: form.title,
        below: name,
        parent: agenda
          ? { title: "Agenda", path: `/agenda?${new URLSearchParams(agenda)}` }
          : { title: name, path: `/schedules/${encodeURIComponent(id)}` },
        saveLabel: form.title,
        body: html`<div class="stack">${card(form.meaning, body)}</div>`,
      });
    };
    const posted = await readForm(visit, controls);
    if (!posted) {
      const schedule = await getSchedule(visit, { id });
      return page(
        { ...openForm(controls, form.initial?.(visit, schedule) ?? {}, true), errors: {}, status: 200 },
        schedule,
      );
    }
    try {
      const given = Object.fromEntries(Object.entries(posted.values).filter(([, text]) => text.trim()));
      const saved = await form.save(visit, id, given, posted);
      if (typeof saved !== "string") return await finishOnRun(visit, saved, form.done);
      return page({ ...posted, question: saved, errors: {}, status: 200 }, await getSchedule(visit, { id }));
    } catch (error) {
      const failure = placeFailure(visit, error, ({ field = "" }) => (names.includes(field) ? field : "form"));
      // What was typed must come back even when the database is down.
      const schedule = failure.status < 500 ? await orRefusal(() => getSchedule(visit, { id })) : undefined;
      return page({ ...posted, ...failure }, schedule instanceof TicklessError ? undefined : schedule);
    }
  };
}
