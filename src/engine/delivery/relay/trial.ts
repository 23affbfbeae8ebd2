/**
 * The relay relies on two things that Cloudflare does not promise: that an invocation called at its public address has six
 * connections of its own, and that the limits on Workers calling Workers count depth and not breadth. This tries both.
 */
import { sleep, withTimeout } from "../../clock.js";
import type { Invocation } from "../../invocation.js";
import { callRelay, type Pending } from "./call.js";
import { RELAY_HEADER, signRelayCall } from "./protocol.js";
import { GROUP_SIZE, SIGNATURE_LIFETIME_MS, TRIAL_ANSWER_MS, TRIAL_GROUPS } from "./tuning.js";

/** This route answers slowly, and stands in for a consumer during the trial. */
export const HOLD_PATH = "/engine/hold";

export interface Trial {
  sent: number;
  /** The largest number of requests that were open at the same time. */
  atOnce: number;
}

export async function answerSlowly({ clock }: Invocation): Promise<Response> {
  const began = clock.now();
  await sleep(clock, TRIAL_ANSWER_MS);
  return new Response(String(began));
}

/** Throws if the relay cannot be called at all. */
export async function tryRelay(invocation: Invocation): Promise<Trial> {
  const { budget, url } = invocation.settings;
  const starts: Promise<number>[] = [];
  const timeoutMs = SIGNATURE_LIFETIME_MS + TRIAL_ANSWER_MS;
  let groupsLeft = TRIAL_GROUPS;
  async function sendGroups(): Promise<void> {
    while (groupsLeft-- > 0) {
      const headers = { [RELAY_HEADER]: await signRelayCall(invocation, "") };
      const request = { method: "POST", headers, deadline: invocation.clock.now() + timeoutMs };
      const group: Pending[] = [];
      while (group.length < GROUP_SIZE) {
        const answer = new Promise<Response>((resolve, reject) => {
          group.push({ url: url + HOLD_PATH, request, resolve, reject });
        });
        starts.push(answer.then(async (response) => Number(await response.text())).catch(() => Number.NaN));
      }
      await callRelay(invocation, group);
    }
  }
  await Promise.all(Array.from({ length: budget.connections }, sendGroups));
  const began = (
    await withTimeout(invocation.clock, timeoutMs + SIGNATURE_LIFETIME_MS, () => Promise.all(starts))
  ).filter((time) => time > 0);
  const openAt = (time: number): number =>
    began.filter((other) => other <= time && time < other + TRIAL_ANSWER_MS).length;
  return { sent: starts.length, atOnce: Math.max(0, ...began.map(openAt)) };
}
