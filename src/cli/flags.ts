/** The flags that commands share. Most are the API's fields with hyphens. */
import { InvalidArgumentError } from "commander";
import { EXECUTION_STATUSES, PERMISSIONS, TRIGGERS } from "../contract/vocabulary.js";
import { roundedNumbers } from "../core/json-text.js";
import { parseJson } from "../sdk/transport.js";

/** `parse` also gets the flag's earlier value, when it is given again. */
export type Flag = [flags: string, description: string, parse?: (text: string, earlier: never) => unknown];

/** These hold free text, so an empty value means what it says. */
const MAY_BE_EMPTY = /^--(label|task-text|description|reason) /;

/**
 * Reads a flag's value, and refuses what an unset shell variable leaves: an empty value if it was quoted, and otherwise
 * the next flag. The first would read as "any" or as the default, and the second could swallow `--dry-run`.
 */
export function valueReader([usage, , parse]: Flag, flagNames: string[]): Flag[2] {
  if (!usage.includes("<")) return undefined;
  return (text, earlier) => {
    if (flagNames.includes(text)) throw new InvalidArgumentError("That is another flag, so the value is missing.");
    if (text.trim() === "" && !MAY_BE_EMPTY.test(usage)) {
      throw new InvalidArgumentError(`${usage.split(" ")[0]} is empty. Give a value, or leave it out.`);
    }
    return parse ? parse(text, earlier) : text;
  };
}

export function wholeNumber(text: string): number {
  if (/^\s*-?\d{1,15}\s*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}

export function json(text: string): unknown {
  const value = parseJson(text);
  if (value === undefined)
    throw new InvalidArgumentError(`It must be JSON, quoted for the shell, such as '{"user": 7}'.`);
  const [rounded] = roundedNumbers(text);
  if (!rounded) return value;
  throw new InvalidArgumentError(
    `The number ${text.slice(rounded.start, rounded.end)} would be rounded. Put it in quotes.`,
  );
}

function batch(text: string): unknown {
  return text.includes("{") ? json(text) : { size: wholeNumber(text) };
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...(text.match(/[^\s,]+/g) ?? [])];
}

function phraseList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").filter((phrase) => phrase.trim())];
}

/** A date may have a name after it, so only the next date ends an item. */
function dateList(text: string, earlier: string[] = []): string[] {
  return [
    ...earlier,
    ...text
      .trim()
      .split(/[\s,]+(?=\d{4}[-/.]\d|\d{8}|$)/)
      .filter(Boolean),
  ];
}

function header(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^\s*([^:\s]+)\s*:(.*)$/s.exec(text) ?? [];
  if (name) return { ...earlier, [name]: value.trim() };
  throw new InvalidArgumentError('It must be a name and a value, such as "X-Team: sales".');
}

export const ENV_FILE: Flag = [
  "--env-file <file>",
  "read variables from a file, such as .env.tickless.local or .dev.vars",
];
export const ADDRESS: Flag = ["--url <url>", "the deployment's address (TICKLESS_URL)"];
export const CONNECTION: Flag[] = [ADDRESS, ["--api-key <key>", "an API key (TICKLESS_API_KEY)"], ENV_FILE];
export const SCOPE: Flag[] = ["tenant", "workspace", "user"].map((scope) => [`--${scope}-id <id>`, `of this ${scope}`]);
export const DRY_RUN: Flag = ["--dry-run", "show what would change, and change nothing"];
export const CLEAR: Flag = ["--clear <fields>", "back to their defaults, such as end-at,label", commaList];
export const REASON: Flag = ["--reason <text>", "kept in its events"];
export const OF_WORKFLOW: Flag = ["--workflow-id <id>", "of this workflow"];
export const FILTER: Flag[] = [
  OF_WORKFLOW,
  ["--tag <tag>", "with this tag"],
  ["--search <text>", "part of the label or key"],
];

export const CURSOR: Flag[] = [
  ["--all", "every match, however many"],
  ["--limit <count>", "how many to show (50, at most 500)", wholeNumber],
  ["--cursor <cursor>", "go on from the page that printed it"],
];
export const PAGE: Flag[] = [...CURSOR, ["--offset <count>", "how many to skip", wholeNumber]];

