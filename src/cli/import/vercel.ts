import * as z from "zod";
import { refuseAmbiguous, resolveCalendar } from "../../calendar/index.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { oneOf } from "../../contract/fields.js";
import { parseInput } from "../../contract/parse.js";
import { METHODS, type Method } from "../../contract/vocabulary.js";
import { readBypassHeaders } from "../../settings.js";
import { readAddress } from "../connection.js";
import { CommandError, type Context, variable } from "../context.js";
import { emptyPlan, type Plan, refusal, type Source, SWITCH_OVER, stableName } from "./plan.js";

const path = z.string().trim().startsWith("/", "must start with /, such as /api/cron.");
const expression = z.string().transform((text) => text.trim().replace(/\s+/g, " "));

const VercelJson = z.object({
  crons: z.array(z.object({ path, schedule: expression })).nullish(),
  schedules: z
    .record(
      z.string(),
      z.object({
        schedule: expression,
        path: path.nullish(),
        requestMethod: oneOf(METHODS).nullish(),
        timezone: z.string().nullish(),
      }),
    )
    .nullish(),
});

/** The most that Tickless allows on every host. Vercel itself waits for the function, which has 300 s by default. */
const TIMEOUT_SECS = 240;

interface Job {
  name: string;
  path: string;
  schedule: string;
  method: Method;
  timezone: string;
}

export function planVercel({ document, file, to, cronSecret, environment }: Source, context: Context): Plan {
  const { crons, schedules } = parseInput(VercelJson, document);
  if (environment !== undefined)
    throw new CommandError(`--env is for wrangler, and ${file} is Vercel's. Leave it out.`);
  const plan = emptyPlan();
  const jobs = (crons ?? []).map((cron): Job => ({ ...cron, name: cron.path, method: "GET", timezone: "UTC" }));
  for (const [name, { path, schedule, requestMethod, timezone }] of Object.entries(schedules ?? {})) {
    const reason = "It has no path. Only Vercel can call a private function or a topic: give it a route.";
    if (path) jobs.push({ name, path, schedule, method: requestMethod ?? "POST", timezone: timezone ?? "UTC" });
    else plan.refused.push(refusal("schedule", name, reason));
  }
  if (jobs.length + plan.refused.length === 0) throw new CommandError(`${file} declares no crons: its list is empty.`);
  if (!to) throw new CommandError("Say where the paths are, with --to https://your-production-domain.");

  const origin = readAddress(to.trim(), "--to");
  const secret = cronSecret?.trim() || variable(context, "CRON_SECRET");
  for (const { name, path, schedule, method, timezone } of jobs) {
    const url = origin + path;
    const fault = faultOf(schedule, timezone, context.clock.now());
    if (fault) {
      plan.refused.push(refusal("schedule", name, fault));
      continue;
    }
    // A route that serves several crons tells them apart by a header, so each cron has its own workflow.
    const id = stableName(name.replace(/\?.*/, ""), url, method, schedule, timezone);
    const headers = {
      ...(secret && { authorization: `Bearer ${secret}` }),
      ...readBypassHeaders(context.env),
      "user-agent": "vercel-cron/1.0",
      "x-vercel-cron-schedule": schedule,
    };
    plan.workflows.push({
      id,
      paused: false,
      fields: { url, method, headers, body: "params", timeout_secs: TIMEOUT_SECS },
    });
    // Vercel never retries, so the route may not be safe to repeat.
    const fields = { key: id, label: name.slice(0, 200), workflow_id: id, cron: schedule, timezone, max_retries: 0 };
    plan.schedules.push({ fields: { ...fields, paused: true } });
  }
  // The settings file of a Tickless on Vercel has a CRON_SECRET too, which guards its own tick.
  const aboutSecret = secret
    ? "Requests carry the CRON_SECRET that is set here. If the app has another, import again with --cron-secret."
    : "CRON_SECRET is not set. If the routes check it, import again with --cron-secret.";
  plan.notes.push(...(cronSecret?.trim() ? [] : [aboutSecret]), SWITCH_OVER);
  return plan;
}

/** Found before the plan is applied, so that a refused cron leaves no workflow behind. */
function faultOf(cron: string, timezone: string, now: number): string | undefined {
  if (cron.split(" ").length !== 5) return `${quote(cron)} does not have Vercel's five fields.`;
  try {
    resolveCalendar({ cron, timezone }, { now });
    refuseAmbiguous({ cron });
    return undefined;
  } catch (error) {
    if (error instanceof TicklessError) return error.reason;
    throw error;
  }
}
