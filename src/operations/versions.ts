/**
 * ETag and If-Match. An ETag names a row's revision, which edits raise and runs do not. An operation compares it after
 * its read, and writes only if the revision still holds under the lock. Otherwise it reads again, and then refuses.
 */
import { TicklessError } from "../contract/errors.js";
import { type Database, guarded } from "../store/database.js";
import { expectRevision, type RevisedTable } from "../store/revisions.js";
import type { Call } from "./caller.js";

interface Revised {
  id: string | number;
  revision: number;
  created_at: number;
}

/** As a symbol, it stays on an answer that is copied, and stays out of the answer's JSON. */
const ETAG = Symbol("etag");

/** A revision starts at zero again when a key or an id is used anew, so the tag also tells the rows apart. */
function etagFor({ id, revision, created_at }: Revised): string {
  return `"${typeof id === "number" ? id : created_at}-${revision}"`;
}

export function withEtag<Answer extends object>(row: Revised, answer: Answer): Answer {
  return Object.assign(answer, { [ETAG]: etagFor(row) });
}

export function etagOf(answer: object | undefined): string | undefined {
  return (answer as { [ETAG]?: string } | undefined)?.[ETAG];
}

/** Refuses a call whose If-Match does not name the row as it was just read. */
export function requireMatch({ ifMatch }: Call, kind: string, row: Revised | undefined): void {
  if (!ifMatch || (row && (ifMatch.includes("*") || ifMatch.includes(etagFor(row))))) return;
  const reason = row
    ? `The ${kind} has changed since you read it, so nothing was written. Read it again, and repeat your change.`
    : `The ${kind} does not exist any more, so nothing was written.`;
  throw new TicklessError("precondition_failed", reason);
}

/** The database for a write that has no check of the revision of its own. With If-Match, it adds one. */
export function whileMatching(call: Call, table: RevisedTable, row: (Revised & { id: string }) | undefined): Database {
  return guarded(call.database, call.ifMatch && row ? [expectRevision(table, row)] : []);
}
