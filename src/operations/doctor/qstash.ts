import type { Check } from "../../contract/doctor.js";
import type { Invocation } from "../../engine/invocation.js";
import { describeError } from "../../engine/log.js";
import type { Settings } from "../../engine/settings.js";

type Keys = { current: string; next: string };

const REGIONS = [
  { name: "EU", url: "https://qstash-eu-central-1.upstash.io" },
  { name: "US", url: "https://qstash-us-east-1.upstash.io" },
];
const FROM_CONSOLE = "from the QStash page of Upstash's console";

export async function checkQstash(invocation: Invocation): Promise<Check[]> {
  const { qstash } = invocation.settings;
  const where = `QStash at ${new URL(qstash.url).host}`;
  let token: Check;
  try {
    const keys = await invocation.hotWheel.keys(qstash.url);
    if (keys) {
      token = { name: "qstash", status: "ok", detail: `${where} accepts the token.` };
      return [token, checkKeys(qstash, keys), ...(await checkParallelism(invocation))];
    }
    token = await explainRefusal(invocation, where);
  } catch (error) {
    const fix = `Copy QSTASH_URL ${FROM_CONSOLE}.`;
    token = { name: "qstash", status: "failed", detail: `${where} failed: ${describeError(error)}`, fix };
  }
  return [token, { name: "signing_keys", status: "skipped", detail: "QStash must accept the token first." }];
}

/** Each drain holds one of the account's deliveries, and a wake that finds none free is late. */
async function checkParallelism({ hotWheel, settings }: Invocation): Promise<Check[]> {
  const limit = await hotWheel.parallelism().catch(() => null);
  if (limit === null || settings.maxDrains < limit) return [];
  const detail = `QStash delivers ${limit} messages at once for this account, and a backlog may take ${settings.maxDrains}.`;
  const fix = `Set TICKLESS_MAX_DRAINS to ${Math.max(Math.floor(limit * 0.6), 1)}, or move QStash to a larger plan.`;
  return [{ name: "parallelism", status: "warning", detail, fix }];
}

async function explainRefusal({ hotWheel, settings }: Invocation, where: string): Promise<Check> {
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
function checkKeys({ currentSigningKey, nextSigningKey }: Settings["qstash"], { current, next }: Keys): Check {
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
