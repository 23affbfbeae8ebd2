import { SECOND } from "./calendars.js";

export const TICK = 60 * SECOND;
export const SWEEP = 2 * SECOND;
export const TIMEOUT = 10 * SECOND;
export const LEASE = TIMEOUT + 15 * SECOND;
export const CALLBACK_TIMEOUT = 30 * SECOND;
export const IDLE_SWEEP = 600 * SECOND;
export const STALE_THRESHOLD = 2 * TICK;
export const SNOOZE = 20 * SECOND;
export const RETRY_AFTER = 30 * SECOND;
export const MAX_SKEW = 2 * SECOND;
export const MAX_WAKE_UP = 5 * SECOND;

/** What a fault may cost an occurrence whose own endpoint is healthy. docs/reliability.md has the same table. */
export interface Bound {
  /** Added to every other bound. */
  adds?: number;
  /** Counted from the due time, however long the fault lasts. */
  afterDue?: number;
  /** Counted from the last time that the fault struck. */
  afterFault?: number;
  /** Whether it can cost an outcome, and so repeat a delivery. */
  repeats?: true;
}

const NOTHING: Bound = {};
// A Redis call waits 0.9 s for an answer, and a tick's first 2.5 s. A lock, a touch and an arming come one after another.
const REDIS_TIMEOUTS: Bound = { adds: 7 * SECOND };
const LOST_WAKE: Bound = { afterDue: TICK };
const LOST_LEASE: Bound = { afterFault: LEASE + TICK, repeats: true };
const BUSY_LANES: Bound = { adds: 2 * SECOND };

const BOUNDS = {
  crash: LOST_LEASE,
  "postgres-down": LOST_LEASE,
  "postgres-flaky": LOST_LEASE,
  "postgres-answer-lost": LOST_LEASE,
  "postgres-slow": { adds: MAX_WAKE_UP },
  "redis-down": REDIS_TIMEOUTS,
  "redis-quota": NOTHING,
  "redis-answer-lost": NOTHING,
  "redis-wiped": NOTHING,
  "redis-stale": { afterFault: TICK },
  "redis-forgets": { afterFault: IDLE_SWEEP },
  "qstash-down": { ...LOST_WAKE, adds: 6 * SECOND },
  "qstash-quota": LOST_WAKE,
  "qstash-item-fails": LOST_WAKE,
  "qstash-drops": LOST_WAKE,
  "qstash-early": LOST_WAKE,
  "qstash-late": LOST_WAKE,
  "qstash-repeats": NOTHING,
  "qstash-answer-lost": NOTHING,
  "tick-skipped": { afterFault: TICK },
  "tick-late": { afterFault: 0 },
  "tick-doubled": NOTHING,
  "clock-skew": { ...LOST_WAKE, adds: 2 * MAX_SKEW },
  "timer-early": NOTHING,
  "sender-refused": { adds: 10 * SECOND },
  "sender-breaks": { adds: 10 * SECOND },
  "consumer-slow": BUSY_LANES,
  "consumer-hangs": BUSY_LANES,
  "consumer-drips": BUSY_LANES,
  "consumer-fails": NOTHING,
  "consumer-redirects": NOTHING,
  "consumer-huge": NOTHING,
  "consumer-malformed": NOTHING,
  "consumer-calls-back": NOTHING,
  "consumer-snoozes": NOTHING,
  "notification-lost": NOTHING,
  "process-stopped": { afterFault: SWEEP },
  "alarm-lost": LOST_WAKE,
  "alarm-late": LOST_WAKE,
  "alarm-repeats": NOTHING,
  // A call waits 2.5 s for an answer. A tick makes two, and its drain a touch.
  "object-down": { ...LOST_WAKE, adds: 7.5 * SECOND },
  "object-reset": LOST_WAKE,
  "object-answer-lost": NOTHING,
} satisfies Record<string, Bound>;

export type Fault = keyof typeof BOUNDS;
export const FAULTS = Object.keys(BOUNDS) as Fault[];
export const boundOf = (fault: Fault): Bound => BOUNDS[fault];

/** The faults that each arrangement does not have. */
const SPARED = {
  qstash: /^(notification|process|alarm|object)-/,
  alarm: /^(notification|process|redis|qstash)-/,
  timer: /^(redis|qstash|tick|clock|sender|alarm|object)-/,
};
export type Wakeups = keyof typeof SPARED;
export const ARRANGEMENTS = Object.keys(SPARED) as Wakeups[];
export const faultsOf = (wakeups: Wakeups) => FAULTS.filter((fault) => !SPARED[wakeups].test(fault));
