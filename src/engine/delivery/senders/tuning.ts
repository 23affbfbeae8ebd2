// These are the numbers that tune the use of sender objects, each with the reason why it exists.

/** An object may wait for this many requests at once, whichever calls they came in. So no group is larger. */
export const GROUP_SIZE = 6;
/** A call that an object has not accepted after this long has failed. By then it may start none of the requests. */
export const CALL_TIMEOUT_MS = 8000;
/**
 * For this long after a call has worked, the drain does not test an object with an empty call before it posts a group.
 * That spares a busy drain a round trip.
 */
export const PROVEN_FOR_MS = 10_000;
/** Objects that cannot be reached are avoided for this long, or every claim would wait for them to fail again. */
export const AVOID_AFTER_FAILURE_MS = 60_000;

// The next three exist for the `burst` benchmark. The tests on a virtual clock see neither CPU time nor its pauses.

/**
 * An origin that answers within this time is fast: a few direct connections carry more of its requests than sender
 * objects would, for half the CPU time.
 */
export const FAST_MS = 20;
/** A fast origin may answer slowly this many times in a row, as one pause of the event loop delays every answer. */
export const SLOW_ANSWERS_FORGIVEN = 8;
/** If no direct request is answered for this long, those that wait for a connection go to sender objects after all. */
export const STALLED_AFTER_MS = 150;

/**
 * An object waits this long for a body before it sends the status alone. The status decides the outcome, so a slow body
 * must not hold it back until the timeout.
 */
export const WAIT_FOR_BODY_MS = 50;
/** An object writes to its stream this often, because a stream that stays silent may be ended on the way. */
export const KEEP_ALIVE_MS = 20_000;
