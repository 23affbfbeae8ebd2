import { base64url } from "jose";
import { TicklessError } from "../contract/errors.js";
import { LIMITS } from "../contract/limits.js";
import type { Listed, Page, Position } from "../store/pages.js";

export interface PageRequest {
  limit?: number;
  offset?: number;
  cursor?: string;
}

/** `list` names the list, so that one list's cursor is refused by another. */
export function readPage(list: string, { limit = LIMITS.defaultPageSize, offset = 0, cursor }: PageRequest): Page {
  if (cursor === undefined) return { limit, offset };
  if (offset > 0) throw new TicklessError("invalid_input", "cannot go with cursor. Give one of the two.", "offset");
  return { limit, offset, after: readCursor(list, cursor) };
}

/** What every list answers beside its rows. */
export function pageEnd(list: string, { total, last }: Listed<unknown>): { total: number; next_cursor: string | null } {
  return { total, next_cursor: last && base64url.encode([list, last.time, last.id].join("\n")) };
}

/** Lists whose ids are numbers. */
const NUMBERED = ["schedules", "events"];

function readCursor(list: string, cursor: string): Position {
  const isBase64 = /^[\w-]+$/.test(cursor) && cursor.length % 4 !== 1;
  const text = isBase64 ? new TextDecoder().decode(base64url.decode(cursor)) : "";
  const [, name, time, id = ""] = /^(\w+)\n(\d{1,15})\n(\P{C}+)$/u.exec(text) ?? [];
  if (name === list && (!NUMBERED.includes(list) || /^\d{1,15}$/.test(id))) return { time: Number(time), id };
  const reason = "is not one that this list gave. Send next_cursor as it came, or leave it out to start again.";
  throw new TicklessError("invalid_input", reason, "cursor");
}
