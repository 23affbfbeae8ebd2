/** Every command's flags and help. The work is imported when a command runs, so that the others cost nothing. */
import type { Command } from "commander";
import { SCHEDULE_STATUSES } from "../../contract/vocabulary.js";
import type { Action } from "../context.js";
import * as flags from "../flags.js";
import {
  ADDRESS,
  CLEAR,
  CONNECTION,
  CURSOR,
  DRY_RUN,
  ENV_FILE,
  type Flag,
  PAGE,
  SCOPE,
  valueReader,
  wholeNumber,
} from "../flags.js";
import { readRegion } from "../init/index.js";

const OF_CALENDAR: Flag = ["--calendar-id <id>", "of the schedules that use this calendar"];

interface Definition {
  usage: string;
  description: string;
  flags: Flag[];
  load(): Promise<Action>;
}

/** Its first command runs when none is named. */
interface Group {
  name: string;
  description: string;
  commands: Definition[];
}

/** Defines the commands of one module, which call a deployment. */
function commandsOf<Name extends string>(load: () => Promise<Record<Name, unknown>>, shared: Flag[] = []) {
  return (action: Name, usage: string, description: string, own: Flag[] = []): Definition => ({
    usage,
    description,
    flags: [...own, ...shared, ...CONNECTION],
    load: async () => (await load())[action] as Action,
  });
}

const onSchedules = commandsOf(() => import("./schedules.js"), SCOPE);
const onExecutions = commandsOf(() => import("./executions.js"), SCOPE);
const onSequences = commandsOf(() => import("./sequences.js"));
const onEvents = commandsOf(() => import("./events.js"), SCOPE);
const onStatus = commandsOf(() => import("./status.js"), SCOPE);
const onWorkflows = commandsOf(() => import("./workflows.js"));
const onCalendars = commandsOf(() => import("./calendars.js"));
const onKeys = commandsOf(() => import("./keys.js"));

const COMMANDS: Definition[] = [
  {
    usage: "deploy <host>",
    description: "deploy Tickless to cloudflare from this folder, or upgrade it there",
    flags: [
      ["--database-url <url>", "the address of any Postgres; without it, the first run asks"],
      ["--name <name>", "the Worker's name (tickless)"],
      ["--region <region>", "where the database is, such as aws:eu-central-1 (read from a Neon address)", readRegion],
      ["--plan <plan>", "your Workers plan, free or paid (paid)"],
      ["--dry-run", "write the project and build it, but migrate and deploy nothing"],
    ],
    load: async () => (await import("../deploy/index.js")).runDeploy,
  },
  {
    usage: "start",
    description: "migrate, then serve and fire from this process, with nothing but the Postgres at DATABASE_URL",
    flags: [ENV_FILE],
    load: async () => (await import("./start.js")).runStart,
  },
  {
    usage: "migrate",
    description: "create or upgrade the tables in the database at DATABASE_URL",
    flags: [
      ENV_FILE,
      ["--transactional", "let apps set timers in their own transactions, which keeps the database awake"],
      ["--no-transactional", "turn that off again"],
      ["--grant <role>", "let this database role set, cancel and signal timers; may be repeated", flags.repeated],
    ],
    load: async () => (await import("./migrate.js")).runMigrate,
  },
  {
    usage: "doctor",
    description: "check a deployment, send a wake round the whole loop, and say how to fix what fails",
    flags: CONNECTION,
    load: async () => (await import("./doctor.js")).runDoctor,
  },
  {
    usage: "adopt",
    description: "have a deployment send webhooks from a database that was copied or moved",
    flags: CONNECTION,
    load: async () => (await import("./adopt.js")).runAdopt,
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
    description: "send the schedules that a module declares with serve or ticklessScheduler",
    flags: [
      DRY_RUN,
      ["--force", "replace a newer build, or another app with this name"],
      ["--app-url <url>", "the public address of the handler, in place of the declared one"],
      ...CONNECTION,
    ],
    load: async () => (await import("./sync.js")).runSync,
  },
  onStatus("status", "status", "say whether the tick runs, what is held up and what has failed", [flags.OF_WORKFLOW]),
  onSchedules("list", "list", "list schedules, newest first", [
    ["--status <status>", `${SCHEDULE_STATUSES.join(", ")}, or live for any that has not ended`],
    OF_CALENDAR,
    ...flags.FILTER,
    ...PAGE,
  ]),
  onSchedules("occurrences", "occurrences", "list what will fire, in order", [
    ["--from <time>", "a time or a delay (now)"],
    ["--to <time>", "a time or a delay (30d)"],
    ["--timezone <zone>", "of those times"],
    ["--schedule-id <id>", "of this schedule", wholeNumber],
    ["--with-skipped", "list skipped runs too"],
    OF_CALENDAR,
    ...flags.FILTER,
    ...CURSOR,
  ]),
  onSchedules("get", "get <id-or-key>", "show a schedule"),
  onSchedules("create", "create", "create a schedule", [
    ...flags.SCHEDULE_FIELDS,
    ["--paused", "create it paused"],
    ["--if-exists <policy>", "if the key is taken: update, restart or keep"],
    ["--idempotency-key <key>", "the same command under this key does nothing again for 24 hours"],
  ]),
  onSchedules("update", "update <id-or-key>", "change a schedule", [
    ...flags.SCHEDULE_FIELDS,
    ["--if-exists <policy>", "restart, for a delay that counts from now though it is unchanged"],
    CLEAR,
  ]),
  onSchedules("pause", "pause <id-or-key>", "pause a schedule, and hold its retries", [
    ["--until <time>", "resume by itself then: a delay or a time"],
    flags.REASON,
    [CLEAR[0], "until or reason, to remove that of an earlier pause", CLEAR[2]],
  ]),
  onSchedules("resume", "resume <id-or-key>", "resume a schedule from now, and release what was held"),
  onSchedules("skip", "skip <id-or-key>", "leave out the next occurrence", [
    ["--at <time>", "or the one at this time"],
  ]),
  onSchedules("unskip", "unskip <id-or-key>", "take back every skip ahead", [
    ["--at <time>", "or the one at this time or on this date"],
  ]),
  onSchedules("move", "move <id-or-key>", "give the next occurrence another time", [
    ["--by <delay>", "such as 2h, or --by=-30m for earlier"],
    ["--to <time>", "such as 11:00, or a date and time"],
    ["--at <time>", "move the occurrence at this time or on this date"],
  ]),
  onSchedules("unmove", "unmove <id-or-key>", "put every moved run back at its usual time", [
    ["--at <time>", "or the one at this time or on this date"],
  ]),
  onSchedules("snooze", "snooze <id-or-key> <until>", "run once after a delay or at a time, and not before", [DRY_RUN]),
  onSchedules("unsnooze", "unsnooze <id-or-key>", "take back a snooze"),
  onSchedules("trigger", "trigger <id-or-key>", "run a schedule once more, now"),
  onSequences("signal", "signal <id-or-key> <name>", "send a signal to a schedule's sequence", [
    ["--data <json>", "what the wait that takes it returns", flags.json],
    ["--execution-id <id>", "which of several open executions gets it"],
    ...SCOPE,
  ]),
  onSequences("wake", "wake <execution-id>", "end a sequence's sleep now, or time out its wait", [
    ["--step <name>", "which of several"],
  ]),
  onSchedules("cancel", "cancel <id-or-key>", "end a schedule for good, keeping its history"),
  onExecutions("history", "history <id-or-key>", "list a schedule's executions, newest first", [
    ...flags.HISTORY_FILTER,
    ...PAGE,
  ]),
  onExecutions(
    "executions",
    "executions [id]",
    "list executions, newest first, or show one with its attempts and steps",
    [...flags.EXECUTION_FILTER, ...PAGE],
  ),
  onEvents("events", "events [id-or-key]", "list who changed what, newest first", [flags.OF_WORKFLOW, ...CURSOR]),
  onExecutions("retry", "retry [id]", "send a failed execution again, or all that match", [
    ...flags.EXECUTION_FILTER,
    ["--all", "without any filter"],
    DRY_RUN,
  ]),
  {
    usage: "erase",
    description: "delete everything stored under a tenant, a workspace or a user, and revoke its keys; asks first",
    flags: [
      ...SCOPE,
      ["--all-tenants", "erase the workspace or user under every tenant that has it"],
      ["--yes", "do not ask"],
      ...CONNECTION,
    ],
    load: async () => (await import("./erase.js")).runErase,
  },
  {
    usage: "next <rule...>",
    description: "show when a cron expression or a recurrence rule fires; needs no server",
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
    load: async () => (await import("../import/index.js")).runImport,
  },
  {
    usage: "export [file]",
    description: "write every workflow, with its secrets, and every live schedule to a file or standard output",
    flags: CONNECTION,
    load: async () => (await import("./export.js")).runExport,
  },
];

