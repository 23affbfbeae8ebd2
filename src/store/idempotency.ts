import type { Warning } from "../contract/warnings.js";
import type { Database } from "./database.js";
import { FUNCTIONS } from "./function-set.js";
import { at, type Sql, sql } from "./sql.js";

export interface IdempotencyKey {
  apiKeyId: string;
  keyHash: string;
  requestHash: string;
  keepForMs: number;
}

/** What a request did, in enough detail to answer a repeat of it. */
export interface Receipt {
  /** In the order of the request. A null id stands for the next one in `created`. */
  schedules?: { id: number | null; warnings?: Warning[] }[];
  /** These two are filled in from the write's own transaction, unless they are given. */
  created?: number[];
  executions?: string[];
  count?: number;
  more?: boolean;
}

/** Fails its transaction if the key has been used. */
export function recordReceipt(now: number, key: IdempotencyKey, receipt: Receipt): Sql {
  return sql`select ${FUNCTIONS}.record_receipt(${at(now)}, ${key.apiKeyId}, ${key.keyHash}, ${key.requestHash},
    ${JSON.stringify(receipt)}, ${at(now + key.keepForMs)})`;
}

export async function findReceipt(
  database: Database,
  now: number,
  key: IdempotencyKey,
): Promise<{ request_hash: string; receipt: Receipt } | undefined> {
  const [row] = await database.query<{ request_hash: string; receipt: Receipt }>(sql`
    select request_hash, receipt from tickless.idempotency_keys
    where api_key_id = ${key.apiKeyId} and key_hash = ${key.keyHash} and expires_at > ${at(now)}`);
  return row;
}

/** Deletes up to `count` of the keys that have expired, for a batch of retention. Answers `count`. */
export function pruneIdempotencyKeys(now: number, count: number): Sql {
  return sql`with deleted as (
      delete from tickless.idempotency_keys where ctid = any(array(
        select ctid from tickless.idempotency_keys where expires_at <= ${at(now)} limit ${count} for update skip locked))
      returning 1)
    select count(*)::float8 as count from deleted`;
}
