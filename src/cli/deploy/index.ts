// `tickless deploy cloudflare`. Each step leaves alone what is already done, so the command also upgrades a
// deployment, and goes on after a failure.
import { sleep, withTimeout } from "../../engine/clock.js";
import { newWebhookSecret } from "../../engine/delivery/credentials.js";
import { sha256 } from "../../engine/keyring.js";
import { describeError } from "../../engine/log.js";
import { locationOf } from "../../engine/wakeups/alarm/location.js";
import { isNeon } from "../../store/drivers/address.js";
import { examineDeployment } from "../commands/doctor.js";
import { migrateDatabase } from "../commands/migrate.js";
import { connect } from "../connection.js";
import { type Action, CommandError, type Context, EXIT } from "../context.js";
import { SETTINGS_FILE } from "../init/templates.js";
import { refuseToReplace, refuseWrongSecret } from "./guards.js";
import { addHyperdrive, readConfig, saveSetting, writeWorker } from "./project.js";
import {
  chooseDatabase,
  completeSettings,
  HYPERDRIVE_MARK,
  readAsWorker,
  readSavedSettings,
  regionOf,
  secretsToUpload,
  type Variables,
} from "./settings.js";
import * as wrangler from "./wrangler.js";

const APP_KEY_NAME = "app";
/** A new workers.dev subdomain can take minutes to resolve. */
const STARTS_WITHIN_MS = 180_000;
const POLL_MS = 1000;
const TICK_TIMEOUT_MS = 30_000;

interface DeployOptions {
  databaseUrl?: string;
  name?: string;
  region?: string;
  plan?: string;
  dryRun?: boolean;
}

export const runDeploy: Action = async (context, options: DeployOptions, [host]) => {
  const { cwd, output } = context;
  if (host !== "cloudflare") {
    throw new CommandError("This command deploys to cloudflare only. For Vercel, run `tickless init vercel`.");
  }
  const saved = await readSavedSettings(context);
  const name = chooseName(context, options, saved);
  const databaseUrl = await chooseDatabase(context, saved, options.databaseUrl);
  const chosen: Variables = { DATABASE_URL: databaseUrl, TICKLESS_PLAN: options.plan ?? "paid" };
  // The Worker's region does not move its Durable Objects.
  const location = locationOf(`.${options.region?.split(":")[1]}.`);
  if (location) chosen.TICKLESS_LOCATION = location;
  const settings = completeSettings(saved, chosen);
  await wrangler.installWrangler(context);
  if (!options.dryRun) {
    if (!saved.TICKLESS_SECRET) await refuseToReplace(context, name);
    // A wrong address is found out here, before it is written to any file.
    output.note((await migrateDatabase({ ...context, env: { DATABASE_URL: databaseUrl } })).summary);
    await refuseWrongSecret(context, settings);
  }
  writeWorker(cwd, name, options.region ?? regionOf(databaseUrl));
  if (options.dryRun) {
    await wrangler.buildWorker(context);
    output.result({ dry_run: true }, ["The Worker builds. Nothing was migrated or deployed."]);
    return EXIT.ok;
  }

  for (const [variable, value] of Object.entries(settings)) if (!saved[variable]) saveSetting(cwd, variable, value);
  if (!isNeon(databaseUrl)) await pointHyperdriveAt(context, name, databaseUrl, settings[HYPERDRIVE_MARK]);
  const env = await deploy(context, secretsToUpload(context, settings));
  const deployed = { ...context, env };
  const { url } = readAsWorker(env);
  await refuseOtherDeployment(deployed, url);
  await runFirstTick(deployed, url);
  const { report, lines } = await examineDeployment(deployed);
  if (!report.ok) {
    output.result(report, [...lines, "Mend that, and run this command again."]);
    return EXIT.failed;
  }
  const variables = await makeAppVariables(deployed);
  output.result({ ...report, variables }, [...lines, "", ...describeNextSteps(env, variables)]);
  return EXIT.ok;
};

/** A flag that the project's files contradict is refused, since it would otherwise be ignored. */
function chooseName({ cwd }: Context, { name, region, plan }: DeployOptions, saved: Variables): string {
  const config = readConfig(cwd);
  if (name !== undefined && !/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/.test(name)) {
    throw new CommandError("--name takes up to 63 lower-case letters, digits and dashes.");
  }
  if (plan !== undefined && plan !== "free" && plan !== "paid") throw new CommandError("--plan is free or paid.");
  if (config && name !== undefined && name !== config.name) {
    throw new CommandError("wrangler.toml gives the Worker another name. Change it there.");
  }
  if (config && region !== undefined && region !== config.placement?.region) {
    throw new CommandError("wrangler.toml exists, so --region would be ignored. Set it there, under [placement].");
  }
  if (plan !== undefined && saved.TICKLESS_PLAN && plan !== saved.TICKLESS_PLAN) {
    throw new CommandError(`${SETTINGS_FILE} gives another TICKLESS_PLAN. Change it there.`);
  }
  return config?.name ?? name ?? "tickless";
}

