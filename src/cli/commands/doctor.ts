import type { Check } from "../../contract/doctor.js";
import { describeError } from "../../engine/log.js";
import { createClient, TicklessApiError } from "../../sdk/client.js";
import { UPSTASH_VARIABLES } from "../../settings.js";
import { type Connection, clientFor, findConnection, NO_ADDRESS, NO_KEY } from "../connection.js";
import { type Action, type Context, EXIT, variable } from "../context.js";
import { counted } from "../output.js";
import { checkLoop } from "./doctor-loop.js";

const SET_AND_DEPLOY =
  "Set it where the deployment runs (wrangler secret put, or Vercel's settings), and deploy again.";
const GIVE_IT = "Set it in this shell, or give it with a flag or --env-file.";
const SERVICE_VARIABLES = ["UPSTASH_REDIS_REST_URL", "QSTASH_TOKEN", "TICKLESS_SECRET"];

interface Examination {
  report: { ok: boolean; url: string | null; checks: Check[]; local_checks: Check[] };
  lines: string[];
}

export const runDoctor: Action = async (context) => {
  const { report, lines } = await examineDeployment(context);
  context.output.result(report, lines);
  return report.ok ? EXIT.ok : EXIT.failed;
};

export async function examineDeployment(context: Context): Promise<Examination> {
  const connection = await findConnection(context);
  const checks = connection ? await checkDeployment(context, connection) : [failed("connection", NO_ADDRESS, GIVE_IT)];
  const wasDiagnosed = checks.some(({ name }) => name === "schema");
  const hasSettings = SERVICE_VARIABLES.some((name) => variable(context, name));
  const localChecks = wasDiagnosed || !hasSettings ? [] : await checkLocalSettings(context);

  const failures = [...checks, ...localChecks].filter(({ status }) => status === "failed").length;
  const localHeading = [
    "",
    "The deployment could not check itself. With the settings on this machine, which may differ:",
  ];
  const lines = [
    ...(connection ? [`The deployment at ${connection.url}:`] : []),
    ...checks.flatMap(describeCheck),
    ...(localChecks.length > 0 ? [...localHeading, ...localChecks.flatMap(describeCheck)] : []),
    "",
    failures === 0 ? "The whole loop works." : `${counted(failures, "check")} failed.`,
  ];
  return { report: { ok: failures === 0, url: connection?.url ?? null, checks, local_checks: localChecks }, lines };
}

async function checkDeployment(context: Context, { url, apiKey }: Connection): Promise<Check[]> {
  // The settings are read before the key is, so a deployment that refuses to start says why even without one.
  const client = clientFor(context, { url, apiKey: apiKey ?? "none" });
  context.output.progress(`Asking ${url} to check itself`);
  try {
    const diagnosis = await client.diagnose({ retries: 0 });
    const settings: Check = { name: "settings", status: "ok", detail: "Every variable is set and well formed." };
    return [settings, ...diagnosis.checks, ...(await checkLoop(context, client, url, diagnosis))];
  } catch (error) {
    if (!(error instanceof TicklessApiError)) throw error;
    if (error.code === "misconfigured") return settingFaults(error.detail, SET_AND_DEPLOY);
    if (error.code === "unauthorized" || error.code === "forbidden") {
      if (!apiKey) return [failed("api_key", NO_KEY, GIVE_IT)];
      return [failed("api_key", error.detail, "Give the deployment's own TICKLESS_API_KEY, or a key with admin.")];
    }
    return [explainSilence(error)];
  }
}

function explainSilence({ cause, code, detail, status }: TicklessApiError): Check {
  const fix =
    status === 401 || status === 403
      ? "If that is Vercel's deployment protection, use the production domain or set VERCEL_AUTOMATION_BYPASS_SECRET."
      : status >= 500
        ? "Something runs there and fails. Read the deployment's log."
        : "TICKLESS_URL must be the deployment's public address, with the path that Tickless is mounted under, if any.";
  return failed("address", code === "network_error" ? `${detail} (${describeError(cause)})` : detail, fix);
}

/** Runs the scheduler's own checks in this process. They change nothing that the deployment reads. */
async function checkLocalSettings(context: Context): Promise<Check[]> {
  context.output.progress("Checking the settings on this machine");
  const { createScheduler } = await import("../../scheduler.js");
  const { driverOnNode } = await import("../../store/drivers/node.js");
  const { Timer } = await import("../../engine/wakeups/timer/index.js");
  // Without Upstash there is only the database to check from here. This timer is never started, so it has no tick.
  const hasUpstash = UPSTASH_VARIABLES.some((name) => variable(context, name));
  const arrangement = hasUpstash ? undefined : new Timer({ invoke: () => scheduler.invoke(), clock: context.clock });
  let scheduler: ReturnType<typeof createScheduler>;
  try {
    scheduler = createScheduler({
      env: context.env,
      host: "vercel",
      arrangement,
      clock: context.clock,
      openDriver: driverOnNode,
      log(): void {},
    });
  } catch (error) {
    return settingFaults((error as Error).message, "Correct it in the file or shell that it comes from.");
  }
  const client = createClient({
    url: variable(context, "TICKLESS_URL"),
    apiKey: variable(context, "TICKLESS_API_KEY"),
    fetch: (url, init) => scheduler.fetch(new Request(url, init)),
  });
  return (await client.diagnose()).checks.filter(({ name }) => hasUpstash || name !== "tick");
}

function settingFaults(faults: string, fix: string): Check[] {
  return faults.split("\n").map((fault) => failed("settings", fault, fix));
}

function failed(name: string, detail: string, fix: string): Check {
  return { name, status: "failed", detail, fix };
}

function describeCheck({ name, status, detail, fix }: Check): string[] {
  const head = `  ${(status === "failed" ? "FAILED" : status).padEnd(9)}${name.padEnd(14)}`;
  const advice = fix ? `Fix: ${fix}`.split("\n") : [];
  return [head + detail, ...advice.map((line) => " ".repeat(head.length) + line)];
}
