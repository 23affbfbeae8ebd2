/** The part of the doctor that a deployment cannot do alone: being called from outside. */
import type { Check, Diagnosis } from "../../contract/doctor.js";
import { sleep, withTimeout } from "../../engine/clock.js";
import { describeError } from "../../engine/log.js";
import { WAKE_PATH } from "../../engine/wakeups/hot-wheel.js";
import { TicklessApiError, type TicklessClient } from "../../sdk/client.js";
import { readBypassHeaders } from "../../settings.js";
import type { Context } from "../context.js";

const PATIENCE_SECS = 20;
const POLL_MS = 500;
const PROTECTION =
  "Behind Vercel's deployment protection, use the production domain or give the deployment " +
  "VERCEL_AUTOMATION_BYPASS_SECRET.";

export async function checkLoop(
  context: Context,
  client: TicklessClient,
  reachedAt: string,
  { url, checks }: Diagnosis,
): Promise<Check[]> {
  const works = (name: string): boolean => checks.some((check) => check.name === name && check.status === "ok");
  const wake: Check =
    works("qstash") && works("redis")
      ? await sendWake(context, client)
      : { name: "wake", status: "skipped", detail: "It needs QStash and Redis." };
  const address: Check = { name: "address", status: "ok", detail: `Tickless answers at ${url}` };
  if (wake.status === "ok") return [address, wake];

  const keysFailed = checks.some(({ name, status }) => name === "signing_keys" && status === "failed");
  const mayBeAnother = url !== reachedAt && wake.status === "failed" && !wake.fix && !keysFailed;
  const fault = (await knock(context, url)) ?? (mayBeAnother && "another deployment of Tickless seems to answer");
  if (fault) {
    const detail = `The public address is wrong: the deployment's TICKLESS_URL is ${url}, where ${fault}.`;
    const fix = url === reachedAt ? PROTECTION : `Set TICKLESS_URL there to ${reachedAt}, and deploy again.`;
    return [{ name: "address", status: "failed", detail, fix }, wake];
  }
  const fix = keysFailed
    ? "Correct the signing keys first."
    : `QStash's log, in Upstash's console, shows what it was answered. A firewall may be in the way.\n${PROTECTION}`;
  return [address, wake.status === "failed" ? { fix, ...wake } : wake];
}

async function sendWake({ clock, output }: Context, client: TicklessClient): Promise<Check> {
  const name = "wake";
  const began = clock.now();
  try {
    const { id } = await client.sendProbe();
    while (clock.now() - began < PATIENCE_SECS * 1000) {
      output.progress(`Waiting for the wake, ${Math.round((clock.now() - began) / 1000)} of ${PATIENCE_SECS} s`);
      await sleep(clock, POLL_MS);
      if (!(await client.getProbe(id)).arrived_at) continue;
      return { name, status: "ok", detail: "A wake passed QStash, the public address, the signature check and Redis." };
    }
    return { name, status: "failed", detail: `QStash took a wake, and it did not arrive within ${PATIENCE_SECS} s.` };
  } catch (error) {
    if (!(error instanceof TicklessApiError)) throw error;
    const fix = "Check today's quota in Upstash's console, and that TICKLESS_URL can be reached from the internet.";
    return { name, status: "failed", detail: error.detail, fix };
  }
}

/** Sends an unsigned wake, with no key, and says what is amiss unless it is refused as Tickless refuses one. */
async function knock({ clock, env, fetch }: Context, url: string): Promise<string | undefined> {
  const init = { method: "POST", headers: readBypassHeaders(env), redirect: "manual" } as const;
  try {
    return await withTimeout(clock, PATIENCE_SECS * 1000, async (signal) => {
      const response = await fetch(url + WAKE_PATH, { ...init, signal });
      const location = response.headers.get("location");
      if (location) return `a wake is redirected to ${location}`;
      const isOurs = response.status === 401 && (await response.text()).includes("QStash's signature");
      return isOurs ? undefined : `something else answers a wake, with status ${response.status}`;
    });
  } catch (error) {
    return `nothing answers (${describeError(error)})`;
  }
}
