// Forged runs with automatic retries. The first run of "plain" is due at 90 s, and its next occurrence at 270 s.
import { DAY } from "./calendars.js";
import { type Forge, first, firstRunOf, withPolicy } from "./forgery-steps.js";

interface Story {
  attempts: number;
  apartMs?: number;
  said?: "failure" | "nothing";
  policy?: object;
  /** Why its error says that it got no more retries. Without a reason, its last attempt succeeds. */
  reason?: string;
}

const retried =
  ({ attempts, apartMs = 1000, said = "failure", policy, reason }: Story): Forge =>
  (evidence) => {
    withPolicy("plain", { max_retries: null, ...policy })(evidence);
    const { delivery, claim, outcome } = firstRunOf(evidence);
    const later = [];
    for (let attempt = 2; attempt <= attempts; attempt++) {
      const again = { attempt, at: delivery.at + (attempt - 1) * apartMs };
      evidence.claims.push({ ...claim, ...again });
      evidence.changes.push(evidence.claims.at(-1), { ...outcome, ...again });
      later.push({ ...delivery, ...again, busyUntil: again.at, said: attempt < attempts || reason ? said : "success" });
    }
    delivery.said = said;
    evidence.deliveries.push(...later);
    const ending = reason && { status: "failed", error: `HTTP 500 (No more retries: ${reason}.)` };
    Object.assign(first(evidence.history), { finishedAt: (later.at(-1) ?? delivery).at, ...ending });
  };

const EXPIRES = { expires_after_secs: 5 };

export const RETRIES_UNEXCUSED: [rule: string, story: string, Forge][] = [
  ["automatic retries", "a fourth retry after the next occurrence", retried({ attempts: 5, apartMs: 50_000 })],
  ["automatic retries", "a retry after eight timeouts", retried({ attempts: 9, said: "nothing" })],
  ["automatic retries", "a retry past its expiry", retried({ attempts: 2, apartMs: 6500, policy: EXPIRES })],
  ["automatic retries", "a retry after a day of backoff", retried({ attempts: 40 })],
  ["P1 true reason", "a stop long before the next occurrence", retried({ attempts: 4, reason: "next occurrence" })],
  [
    "P1 true reason",
    "a stop at the next occurrence before the third retry",
    retried({ attempts: 3, apartMs: 100_000, reason: "next occurrence" }),
  ],
  ["P1 true reason", "a stop after seven timeouts", retried({ attempts: 7, said: "nothing", reason: "timed out" })],
  ["P1 true reason", "a stop for timeouts that were answers", retried({ attempts: 8, reason: "timed out" })],
  ["P1 true reason", "a stop before the day is over", retried({ attempts: 4, reason: "for a day" })],
  [
    "P1 true reason",
    "a stop after a day that was no backoff",
    retried({ attempts: 2, apartMs: 2 * DAY, reason: "for a day" }),
  ],
  [
    "P1 true reason",
    "a stop long before the expiry",
    retried({ attempts: 1, policy: EXPIRES, reason: "expires_after_secs" }),
  ],
];

export const RETRIES_EXCUSED: [story: string, Forge][] = [
  ["a third retry after the next occurrence", retried({ attempts: 4, apartMs: 70_000 })],
  ["a stop at the next occurrence", retried({ attempts: 4, apartMs: 58_000, reason: "next occurrence" })],
  ["a stop after eight timeouts", retried({ attempts: 8, said: "nothing", reason: "timed out" })],
  ["a stop at the expiry", retried({ attempts: 2, apartMs: 4000, policy: EXPIRES, reason: "expires_after_secs" })],
];
