/** Every command's flags and help. The work is imported when a command runs, so that the others cost nothing. */
import { type Command, InvalidArgumentError } from "commander";
import { SCHEDULE_STATUSES } from "../contract/vocabulary.js";
import type { Action } from "./context.js";

type Flag = [flags: string, description: string, parse?: (text: string) => unknown];

interface Definition {
  usage: string;
  description: string;
  flags: Flag[];
  load(): Promise<Action>;
}

function wholeNumber(text: string): number {
  if (/^\s*-?\d{1,15}\s*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number.");
}

function json(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError(`It must be JSON, quoted for the shell, such as '{"user": 7}'.`);
  }
}

const ENV_FILE: Flag = ["--env-file <file>", "read variables from a file, such as .env.tickless.local or .dev.vars"];
const ADDRESS: Flag = ["--url <url>", "the deployment's address (TICKLESS_URL)"];
const CONNECTION: Flag[] = [ADDRESS, ["--api-key <key>", "an API key (TICKLESS_API_KEY)"], ENV_FILE];
const SCOPE: Flag[] = ["tenant", "workspace", "user"].map((scope) => [`--${scope}-id <id>`, `of this ${scope}`]);
const DRY_RUN: Flag = ["--dry-run", "show what would change, and change nothing"];
const PAGE: Flag[] = [
  ["--limit <count>", "how many to show (50, at most 500)", wholeNumber],
  ["--offset <count>", "how many to skip", wholeNumber],
];

const CREATE: Flag[] = [
  ["--workflow-id <id>", "the workflow that receives it"],
  ["--to <url>", "or an address, whose workflow is found or created"],
  ["--cron <expression>", 'such as "0 9 * * MON-FRI"'],
  ["--run-at <time>", 'a delay or a time, such as 30m or "2031-03-01 08:00"'],
  ["--every <interval>", "such as 90m"],
  ["--frequency <name>", "every_minute, hourly, daily, weekly or monthly"],
  ["--timezone <zone>", "such as Europe/Berlin"],
  ["--start-at <time>", "no run before this"],
  ["--end-at <time>", "no run after this"],
  ["--max-runs <count>", "stop after this many", wholeNumber],
  ["--key <key>", "a name of your own; the same key again replaces the schedule"],
  ["--label <text>", "shown in lists"],
  ["--paused", "create it paused"],
  ["--params <json>", "passed to the consumer", json],
  ["--task-text <text>", "passed to the consumer"],
  ["--metadata <json>", "passed to the consumer", json],
  ["--priority <number>", "higher starts first (0)", wholeNumber],
  ["--max-retries <count>", "after a failure (3)", wholeNumber],
  ["--retry-delay-secs <secs>", "before the first retry (10)", wholeNumber],
  ["--overlap <policy>", "allow, skip or queue"],
  ["--catch-up <policy>", "latest or all"],
  ["--expires-after-secs <secs>", "a run later than this is missed", wholeNumber],
  ["--jitter-secs <secs>", "a fixed delay of up to this", wholeNumber],
];

function onSchedules(
  name: keyof typeof import("./schedules.js"),
  usage: string,
  about: string,
  flags: Flag[] = [],
): Definition {
  return {
    usage,
    description: about,
    flags: [...flags, ...SCOPE, ...CONNECTION],
    load: async () => (await import("./schedules.js"))[name],
  };
}

const COMMANDS: Definition[] = [
  {
    usage: "migrate",
    description: "create or upgrade the tables in the database at DATABASE_URL",
    flags: [ENV_FILE],
    load: async () => (await import("./migrate.js")).runMigrate,
  },
  {
    usage: "doctor",
    description: "check a deployment, send a wake round the whole loop, and say how to fix what fails",
    flags: CONNECTION,
    load: async () => (await import("./doctor.js")).runDoctor,
  },
  {
    usage: "tick-schedule",
    description: "have QStash send the tick, for hosts without a frequent cron trigger",
    flags: [
      ["--every <interval>", "how often (TICKLESS_TICK_INTERVAL_SECS, else 5m)"],
      ["--over-free-quota", "allow more messages a day than QStash's free plan has"],
      ["--remove", "remove the QStash schedule"],
      ADDRESS,
      ENV_FILE,
    ],
    load: async () => (await import("./tick-schedule.js")).runTickSchedule,
  },
  {
    usage: "sync <file>",
    description: "send the schedules that a module declares with serve or serveMastra",
    flags: [
      DRY_RUN,
      ["--force", "replace the schedules of a newer build, for a rollback"],
      ["--app-url <url>", "the public address of the handler, in place of the declared one"],
      ...CONNECTION,
    ],
    load: async () => (await import("./sync.js")).runSync,
  },
  onSchedules("list", "list", "list schedules, newest first", [
    ["--status <status>", SCHEDULE_STATUSES.join(", ")],
    ["--workflow-id <id>", "of this workflow"],
    ["--search <text>", "part of the label or key"],
    ["--all", "every match, however many"],
    ...PAGE,
  ]),
  onSchedules("get", "get <id-or-key>", "show a schedule"),
  onSchedules("create", "create", "create a schedule", CREATE),
  onSchedules("pause", "pause <id-or-key>", "pause a schedule"),
  onSchedules("resume", "resume <id-or-key>", "resume a schedule from now"),
  onSchedules("trigger", "trigger <id-or-key>", "run a schedule once more, now"),
  onSchedules("cancel", "cancel <id-or-key>", "end a schedule for good, keeping its history"),
  onSchedules("history", "history <id-or-key>", "list a schedule's executions, newest first", [
    ["--status <status>", "such as failed"],
    ...PAGE,
  ]),
  {
    usage: "next <cron...>",
    description: "show when a cron expression fires; needs no server",
    flags: [
      ["--timezone <zone>", "such as Europe/Berlin (TICKLESS_DEFAULT_TIMEZONE, else UTC)"],
      ["--count <count>", "how many times to show (5, at most 100)", wholeNumber],
      ["--after <time>", "count from this time, not from now"],
    ],
    load: async () => (await import("./next.js")).runNext,
  },
  {
    usage: "import <file>",
    description: "make paused schedules of the crons in vercel.json or a wrangler configuration, or restore an export",
    flags: [
      ["--to <url>", "for crons: the Vercel project's address, or the Worker's route that runs them"],
      ["--cron-secret <secret>", "the one that the Vercel project's routes check (CRON_SECRET)"],
      ["--env <name>", "the wrangler environment"],
      DRY_RUN,
      ...CONNECTION,
    ],
    load: async () => (await import("./import/index.js")).runImport,
  },
  {
    usage: "export [file]",
    description: "write every workflow, with its secrets, and every live schedule to a file or standard output",
    flags: CONNECTION,
    load: async () => (await import("./export.js")).runExport,
  },
];

export function defineCommands(program: Command, run: (command: Command, action: Action) => Promise<void>): void {
  for (const { usage, description, flags, load } of COMMANDS) {
    const command = program.command(usage).description(description);
    for (const [names, about, parse] of flags) command.option(names, about, parse as (text: string) => unknown);
    command.option("--json", "print the result, or the error, as JSON");
    command.action(async () => run(command, await load()));
  }
}