export const HISTORY_FILTER: Flag[] = [
  ["--status <status>", EXECUTION_STATUSES.join(", ")],
  ["--trigger <trigger>", TRIGGERS.join(", ")],
  ["--since <delay>", "due within this long before now, such as 12h"],
  ["--from <time>", "due at or after this"],
  ["--to <time>", "due at or before this"],
];
export const EXECUTION_FILTER: Flag[] = [
  ...HISTORY_FILTER,
  ["--schedule-id <id>", "of this schedule", wholeNumber],
  ...FILTER,
];

export const SCHEDULE_FIELDS: Flag[] = [
  ["--workflow-id <id>", "the workflow that receives it"],
  ["--to <url>", "or an address, whose workflow is found or created"],
  ["--cron <expression>", 'such as "0 9 * * MON-FRI"'],
  ["--run-at <time>", 'a delay or a time, such as 30m, "3 working days" or "2031-03-01 08:00"'],
  ["--every <interval>", "such as 90m"],
  ["--rrule <rule>", 'such as "FREQ=WEEKLY;INTERVAL=2;BYDAY=FR"; again for each further line', repeated],
  ["--frequency <name>", "every_minute, hourly, daily, weekly or monthly"],
  ["--timezone <zone>", "such as Europe/Berlin"],
  ["--start-at <time>", "no run before this"],
  ["--end-at <time>", "no run after this"],
  ["--calendar-id <id>", "the calendar of working days"],
  ["--on-day-off <policy>", "skip, previous or next"],
  ["--allowed-hours <hours>", "such as 08:00-20:00"],
  ["--if-past <policy>", "for a time that has passed: refuse, run or skip"],
  ["--max-runs <count>", "stop after this many", wholeNumber],
  ["--key <key>", "a name of your own; creating it again replaces the schedule"],
  ["--label <text>", "shown in lists"],
  ["--tag <tag>", "to filter by; again for each further one", repeated],
  ["--params <json>", "passed to the consumer", json],
  ["--task-text <text>", "passed to the consumer"],
  ["--metadata <json>", "passed to the consumer", json],
  ["--priority <number>", "higher starts first (0)", wholeNumber],
  ["--max-retries <count>", "after a failure (for a day, or until the next occurrence)", wholeNumber],
  ["--retry-delay-secs <secs>", "before the first retry (10)", wholeNumber],
  ["--overlap <policy>", "allow, skip or queue"],
  ["--catch-up <policy>", "latest or all"],
  ["--expires-after-secs <secs>", "a run later than this is missed", wholeNumber],
  ["--jitter-secs <secs>", "a fixed delay of up to this", wholeNumber],
];

export const WORKFLOW_FIELDS: Flag[] = [
  ["--to <url>", "the address that gets its webhooks"],
  ["--description <text>", "shown in lists"],
  ["--method <method>", "POST unless given"],
  ["--body <kind>", "envelope, params or text"],
  ["--header <header>", 'such as "X-Team: sales"; again for each further one', header],
  ["--timeout-secs <secs>", "how long to wait for an answer (30)", wholeNumber],
  ["--execution-timeout-secs <secs>", "how long to wait for a callback (3600)", wholeNumber],
  ["--max-concurrency <count>", "executions at once", wholeNumber],
  ["--limits <json>", `such as '[{"rate": 10, "per": "1s", "by": "tenant_id"}]'`, json],
  ["--batch <size>", `executions in one webhook, such as 100 or '{"size": 100, "mix_tenants": true}'`, batch],
  ["--defaults <json>", `its schedules' policy, such as '{"max_retries": 8}'`, json],
];

export const KEY_FIELDS: Flag[] = [
  ["--permissions <names>", `some of ${PERMISSIONS.join(",")}`, commaList],
  ["--workflow-id <id>", "only for this workflow; again for each further one", repeated],
  ...SCOPE,
  ["--max-schedules <count>", "quota: live schedules in its scope", wholeNumber],
  ["--min-interval-secs <secs>", "quota: the smallest gap between occurrences", wholeNumber],
  ["--max-priority <number>", "quota: the highest priority", wholeNumber],
];

export const CALENDAR_FIELDS: Flag[] = [
  ["--ics <file>", "a holiday feed"],
  ["--include <words>", 'only the feed\'s events that mention one, such as "Federal Holiday"', phraseList],
  ["--exclude <words>", "none of the feed's events that mention one", phraseList],
  ["--working-days <days>", "MON,TUE,WED,THU,FRI unless given", commaList],
  ["--holidays <dates>", 'such as 2031-12-24,2031-12-25 or "2031-12-25 Christmas"', dateList],
  ["--extra-working-days <dates>", "days that count though their weekday does not", commaList],
];
