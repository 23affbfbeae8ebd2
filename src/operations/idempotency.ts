/**
 * Idempotency-Key. A write and the receipt for its key share one transaction, which fails if the key has been used. So
 * a first request pays no extra round trip, and neither a race nor a crash can leave a write without its receipt.
 */
import { TicklessError } from "../contract/errors.js";
import { LIMITS } from "../contract/limits.js";
import { canonicalJson, withSortedKeys } from "../core/json.js";
import { sha256 } from "../engine/keyring.js";
import { type Database, throughBatch } from "../store/database.js";
import { findReceipt, type Receipt, recordReceipt } from "../store/idempotency.js";
import type { Sql } from "../store/sql.js";
import type { Call } from "./caller.js";

/** How one kind of answer is put on record, and made again for a repeat. */
export interface Repeatable<Answer> {
  receiptOf(answer: Answer): Receipt;
  recall(call: Call, receipt: Receipt): Promise<Answer>;
}

/** A call for one operation under a key. `request` is any JSON value that tells this request from another. */
export async function withIdempotencyKey<Given extends Call>(
  call: Given,
  key: string,
  request: unknown,
  keepForSecs: number = LIMITS.idempotencySecs,
): Promise<Given> {
  const [keyHash, requestHash] = await Promise.all([sha256(key), fingerprint(request)]);
  const named = { apiKeyId: call.caller.keyId, keyHash, requestHash, keepForMs: keepForSecs * 1000 };
  return { ...call, idempotency: { key: named, isRecorded: false } };
}

/** Performs an operation, unless the call's key has been used. Its one write must go through `recording`. */
export async function once<Answer>(
  call: Call,
  kind: Repeatable<Answer>,
  perform: () => Promise<Answer>,
): Promise<Answer> {
  const { clock, database, idempotency } = call;
  if (!idempotency) return perform();
  try {
    const answer = await perform();
    // An answer that needed no write holds the key too.
    if (!idempotency.isRecorded) await recording(call, kind.receiptOf(answer)).batch([]);
    return answer;
  } catch (error) {
    // Any refusal may stem from the first request's own effect, such as a time that has passed since.
    if (error instanceof TicklessError && error.status >= 500) throw error;
    const first = await findReceipt(database, clock.now(), idempotency.key);
    if (!first) throw error;
    if (first.request_hash === idempotency.key.requestHash) return kind.recall(call, first.receipt);
    const reason = "was used for a different request, so this one changed nothing. Give each request a new key.";
    throw new TicklessError("conflict", reason, "Idempotency-Key");
  }
}

/**
 * The database for a write: it adds the receipt to the transaction, if the call has a key. For a call that applies
 * entries of the inbox, it adds their deletion.
 */
export function recording({ clock, database, idempotency, inboxWriter }: Call, receipt: Receipt): Database {
  if (!idempotency) return inboxWriter ?? database;
  const batch = async <Results>(statements: Sql[]): Promise<Results> => {
    const results = await database.batch([...statements, recordReceipt(clock.now(), idempotency.key, receipt)]);
    idempotency.isRecorded = true;
    return results.slice(0, -1) as Results;
  };
  return throughBatch(batch);
}

/** Blind to the order of keys. The items of a list are hashed one by one, since together they may be megabytes. */
async function fingerprint(request: unknown): Promise<string> {
  const items: unknown[] = [];
  const outline = JSON.stringify(request, (_name, value) => {
    if (!Array.isArray(value)) return withSortedKeys(value);
    for (const item of value) items.push(item);
    return [value.length];
  });
  let hash = await sha256(outline);
  let pending = "";
  for (const item of items) {
    pending += `${canonicalJson(item ?? null)},`;
    if (pending.length < LIMITS.contentBytes) continue;
    hash = await sha256(hash + pending);
    pending = "";
  }
  return pending ? sha256(hash + pending) : hash;
}
