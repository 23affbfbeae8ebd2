/**
 * Reads the inbox, where apps' transactions leave their writes. There is no cursor, since an entry with a lower id can
 * become visible later. An entry is deleted by the transaction that applies it, so any number of readers may race.
 */
import { TicklessError } from "../../contract/errors.js";
import { RESERVED_CALLS } from "../../engine/budget.js";
import type { InboxReader, Invocation } from "../../engine/invocation.js";
import { describeError } from "../../engine/log.js";
import { type Database, isLostRace, StaleReadError } from "../../store/database.js";
import { sqlStateOf } from "../../store/drivers/driver.js";
import * as store from "../../store/inbox.js";
import { applyBatch } from "./apply.js";
import { batchesOf } from "./batches.js";
import { Refusals, refuse } from "./refuse.js";

/** A drain neither claims nor settles while it reads a page, so a page must take well under a second. */
const PAGE_ENTRIES = 500;
/** Entries on one key need a write each, so a page also ends after this many writes. */
const PAGE_BATCHES = 25;
/** The most outside calls that one try at a batch makes, with the end of the turn. */
const CALLS_FOR_BATCH = 10;
/** If a drain dies while it reads, the others leave the inbox alone for this long. */
const TURN_MS = 5000;
/** These classes of Postgres's errors are caused by a value: bad data, a violated constraint, an exceeded limit. */
const BAD_VALUE_CLASSES = ["22", "23", "54"];

export function inboxReader(invocation: Invocation): InboxReader {
  return {
    readPage: (maxEntries) => readPage({ ...invocation, database: oneAtATime(invocation.database) }, maxEntries),
    catchUp: (awaited) => catchUp(invocation, awaited),
  };
}

/** The operations make some reads side by side, but a drain's webhooks leave it only one of a Worker's connections. */
function oneAtATime(database: Database): Database {
  let previous: Promise<unknown> = Promise.resolve();
  function inTurn<Result>(call: () => Promise<Result>): Promise<Result> {
    const result = previous.then(call);
    previous = result.catch(() => {});
    return result;
  }
  return {
    query: (statement) => inTurn(() => database.query(statement)),
    one: (statement) => inTurn(() => database.one(statement)),
    batch: (statements) => inTurn(() => database.batch(statements)),
  };
}

async function readPage(invocation: Invocation, maxEntries: number): Promise<number> {
  const { clock, database } = invocation;
  const now = clock.now();
  const entries = await store.takeTurnAndRead(database, now, now + TURN_MS, Math.min(maxEntries, PAGE_ENTRIES));
  if (entries.length === 0) return 0;
  return applyPage(invocation, entries).finally(() => store.endTurn(database, now + TURN_MS));
}

/** It does not wait for the turn, and it leaves the entries that commit meanwhile, or a busy key would keep it for ever. */
async function catchUp(invocation: Invocation, awaited: store.AwaitedEntries): Promise<void> {
  const { database, settings } = invocation;
  const upToId = await store.findNewestId(database, awaited);
  for (;;) {
    const count = Math.min(PAGE_ENTRIES, settings.budget.executions);
    const entries = await store.readAwaited(database, awaited, upToId, count);
    if (entries.length === 0) return;
    if ((await applyPage(invocation, entries)) === 0) {
      const reason = "Writes from apps' transactions come first, and are still being applied. Send this again.";
      throw new TicklessError("too_early", reason);
    }
  }
}

/** Applies the entries, or as many of the first batches as it may. Returns how many entries it dealt with. */
async function applyPage(invocation: Invocation, entries: store.Entry[]): Promise<number> {
  let waiting = batchesOf(entries);
  let count = 0;
  for (let tries = 0; tries < PAGE_BATCHES && waiting.length > 0 && hasCallsLeft(invocation); tries++) {
    const [batch, ...later] = waiting as [store.Entry[], ...store.Entry[][]];
    try {
      const left = await applyOrDivide(invocation, batch);
      count += batch.length - left.flat().length;
      waiting = [...left, ...later];
    } catch (error) {
      // Another reader has applied some of the page, so the page must be read again.
      if (store.isTakenByAnother(error)) return count + batch.length;
      if (!isLostRace(error)) throw error;
      // Other writes keep changing this entry's schedule. It stays for a later page, and so must the rest of its key.
      waiting = later.map((other) => other.filter(({ key }) => key !== batch[0]?.key));
    }
    waiting = waiting.filter((other) => other.length > 0);
  }
  return count;
}

/** Returns the parts of the batch that are still to be applied. One bad entry must not hold up the others (P10). */
async function applyOrDivide(invocation: Invocation, batch: store.Entry[]): Promise<store.Entry[][]> {
  try {
    await applyBatch(invocation, batch);
    return [];
  } catch (error) {
    if (!isCausedByEntries(error)) throw error;
    const half = Math.ceil(batch.length / 2);
    if (!(error instanceof Refusals) && batch.length > 1) return [batch.slice(0, half), batch.slice(half)];
    if (isLostRace(error)) throw error;
    const refusals =
      error instanceof Refusals ? error : new Refusals(new Map(batch.map((e) => [e, describeError(error)])));
    await refuse(invocation, refusals);
    return [batch.filter((entry) => !refusals.reasons.has(entry))];
  }
}

/** After any other failure, such as an outage, the entries stay and are tried again. */
function isCausedByEntries(error: unknown): boolean {
  if (error instanceof TicklessError) return error.status < 500 || isLostRace(error);
  const code = sqlStateOf(error);
  return code ? BAD_VALUE_CLASSES.includes(code.slice(0, 2)) : !(error instanceof StaleReadError);
}

function hasCallsLeft({ meter }: Invocation): boolean {
  return meter.remaining >= RESERVED_CALLS + CALLS_FOR_BATCH;
}
