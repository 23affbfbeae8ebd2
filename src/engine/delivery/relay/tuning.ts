// These are the numbers that tune the relay, each with the reason why it exists. protocol.ts explains the relay.

/** A group has as many requests as a Worker may wait for at once. */
export const GROUP_SIZE = 6;
/** The relay reads no larger body. That is enough for a group of the largest payloads, escaped as JSON. */
export const MAX_GROUP_BYTES: number = 8 * 1024 * 1024;
/** The relay refuses a group that arrives later than this, so that a recorded call cannot be replayed. */
export const SIGNATURE_LIFETIME_MS = 4000;
/**
 * The drain gives up on a call of the relay after this long, and the group's requests are made again. The signature
 * must have expired well before, or the relay could send them too.
 */
export const CALL_TIMEOUT_MS: number = 2 * SIGNATURE_LIFETIME_MS;
/** After a failure the relay is avoided for this long, or every claim would wait for it to fail again. */
export const AVOID_AFTER_FAILURE_MS = 60_000;

// The next three exist for the `burst` benchmark. The tests on a virtual clock see neither CPU time nor its pauses.

/**
 * An origin that answers within this time is fast: a few direct connections carry more of its requests than the relay
 * would, for half the CPU time.
 */
export const FAST_MS = 20;
/** A fast origin may answer slowly this many times in a row, as one pause of the event loop delays every answer. */
export const SLOW_ANSWERS_FORGIVEN = 8;
/** If no direct request is answered for this long, those that wait for a connection go through the relay after all. */
export const STALLED_AFTER_MS = 150;

/**
 * The relay waits this long for a body before it sends the status alone. The status decides the outcome, so a slow body
 * must not hold it back until the timeout.
 */
export const WAIT_FOR_BODY_MS = 50;
/** The relay writes to its stream this often, because proxies end a stream that stays silent. */
export const KEEP_ALIVE_MS = 20_000;

/** Cloudflare lets a request invoke 32 Workers through bindings. The doctor's trial sends more, to test that limit. */
export const TRIAL_GROUPS = 34;
/** Each request of the trial is answered after this long, so that all are open together if the relay works. */
export const TRIAL_ANSWER_MS = 2000;