/** `mark` is the hash of the address that this command last gave it. One that the user made has none, and is left alone. */
async function pointHyperdriveAt(context: Context, name: string, databaseUrl: string, mark?: string): Promise<void> {
  const id = readConfig(context.cwd)?.hyperdrive?.find(({ binding }) => binding === "HYPERDRIVE")?.id;
  const wanted = await sha256(databaseUrl);
  if (id && (mark === undefined || mark === wanted)) return;
  if (id) await wrangler.updateHyperdrive(context, id, databaseUrl);
  else addHyperdrive(context.cwd, await wrangler.createHyperdrive(context, name, databaseUrl));
  saveSetting(context.cwd, HYPERDRIVE_MARK, wanted);
}

/** Returns the settings with the Worker's address, which the first deploy must learn before it can upload it. */
async function deploy(context: Context, settings: Variables): Promise<Variables> {
  const address = await wrangler.deployWorker(context, settings);
  if (settings.TICKLESS_URL) return settings;
  if (!address) {
    throw new CommandError(`The Worker has no address on workers.dev. Set TICKLESS_URL in ${SETTINGS_FILE}.`);
  }
  saveSetting(context.cwd, "TICKLESS_URL", address);
  return deploy(context, { ...settings, TICKLESS_URL: address });
}

/** While the address still leads to `tickless start`, the doctor would pass that process in the Worker's place. */
async function refuseOtherDeployment({ clock, fetch }: Context, url: string): Promise<void> {
  const readHealth = async (signal: AbortSignal) => (await fetch(`${url}/health`, { signal })).json();
  const health = (await withTimeout(clock, TICK_TIMEOUT_MS, readHealth).catch(() => null)) as {
    wakeups?: string;
  } | null;
  if (health?.wakeups !== "timer") return;
  throw new CommandError(
    `The Worker is deployed, but ${url} leads to a process of \`tickless start\`. Point that address at the Worker, or take TICKLESS_URL out of ${SETTINGS_FILE}, and run this command again.`,
    "conflict",
    EXIT.failed,
  );
}

/** Waits until the new version answers. If it never does, the doctor says why. */
async function runFirstTick({ clock, env, fetch, output }: Context, url: string): Promise<void> {
  const headers = { authorization: `Bearer ${env.CRON_SECRET}` };
  const tick = async (signal: AbortSignal): Promise<string | null> => {
    const response = await fetch(`${url}/engine/tick`, { method: "POST", headers, redirect: "manual", signal });
    await response.body?.cancel();
    return response.ok ? null : `it answers ${response.status}`;
  };
  for (const deadline = clock.now() + STARTS_WITHIN_MS; clock.now() < deadline; await sleep(clock, POLL_MS)) {
    const trouble = await withTimeout(clock, TICK_TIMEOUT_MS, tick).catch(describeError);
    if (trouble === null) return;
    output.progress(`Waiting for the new version at ${env.TICKLESS_URL}: ${trouble}`);
  }
}

/** Null if an earlier run made them. The app gets a key of its own, which can be revoked and cannot make other keys. */
async function makeAppVariables(context: Context): Promise<Variables | null> {
  const client = await connect(context);
  for await (const { name } of client.iterateKeys()) if (name === APP_KEY_NAME) return null;
  const permissions = ["schedules:read", "schedules:write", "workflows:write"] as const;
  const { key } = await client.createKey({ name: APP_KEY_NAME, permissions: [...permissions] });
  return {
    TICKLESS_URL: String(context.env.TICKLESS_URL),
    TICKLESS_API_KEY: key,
    TICKLESS_WEBHOOK_SECRET: newWebhookSecret(),
  };
}

function describeNextSteps({ TICKLESS_URL }: Variables, variables: Variables | null): string[] {
  const forApp = variables
    ? [
        "Give your app these variables. They are shown only this once.",
        "",
        ...Object.entries(variables).map(([name, value]) => `${name}=${value}`),
      ]
    : [`Your app's key stays as it is. For another: npx tickless keys create --env-file ${SETTINGS_FILE}`];
  return [
    `The dashboard is at ${TICKLESS_URL}/dashboard. Sign in with the TICKLESS_API_KEY in ${SETTINGS_FILE}.`,
    "Keep a copy of that file somewhere safe: the next deploy needs it, and Cloudflare does not show secrets again.",
    "",
    ...forApp,
  ];
}