const GROUPS: Group[] = [
  {
    name: "workflows",
    description: "list and change workflows",
    commands: [
      onWorkflows("list", "list", "list workflows", PAGE),
      onWorkflows("get", "get <id>", "show a workflow"),
      onWorkflows("put", "put <id>", "create or replace a workflow", flags.WORKFLOW_FIELDS),
      onWorkflows("update", "update <id>", "change a workflow", [...flags.WORKFLOW_FIELDS, CLEAR]),
      onWorkflows("pause", "pause <id>", "hold its deliveries", [flags.REASON]),
      onWorkflows("resume", "resume <id>", "release what was held"),
      onWorkflows("secret", "secret <id>", "show its signing secret", [
        ["--rotate", "make a new one; both sign for 24 hours"],
      ]),
      onWorkflows("remove", "delete <id>", "delete a workflow that no live schedule uses"),
    ],
  },
  {
    name: "calendars",
    description: "list and change calendars of working days",
    commands: [
      onCalendars("list", "list", "list calendars", PAGE),
      onCalendars("get", "get <id>", "show a calendar"),
      onCalendars("put", "put <id>", "create or replace a calendar", [...flags.CALENDAR_FIELDS, DRY_RUN]),
      onCalendars("remove", "delete <id>", "delete a calendar that no live schedule uses"),
    ],
  },
  {
    name: "keys",
    description: "list, create and revoke API keys",
    commands: [
      onKeys("list", "list", "list API keys", PAGE),
      onKeys("create", "create <name>", "create a key, and print it", flags.KEY_FIELDS),
      onKeys("revoke", "revoke <id>", "revoke a key"),
    ],
  },
];

export function defineCommands(program: Command, run: (command: Command, action: Action) => Promise<void>): void {
  function define(parent: Command, { usage, description, flags, load }: Definition, isDefault = false): void {
    const command = parent.command(usage, { isDefault }).description(description);
    const flagNames = ["--json", ...flags.map(([usage]) => usage.replace(/ .*/, ""))];
    for (const flag of flags)
      command.option(flag[0], flag[1], valueReader(flag, flagNames) as (text: string) => unknown);
    command.option("--json", "print the result, or the error, as JSON");
    command.action(async () => run(command, await load()));
  }
  for (const definition of COMMANDS) define(program, definition);
  for (const { name, description, commands } of GROUPS) {
    const group = program.command(name).description(description);
    for (const [index, definition] of commands.entries()) define(group, definition, index === 0);
  }
}
