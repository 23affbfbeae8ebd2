/**
 * These are the numbers that tune the drain, each with the reason why it exists. The benchmarks that they name are the
 * scenarios of `npm run bench`, which see costs in real time that the tests on a virtual clock cannot.
 */
import { BUDGETS } from "../budget.js";

// The lease's margin

/**
 * A lease lasts for the workflow's timeout plus this margin. If it ended before the outcome was written, another drain
 * would send the request again (P2). A job can wait to start, its outcome can gather, and the settle can be retried, so
 * each of these has a share of the margin. The remaining 15% is for planning and the queries. A sender object needs no
 * share: its delay counts as part of the wait to start, and it starts no request whose wait has run out.
 */
export const LEASE_MARGIN_MS = 15_000;
/** A job that has not started this long after its claim was sent is handed back. */
export const MAX_QUEUE_WAIT_MS: number = 0.4 * LEASE_MARGIN_MS;
/**
 * A row whose costly precheck has not begun this long after its claim is handed back, because its request could no
 * longer start within `MAX_QUEUE_WAIT_MS`.
 */
export const PRECHECK_WITHIN_MS: number = (2 * MAX_QUEUE_WAIT_MS) / 3;
/** Outcomes gather for this long when many narrow drains share a backlog, to spare the database many small settles. */
export const MAX_GATHER_MS: number = 0.1 * LEASE_MARGIN_MS;
/** A settle that gets no answer is repeated after each of these delays, which outlast a restart of Neon's compute. */
export const SETTLE_RETRY_DELAYS_MS: number[] = [0.02, 0.08, 0.25].map((share) => share * LEASE_MARGIN_MS);

// Batches and memory

/** A claim, a settle or a page of ended pauses has about this many rows, so that it holds its locks only briefly. */
export const BATCH_ROWS = 250;
/** A claim or a settle carries about this much content at most, because its JSON is held in memory several times. */
export const BATCH_BYTES: number = 2 * 1024 * 1024;
/** A drain stops claiming when it holds this much content: the batch that it is sending, and the next. */
export const MAX_HELD_BYTES: number = 2 * BATCH_BYTES;
/** This many drains can share one instance before their payloads could exceed its memory (the `heap` benchmark). */
export const FULL_MEMORY_SHARES = 2;
/** A drain that the host killed never releases its share of memory, so one that is silent this long is forgotten. */
export const FORGET_DRAIN_AFTER_MS = 30_000;

// Claiming

/** A drain is narrow if it has only a Worker's own connections, without sender objects. */
export const NARROW_WIDTH: number = BUDGETS.cloudflare.free.width;
/**
 * A narrow drain's first claim takes this many times its width. Most consumers answer quickly, and each further claim
 * would spend some of the free plan's 10 ms of CPU time (the `cpu` benchmark) and one of its few subrequests.
 */
export const NARROW_FIRST_CLAIM_WIDTHS = 4;
/**
 * A claim brings this many seconds of work, so that the queue stays busy during the next one (the `burst` benchmark).
 * A narrow drain takes more, to save queries. If a wide one did, it would hold rows that helpers could have started.
 */
export const CLAIM_AHEAD_SECS = { narrow: 1, wide: 0.2 };
/** The next claim is made when this share of that work is left. Sooner, claimed jobs would only wait longer. */
export const CLAIM_AGAIN_AT_SHARE = 0.25;
/**
 * After a claim of rows that needed no request, such as rows to park, the next is this many times as large. That gets
 * through a long run of them in few queries, while a single such row does not make a drain claim a full batch.
 */
export const CLAIM_GROWTH = 2;
/**
 * The drain waits this long between claims that found due rows but could lock none, because an edit seldom holds a row
 * for long. After the last delay it arms a wake instead.
 */
export const CONTENDED_DELAYS_MS: number[] = [10, 20, 40, 80, 150, 300, 600];

// Settling

/** Outcomes gather for this long before they are written, so that one query carries many. */
export const GATHER_MS = {
  /** The usual wait is short enough for an every-second schedule to have its next slot armed in time. */
  usual: 300,
  /** At a ceiling, a finished request keeps another from starting until it is settled (the `backlog` benchmark). */
  atCeiling: 100,
  /** Under a concurrency limit, the drain waits only for answers that come together (the `cap` benchmark). */
  freeingConcurrency: 4,
  /** If a claim is due too, it goes first and uses the concurrency that the last settle freed (`cap` again). */
  freeingConcurrencyBehindClaim: 30,
};
/**
 * At a ceiling, outcomes gather beyond `atCeiling` until they are this share of the drain's requests in flight. Fewer
 * free too little room to be worth a settle and a claim (the `backlog` benchmark).
 */
