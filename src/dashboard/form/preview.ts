import { html } from "hono/html";
import { TicklessError } from "../../contract/errors.js";
import type { PreviewResult, Schedule, UpdateSchedule } from "../../contract/schedules.js";
import { TIMING_FIELDS } from "../../contract/vocabulary.js";
import { pick } from "../../core/json.js";
import { previewSchedule } from "../../operations/schedules/preview.js";
import { icon } from "../ui/icons.js";
import { inPlainWords } from "../ui/plain-words.js";
import { relative, time, zoneTime } from "../ui/time.js";
import { type Html, orRefusal, type Visit } from "../visit.js";
import type { Errors, Filled } from "./filled.js";
import { controlOf, NO_RULE, RULE_CONTROLS } from "./schedule-values.js";

/** Null while no timing has been typed. */
export type Outlook = PreviewResult | TicklessError | null;

interface Changes {
  input: UpdateSchedule;
  errors: Errors;
  schedule: Schedule | undefined;
}

const PREVIEWED = [...TIMING_FIELDS, "max_runs"] as const;
/** Goes with any value of the other fields. */
const ANY_RULE = { ...NO_RULE, every: "1s" };

/** The calendar stops at its first fault. To find the rest, each wrong field gives way to a harmless value in turn. */
export async function checkTiming(
  visit: Visit,
  { values, intent }: Filled,
  { input, errors, schedule }: Changes,
): Promise<{ outlook: Outlook; faults: Errors }> {
  const hasRule = !RULE_CONTROLS.some((control) => errors[control]);
  let timing: UpdateSchedule = { ...pick(input, PREVIEWED), ...(!hasRule && ANY_RULE) };
  const preview = (): Promise<PreviewResult | TicklessError> =>
    orRefusal(() => previewSchedule(visit, { ...timing, schedule_id: schedule?.id }));
  const faults: Errors = {};
  const first = await preview();
  for (let result = first; intent === "save" && result instanceof TicklessError; result = await preview()) {
    const control = controlOf(result, values);
    // Whether a time has passed depends on the zone.
    if (faults[control] || (faults.timezone && result.code === "time_in_past")) break;
    faults[control] = control === "form" ? result.message : result.reason;
    if (RULE_CONTROLS.includes(control)) timing = { ...timing, ...ANY_RULE };
    else if (control === "calendar_id") timing = { ...timing, calendar_id: null, on_day_off: null };
    else timing = { ...timing, [control]: control === "timezone" ? "UTC" : null };
  }
  return { outlook: hasRule ? first : null, faults };
}

export function previewPanel(visit: Visit, outlook: Outlook): Html {
  if (!outlook) return html`<p class="note">Type a timing, and its next five fire times show here.</p>`;
  if (outlook instanceof TicklessError)
    return html`<p class="note error">${icon("missed")}${inPlainWords(outlook.message)}</p>`;
  const fires = outlook.next.map(
    (instant) =>
      html`<li><div>${time(visit, instant, "day")}${zoneTime(visit, instant, outlook.timezone)}</div><div class="muted">${relative(visit, instant)}</div></li>`,
  );
  const warnings = outlook.warnings?.map(
    ({ detail }) => html`<p class="note caution">${icon("missed")}${inPlainWords(detail)}</p>`,
  );
  return html`<p class="meaning">${outlook.description}</p>${warnings}
    ${fires.length > 0 ? html`<ol class="feed">${fires}</ol>` : html`<p class="note">It has no fire ahead.</p>`}`;
}
