/**
 * Works out the digests that Tickless would list for a row's schedule (store/schedules/reconcile.ts). Equal digests
 * mean that an upsert would change nothing. Unequal ones only mean that the row is sent, and Tickless then judges it,
 * so a row that spells a value in an unusual way costs bytes and never a write.
 */
import type { ReconcileMember, ReconcileSet } from "../contract/reconcile.js";
import { CONTENT_FIELDS, SCOPE_FIELDS, TIMING_FIELDS } from "../contract/vocabulary.js";
import { DEFAULT_PLAIN_SETTINGS, EMPTY_CONTENT, overlay } from "../core/defaults.js";
import { byteLength } from "../core/json.js";

export type Fields = Record<string, unknown>;
type Defaults = ReconcileSet["defaults"];

const COMPARED = new Set<string>([
  "key",
  "paused",
  ...SCOPE_FIELDS,
  ...TIMING_FIELDS,
  ...CONTENT_FIELDS,
  ...Object.keys(DEFAULT_PLAIN_SETTINGS),
]);
const ZONE_IN_RULE = /^(?:(?:CRON_)?TZ=|DTSTART;TZID=)([\w/+-]+)/m;
const encoder = new TextEncoder();

/** The digest of a row's key and scope, which it reads as the API does. It throws if they cannot name a schedule. */
export function nameOf(row: Fields, defaults: Defaults): Promise<string> {
  const textOf = (field: string, value: unknown): string => {
    if (typeof value === "string" && value.trim() !== "") return value.trim();
    throw new TypeError(`${field}: is missing, empty or not a string, so this reconcile cancels nothing. Give one.`);
  };
  const scope = SCOPE_FIELDS.map((field) => {
    const value = row[field] ?? defaults[field];
    return value == null ? null : textOf(field, Number.isSafeInteger(value) ? String(value) : value);
  });
  return digest([textOf("key", row.key), ...scope]);
}

/** Whether the member is already what the row asks for. The row has been through JSON. */
export async function isAsListed(row: Fields, member: ReconcileMember, defaults: Defaults): Promise<boolean> {
  if (!Object.keys(row).every((field) => COMPARED.has(field))) return false;
  const isPausedAsAsked = row.paused === true ? member.pause === "own" : row.paused === false && !member.pause;
  if (row.paused != null && !isPausedAsAsked) return false;
  const fallback = overlay<Fields>(DEFAULT_PLAIN_SETTINGS, undefined, { max_retries: member.max_retries, ...defaults });
  const settings = {
    ...overlay<Fields>(DEFAULT_PLAIN_SETTINGS, fallback, row),
    timing: timingOf(row, defaults),
    content: overlay<Fields>({ ...EMPTY_CONTENT }, undefined, row),
  };
  return (await digest(settings)) === member.fingerprint;
}

/** A stored timing has only text, no blank field, and always the zone that it is read in. */
function timingOf(row: Fields, defaults: Defaults): Fields {
  const given = TIMING_FIELDS.filter((field) => row[field] != null && row[field] !== "");
  const timing = Object.fromEntries(given.map((field) => [field, [row[field]].flat().join("\n")]));
  const timezone = timing.timezone ?? ZONE_IN_RULE.exec(timing.cron ?? timing.rrule ?? "")?.[1] ?? defaults.timezone;
  return timezone ? { ...timing, timezone } : timing;
}

async function digest(value: unknown): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", encoder.encode(asJsonb(value)));
  return btoa(String.fromCharCode(...new Uint8Array(hash, 0, 12)));
}

/** Writes JSON as Postgres prints `jsonb`: with spaces, and with an object's shorter keys first. */
function asJsonb(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(asJsonb).join(", ")}]`;
  const members = Object.entries(value).map(([key, member]) => ({
    key,
    bytes: /^\w*$/.test(key) ? key.length : byteLength(key),
    text: `${JSON.stringify(key)}: ${asJsonb(member)}`,
  }));
  members.sort((a, b) => a.bytes - b.bytes || (a.key < b.key ? -1 : 1));
  return `{${members.map(({ text }) => text).join(", ")}}`;
}
