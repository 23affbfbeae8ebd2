/** Operations word their messages for the API's callers. These functions reword them for someone who sees only forms. */
import { sentence } from "./words.js";

/** The API's fields, as the forms and the pages name them. */
const NAMES: Record<string, string> = {
  allowed_hours: "Allowed hours",
  calendar_id: "Calendar",
  catch_up: "Catch up",
  cron: "Cron expression",
  custom_cron: "Cron expression",
  end_at: "End",
  execution_timeout_secs: "Callback within",
  expires_after_secs: "Expires after",
  extra_working_days: "Extra working days",
  ics: "Holiday feed",
  jitter_secs: "Jitter",
  max_concurrency: "Most at once",
  max_priority: "highest priority",
  max_retries: "Retries",
  max_runs: "Most runs",
  max_schedules: "most schedules",
  min_interval_secs: "least seconds between runs",
  next_run_at: "Next fire",
  on_day_off: "On a day off",
  q: "Search",
  retry_delay_secs: "Retry delay",
  rrule: "Recurrence rule",
  run_at: "Run at",
  schedule_id: "Schedule",
  start_at: "Start",
  tenant_id: "Tenant",
  timeout_secs: "Answer within",
  timezone: "Time zone",
  url: "URL",
  user_id: "User",
  workflow_id: "Workflow",
  working_days: "Working days",
  workspace_id: "Workspace",
};

const ROUTE = String.raw`(?:GET|POST|PUT|PATCH|DELETE) /\S*[^\s.,]`;

/** Each pattern is replaced in this order. The last two take out any route that an earlier one has left. */
const REWORDINGS: [pattern: string, replacement: string][] = [
  [`List them with GET /calendars, or make it with ${ROUTE}`, "Choose one from the list, or create it under Calendars"],
  [`Make one with PUT /calendars/{id}`, "Choose one, or create it under Calendars"],
  [`Create it with ${ROUTE}, or give a url`, "Choose one from the list, or type a URL"],
  [`List them with ${ROUTE}`, "It may have been deleted, or lie outside this key's scope"],
  [`Cancel them first: ${ROUTE} with this workflow_id`, "Cancel them, or move them to another workflow, first"],
  [`use POST /executions/\\S+/cancel`, "cancel it on its own page"],
  [` List all with ${ROUTE}\\.`, ""],
  ["Trigger the schedule", "Press Run now on its schedule"],
  [`, or a delay with if_exists: "restart"`, ""],
  ["set batch to null", "turn batches off"],
  [", without quotes", ""],
  [`,? (?:with|or use) ${ROUTE}`, ""],
  [` [^.]*${ROUTE}[^.]*\\.`, ""],
];

/** Text in double quotes is what the user typed, so it must stay as it is. */
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;

/** Names a field, or a path such as `limits[0].per` or `holidays[3]`, whose items count from one. */
export function fieldName(path: string): string {
  const [, list, index] = /^(\w+)\[(\d+)\]/.exec(path) ?? [];
  if (list === "limits") return `Limit ${Number(index) + 1}`;
  if (list) return `${fieldName(list)}, item ${Number(index) + 1}`;
  const field = path.replace(/^defaults\./, "");
  return Object.hasOwn(NAMES, field) ? (NAMES[field] as string) : sentence(field.replaceAll("_", " "));
}

/** Rewords a refusal or a warning. */
export function inPlainWords(message: string): string {
  const named = message.replace(/^[a-z][\w.[\]]*(?=: )/, fieldName);
  const reworded = REWORDINGS.reduce((text, [pattern, to]) => outsideQuotes(text, pattern, () => to), named);
  return outsideQuotes(reworded, String.raw`\blimits\[\d\]|\b[a-z]+(?:_[a-z]+)+\b|\btimezone\b`, (word) =>
    word.includes("[") || Object.hasOwn(NAMES, word) ? `“${fieldName(word)}”` : word,
  );
}

/** A run's error is mostly its endpoint's own text, so only the settings that the engine cites there are renamed. */
export function plainRunError(error: string): string {
  return error.replace(/\b(catch_up|expires_after_secs|execution_timeout_secs)\b/g, (name) => `“${fieldName(name)}”`);
}

function outsideQuotes(text: string, pattern: string, replace: (found: string) => string): string {
  const either = new RegExp(`(${QUOTED})|${pattern}`, "g");
  return text.replace(either, (found: string, quoted?: string) => quoted ?? replace(found));
}
