/** The part of the doctor that a deployment cannot do alone: being called from outside. */
import type { Check, Diagnosis } from "../../contract/doctor.js";
import { sleep, withTimeout } from "../../engine/clock.js";
import { describeError } from "../../engine/log.js";
import { WAKE_PATH } from "../../engine/wakeups/paths.js";
import { TicklessApiError, type TicklessClient } from "../../sdk/client.js";
import { readBypassHeaders } from "../../settings.js";
import type { Context } from "../context.js";

const PATIENCE_SECS = 20;
const POLL_MS = 500;
const PROTECTION =
  "Behind Vercel's deployment protection, use the production domain or give the deployment " +
  "VERCEL_AUTOMATION_BYPASS_SECRET.";
const QSTASH_WORDS = {
  taker: "QStash",
  arrived: "A wake passed QStash, the public address, the signature check and Redis.",
  fix: "Check today's quota in Upstash's console, and that TICKLESS_URL can be reached from the internet.",
};

export async function checkLoop(
  context: Context,
  client: TicklessClient,
  reachedAt: string,
  diagnosis: Diagnosis,
): Promise<Check[]> {
  // Release 2 names no arrangement, and has only QStash.
  const check = (diagnosis.wakeups ?? "qstash") === "qstash" ? checkThroughQstash : checkWithinHost;
  return check(context, client, reachedAt, diagnosis);
}

/** These wakes never pass the public address, but callbacks do, so it is checked by itself. */
async function checkWithinHost(
  context: Context,
  client: TicklessClient,
  reachedAt: string,
  { url, wakeups }: Diagnosis,
): Promise<Check[]> {
  const fault = await knock(context, url);
  const wake = await sendWake(context, client, {
    taker: `The ${wakeups}`,
    arrived: `The ${wakeups} fired a wake.`,
    fix: "Read the deployment's log.",
  });
  return [fault ? wrongAddress(url, reachedAt, fault) : rightAddress(url), wake];
}

/** A wake that arrives has passed the public address, and so proves that too. */
async function checkThroughQstash(
  context: Context,
  client: TicklessClient,
  reachedAt: string,
  { url, checks }: Diagnosis,
): Promise<Check[]> {
  const works = (name: string): boolean => checks.some((check) => check.name === name && check.status === "ok");
  const wake: Check =
    works("qstash") && works("redis")
      ? await sendWake(context, client, QSTASH_WORDS)
      : { name: "wake", status: "skipped", detail: "It needs QStash and Redis." };
  const address = rightAddress(url);
  if (wake.status === "ok") return [address, wake];

  const keysFailed = checks.some(({ name, status }) => name === "signing_keys" && status === "failed");
  const mayBeAnother = url !== reachedAt && wake.status === "failed" && !wake.fix && !keysFailed;
  const fault = (await knock(context, url)) ?? (mayBeAnother && "another deployment of Tickless seems to answer");
  if (fault) return [wrongAddress(url, reachedAt, fault), wake];
  const fix = keysFailed
    ? "Correct the signing keys first."
    : `QStash's log, in Upstash's console, shows what it was answered. A firewall may be in the way.\n${PROTECTION}`;
  return [address, wake.status === "failed" ? { fix, ...wake } : wake];
}

function rightAddress(url: string): Check {
  return { name: "address", status: "ok", detail: `Tickless answers at ${url}` };
}

function wrongAddress(url: string, reachedAt: string, fault: string): Check {
  const detail = `The public address is wrong: the deployment's TICKLESS_URL is ${url}, where ${fault}.`;
  const fix = url === reachedAt ? PROTECTION : `Set TICKLESS_URL there to ${reachedAt}, and deploy again.`;
  return { name: "address", status: "failed", detail, fix };
}

async function sendWake(
  { clock, output }: Context,
  client: TicklessClient,
  words: typeof QSTASH_WORDS,
): Promise<Check> {
  const name = "wake";
  const began = clock.now();
  try {
    const { id } = await client.sendProbe();
    while (clock.now() - began < PATIENCE_SECS * 1000) {
      output.progress(`Waiting for the wake, ${Math.round((clock.now() - began) / 1000)} of ${PATIENCE_SECS} s`);
      await sleep(clock, POLL_MS);
      if (!(await client.getProbe(id)).arrived_at) continue;
      return { name, status: "ok", detail: words.arrived };
    }
    return {
      name,
      status: "failed",
      detail: `${words.taker} took a wake, and it did not arrive within ${PATIENCE_SECS} s.`,
    };
  } catch (error) {
    if (!(error instanceof TicklessApiError)) throw error;
    return { name, status: "failed", detail: error.detail, fix: words.fix };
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
