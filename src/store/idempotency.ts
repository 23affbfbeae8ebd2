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
  /** The schedules, in the order of the request. A null id stands for the next id in `created`. */
  schedules?: { id: number | null; warnings?: Warning[] }[];
  /** Unless they are given, `created` and `executions` are filled in with the ids that the transaction made. */
  created?: number[];
  executions?: string[];
  count?: number;
  more?: boolean;
  left_paused?: number;
}

/** Stores the receipt, or fails the transaction if the key has been used. It must be the batch's last statement. */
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

/** Deletes up to `count` expired keys. The statement returns how many it deleted, as `count`. */
export function pruneIdempotencyKeys(now: number, count: number): Sql {
  return sql`with deleted as (
      delete from tickless.idempotency_keys where ctid = any(array(
        select ctid from tickless.idempotency_keys where expires_at <= ${at(now)} limit ${count}
          for update skip locked))
      returning 1)
    select count(*)::float8 as count from deleted`;
}
