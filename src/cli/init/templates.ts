import { randomBytes } from "node:crypto";
import type { Plan, Platform } from "../../engine/budget.js";
import { CLOCK_CLASS, SENDER_CLASS, tomlFor } from "../../engine/durable-objects.js";
import { COMPATIBILITY } from "../../local/compatibility.js";

/** Vercel's CLI never uploads a `.env.*.local`, and no framework loads this one by itself. */
export const SETTINGS_FILE = ".env.tickless.local";

/** The most that Vercel Hobby allows. It holds a drain's claiming and its longest webhook: see engine/budget.ts. */
export const VERCEL_MAX_DURATION_SECS = 300;

/** 288 of QStash's 1,000 free messages a day. */
export const HOBBY_TICK_MINUTES = 5;

/** Neon and Upstash both offer it, and it is where Vercel runs functions unless told otherwise. */
export const DEFAULT_REGION = "aws:us-east-1";

/** It can be appended to any wrangler.toml whose Worker exports the class. */
export const SENDER_TOML: string = `# Sender objects let an invocation have more than five webhooks in flight.
${tomlFor(SENDER_CLASS)}`;

/** The same for the clock. It lies unused while the Redis and QStash variables are set. */
export const CLOCK_TOML: string = `# Without the Redis and QStash variables, this object's alarm wakes Tickless.
${tomlFor(CLOCK_CLASS)}`;

export const WORKER_ENTRY = 'export { default, TicklessClock, TicklessSender } from "tickless/cloudflare";\n';

/** The entry and the host's configuration, by file name. `.mjs` works whatever the `type` in package.json. */
export function projectFiles(host: Platform, plan: Plan, region: string = DEFAULT_REGION): Record<string, string> {
  if (host === "cloudflare") {
    return { "wrangler.toml": wranglerToml(region), "worker.mjs": WORKER_ENTRY };
  }
  const config = {
    $schema: "https://openapi.vercel.sh/vercel.json",
    framework: "hono",
    fluid: true,
    // On Hobby, a cron that runs more than once a day fails the deploy.
    crons: plan === "paid" ? [{ path: "/engine/tick", schedule: "* * * * *" }] : undefined,
  };
  return { "vercel.json": `${JSON.stringify(config, null, 2)}\n`, "app.mjs": VERCEL_ENTRY };
}

export const NO_PREVIEWS_TOML = `# Otherwise each old version stays public at an address of its own, with the secrets that it had.
preview_urls = false
`;

const placementToml = (region: string): string => `
# Runs API calls and wakes beside the database, so name its region. Cloudflare runs the tick where it likes.
[placement]
region = "${region}"
`;

export const wranglerToml = (region: string | undefined, name = "tickless"): string => `name = "${name}"
main = "worker.mjs"
minify = true
keep_names = false
${NO_PREVIEWS_TOML}
compatibility_date = "${COMPATIBILITY.compatibilityDate}"
# Without this flag a webhook to your own zone would skip its Workers and its security rules.
compatibility_flags = ${JSON.stringify(COMPATIBILITY.compatibilityFlags)}

# The tick. Keep TICKLESS_TICK_INTERVAL_SECS (60 unless set) in step with it.
[triggers]
crons = ["* * * * *"]
${region ? placementToml(region) : ""}
[observability]
enabled = true

${SENDER_TOML}
${CLOCK_TOML}`;

const VERCEL_ENTRY = `// Vercel finds the entry by this import.
import "hono";

export { default } from "tickless/vercel";

export const config = { maxDuration: ${VERCEL_MAX_DURATION_SECS} };
`;

const newSecret = (): string => randomBytes(32).toString("hex");

export function settingsFile(host: Platform, plan: Plan): string {
  const example = host === "cloudflare" ? "tickless.YOUR-SUBDOMAIN.workers.dev" : "YOUR-PROJECT.vercel.app";
  const hobbyTick = `
# The tick comes from a QStash schedule, because Hobby's cron runs only daily.
TICKLESS_TICK_INTERVAL_SECS=${HOBBY_TICK_MINUTES * 60}
`;
  return `# Production settings of Tickless. Keep this file out of git, and keep a copy somewhere safe.

# The public address, such as https://${example}
TICKLESS_URL=

# From the Neon console: the connection string.
DATABASE_URL=

# From the Upstash console: the REST values of a Redis database.
UPSTASH_REDIS_REST_URL=
UPSTASH_REDIS_REST_TOKEN=

# From the Upstash console: QStash. All four must be of one region.
QSTASH_URL=
QSTASH_TOKEN=
QSTASH_CURRENT_SIGNING_KEY=
QSTASH_NEXT_SIGNING_KEY=

# Generated. Without TICKLESS_SECRET, the stored webhook secrets cannot be read.
TICKLESS_API_KEY=${newSecret()}
TICKLESS_SECRET=${newSecret()}
${host === "vercel" ? `CRON_SECRET=${newSecret()}\n` : ""}
# free or paid: which plan's limits to stay within.
TICKLESS_PLAN=${plan}
${host === "vercel" && plan === "free" ? hobbyTick : ""}`;
}
