import type { Check } from "../../../contract/doctor.js";
import type { Clock } from "../../clock.js";
import { describeError } from "../../log.js";
import type { Settings, UpstashSettings } from "../../settings.js";
import { checkCronTick } from "../check-cron-tick.js";
import type { HotWheel } from "./hot-wheel.js";
import type { WarmWindow } from "./warm-window.js";

export interface Services {
  clock: Clock;
  settings: Settings & UpstashSettings;
  warmWindow: WarmWindow;
  hotWheel: HotWheel;
}

type Keys = { current: string; next: string };

const REGIONS = [
  { name: "EU", url: "https://qstash-eu-central-1.upstash.io" },
  { name: "US", url: "https://qstash-us-east-1.upstash.io" },
];
const FROM_CONSOLE = "from the QStash page of Upstash's console";

export async function diagnose(services: Services, isDatabaseReady: Promise<boolean>): Promise<Check[]> {
  services.warmWindow.allowDistance();
  const [redis, qstash] = await Promise.all([checkRedis(services), checkQstash(services)]);
  const tick: Check =
    redis.status === "ok"
      ? await checkTick(services, await isDatabaseReady)
      : { name: "tick", status: "skipped", detail: "Its heartbeat is kept in Redis." };
  return [redis, ...qstash, tick];
}

async function checkTick(services: Services, isDatabaseReady: boolean): Promise<Check> {
  const heartbeat = await services.warmWindow.readHeartbeat().catch(() => undefined);
  if (heartbeat === undefined) return { name: "tick", status: "skipped", detail: "Redis did not give its heartbeat." };
  return checkCronTick(services, heartbeat, isDatabaseReady);
}

async function checkRedis({ clock, settings, warmWindow }: Services): Promise<Check> {
  const where = `Redis at ${new URL(settings.redis.url).host}`;
  try {
    // A write, because the console offers a read-only token too.
    await warmWindow.markProbed("redis", clock.now());
    return { name: "redis", status: "ok", detail: `${where} takes writes.` };
  } catch (error) {
    const fix =
      "Copy UPSTASH_REDIS_REST_URL and UPSTASH_REDIS_REST_TOKEN (not the read-only one) from Upstash's console.";
    return { name: "redis", status: "failed", detail: `${where} failed: ${describeError(error)}`, fix };
  }
}

async function checkQstash(services: Services): Promise<Check[]> {
  const { qstash } = services.settings;
  const where = `QStash at ${new URL(qstash.url).host}`;
  let token: Check;
  try {
    const keys = await services.hotWheel.keys(qstash.url);
    if (keys) {
      token = { name: "qstash", status: "ok", detail: `${where} accepts the token.` };
      return [token, checkKeys(qstash, keys), ...(await checkParallelism(services))];
    }
    token = await explainRefusal(services, where);
  } catch (error) {
    const fix = `Copy QSTASH_URL ${FROM_CONSOLE}.`;
    token = { name: "qstash", status: "failed", detail: `${where} failed: ${describeError(error)}`, fix };
  }
  return [token, { name: "signing_keys", status: "skipped", detail: "QStash must accept the token first." }];
}

/** Each drain holds one of the account's deliveries, and a wake that finds none free is late. */
async function checkParallelism({ hotWheel, settings }: Services): Promise<Check[]> {
  const limit = await hotWheel.parallelism().catch(() => null);
  if (limit === null || settings.maxDrains < limit) return [];
  const detail = `QStash delivers ${limit} messages at once for this account, and a backlog may take ${settings.maxDrains}.`;
  const fix = `Set TICKLESS_MAX_DRAINS to ${Math.max(Math.floor(limit * 0.6), 1)}, or move QStash to a larger plan.`;
  return [{ name: "parallelism", status: "warning", detail, fix }];
}

async function explainRefusal({ hotWheel, settings }: Services, where: string): Promise<Check> {
  const failed = { name: "qstash", status: "failed" } as const;
  // A token that was meant for some other server is never shown to Upstash.
  const isHosted = new URL(settings.qstash.url).hostname.endsWith(".upstash.io");
  for (const { name, url } of isHosted ? REGIONS.filter((region) => region.url !== settings.qstash.url) : []) {
    if (!(await hotWheel.keys(url).catch(() => null))) continue;
    const detail = `QSTASH_TOKEN belongs to QStash's other region, ${name}. ${where} does not know it.`;
    return { ...failed, detail, fix: `Set QSTASH_URL to ${url}` };
  }
  const fix = `Tokens are per region. Copy QSTASH_URL and QSTASH_TOKEN together ${FROM_CONSOLE}.`;
  return { ...failed, detail: `${where} refuses QSTASH_TOKEN.`, fix };
}

/** Either key verifies a signature, so only a comparison finds these mistakes before the keys are next rolled. */
function checkKeys({ currentSigningKey, nextSigningKey }: UpstashSettings["qstash"], { current, next }: Keys): Check {
  const name = "signing_keys";
  if (currentSigningKey === current && nextSigningKey === next) {
    return { name, status: "ok", detail: "Both are the keys that QStash has." };
  }
  if (currentSigningKey === next && nextSigningKey === current) {
    const detail = "QSTASH_CURRENT_SIGNING_KEY and QSTASH_NEXT_SIGNING_KEY are swapped. Wakes still verify.";
    return { name, status: "failed", detail, fix: "Exchange the two values." };
  }
  const fix = `Copy QSTASH_CURRENT_SIGNING_KEY and QSTASH_NEXT_SIGNING_KEY ${FROM_CONSOLE}, in the token's region.`;
  if (currentSigningKey === current || nextSigningKey === current) {
    const detail = "Neither key is QStash's next one. Wakes verify now, and will stop when the keys are rolled.";
    return { name, status: "warning", detail, fix };
  }
  const detail = "Neither key is the one QStash signs with: they are out of date, or of another region or account.";
  return { name, status: "failed", detail, fix };
}
