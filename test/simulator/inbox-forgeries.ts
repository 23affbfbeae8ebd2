// Evidence that breaks each rule of the inbox.
import type { Evidence } from "./evidence.js";

const keyless = ({ schedules }: Evidence, status: string) =>
  schedules.find((listed) => listed.key === null && listed.status === status);

export const INBOX_BREACHES: [rule: string, what: string, forge: (evidence: Evidence) => unknown][] = [
  ["P1 nothing stranded", "an entry that is never read", ({ entries }) => Object.assign(entries[0], { readAt: null })],
  [
    "P4 commit noticed",
    "a nudged entry that waits for the tick",
    ({ entries }) => Object.assign(entries[0], { isNudged: true, readAt: entries[0].committedAt + 4000 }),
  ],
  ["P2 entry applied once", "a timer made twice", (evidence) => evidence.schedules.push(keyless(evidence, "pending"))],
  [
    "P9 refusal recorded",
    "a refusal that left no trace",
    (evidence) => evidence.schedules.splice(evidence.schedules.indexOf(keyless(evidence, "failed")), 1),
  ],
  ["P9 order of commits", "an entry that overtook a later request", ({ appWrites }) => appWrites.reverse()],
  [
    "P5 a stop holds",
    "a claim between a cancel's commit and its reading",
    ({ calls, endedAt }) =>
      calls.push({
        key: "plain",
        action: "cancel",
        sentAt: 1,
        committedAt: 1,
        answeredAt: endedAt,
        tries: 1,
        status: 200,
      }),
  ],
];