export const WORTH_FREEING_SHARE = 0.3;
/**
 * A schedule's last advance waits this long for its outcome. After that it is written alone, or a one-off with a slow
 * consumer would go on showing a next run that has already begun.
 */
export const LAST_ADVANCE_WAITS_MS = 3000;
/** With fewer subrequests left than this, the drain uses none of the shorter waits, which would soon spend them all. */
export const PLENTY_OF_CALLS = 500;
/** A write costs three subrequests: a touch, a settle and a publish. Three more must remain for the last write. */
export const CALLS_FOR_TWO_WRITES = 6;

// Costly calendar work

/** After a costly task, the instance starts no other for this share of its duration, so that network calls can run. */
export const GAP_AFTER_COSTLY_SHARE = 0.25;
/**
 * Requests that start this close together count as a burst. Costly advances wait for its end, or they would delay it.
 */
export const BURST_GAP_MS = 300;
/**
 * Costly advances wait for a burst for at most `perTask` times their number, and never longer than `max`. Their leases
 * are running meanwhile, and their outcomes cannot be written without them.
 */
export const WAIT_FOR_BURST_MS = { perTask: 100, max: 2000 };
/**
 * The planner is full when its instance has this many costly tasks waiting, which is a few seconds of work. A further
 * one might wait until its lease had ended, and its request would then be sent again.
 */
export const MAX_COSTLY_TASKS = 100;
/**
 * While the planner is full, a costly row is put off by this long, so that other rows go first. It spends no attempt.
 */
export const PUT_OFF_COSTLY_MS = 5000;
/** A drain that the host killed never finishes its tasks, so they stop counting after this long. */
export const FORGET_COSTLY_TASK_AFTER_MS = 60_000;

// Helpers

/** A drain first calls helpers after this long. By then it knows whether it can finish alone, which saves messages. */
export const FIRST_HELPERS_AFTER_MS = 250;
/** Helpers take up to this long to arrive and claim. Calling again sooner would call them twice for the same rows. */
export const HELPERS_EVERY_MS = 1000;
/** Helpers are called until each drain has about this much work. For less, a helper is not worth its message. */
export const SECS_OF_WORK_PER_DRAIN = 3;
/** The claim counts no more due rows than this. It is enough to call every helper, and counting costs Postgres time. */
export const BACKLOG_COUNT_LIMIT = 20_000;

// Slow destinations

/** This share of the width is kept from slow workflows, or one slow endpoint would delay all the others (P8). */
export const RESERVED_WIDTH_SHARE = 0.04;
/** A workflow whose last answer came within this time may use the reserved width, because it soon gives it back. */
export const PROMPT_MS = 1000;
/** A destination without room is stuck if it has started nothing for this many times as long as its last request. */
export const STUCK_AFTER_REQUEST_TIMES = 2;
/** It is never stuck sooner than this, or jobs would be handed back before an ordinary consumer could answer. */
export const MIN_STUCK_AFTER_MS = 400;
/** While jobs wait for room, the drain checks this often whether they are stuck, since no event would tell it. */
export const STUCK_CHECK_EVERY_MS = 100;
/**
 * The drain's speed is averaged over this share of its width, and is unknown until that many requests have finished.
 * The first answers are the quickest, so an average of only a few would make a slow consumer look fast.
 */
export const SPEED_SAMPLE_SHARE = 0.5;

// Rates

/**
 * A drain that is sending at a rate waits this long for its gate to open again. Otherwise each second would cost a
 * QStash message, and the rate would stall whenever QStash did.
 */
export const STAY_FOR_GATE_MS = 2000;
/** A rate's starts are planned one round trip ahead. This cap keeps one slow query from delaying the next starts. */
export const MAX_ROUND_TRIP_MS = 1000;
/**
 * A paced job that is late by more than this share of its rate's `per` is handed back. Sent now, it would bunch with
 * later jobs and exceed the rate.
 */
export const RATE_TOLERANCE = 0.1;
