/** A session of the dashboard lives in a signed cookie, so only a record that it has ended can stop a copy of it. */
import { TicklessError } from "../contract/errors.js";
import type { Invocation } from "../engine/invocation.js";
import { throughBatch } from "../store/database.js";
import { isSessionEnded, recordEndedSession } from "../store/sessions.js";

export interface Session {
  id: string;
  keyId: string;
  expires: number;
}

export function endSession({ clock, database }: Invocation, { id, expires }: Session): Promise<void> {
  return recordEndedSession(database, clock.now(), id, expires);
}

/**
 * Refuses a session that has ended. If the database cannot tell, the invocation goes on with a database that fails in
 * the same way. It can then read and change nothing, and a form can still give back what was typed into it.
 */
export async function requireOpenSession<Given extends Invocation>(given: Given, { id }: Session): Promise<Given> {
  try {
    if (!(await isSessionEnded(given.database, id))) return given;
  } catch (error) {
    return { ...given, database: throughBatch(() => Promise.reject(error)) };
  }
  throw new TicklessError("unauthorized", "Sign in.");
}
