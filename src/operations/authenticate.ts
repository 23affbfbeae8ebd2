import { TicklessError } from "../contract/errors.js";
import { type Door, PERMISSIONS } from "../contract/vocabulary.js";
import { pick } from "../core/json.js";
import type { Invocation } from "../engine/invocation.js";
import { hex, isSameSecret, Keyring, randomBytes, sha256 } from "../engine/keyring.js";
import { findKey, type KeyRow } from "../store/keys.js";
import { EVERYTHING } from "../store/scope.js";
import type { Caller } from "./caller.js";

export const NO_QUOTA: Caller["quota"] = { max_schedules: null, min_interval_secs: null, max_priority: null };
const ROOT = { keyId: "root", name: "root", permissions: PERMISSIONS, scope: EVERYTHING, quota: NO_QUOTA };
const KEY_FORMAT = /^(tk_[0-9a-f]{48})_([\w-]{22})([\w-]{22})$/;

/**
 * A key carries two tags, one made with the master secret and one with the root key. Either proves without any I/O
 * that the key is ours, so junk cannot keep Neon awake, and the key outlives a rotation of one or the other.
 */
export async function mintKey({ keyring, settings }: Invocation): Promise<string> {
  const body = `tk_${hex(randomBytes(24))}`;
  return `${body}_${await keyring.tag("api-key", body)}${await new Keyring(settings.apiKey).tag("api-key", body)}`;
}

async function isOurs({ keyring, settings }: Invocation, key: string): Promise<boolean> {
  const [, body, secretTag = "", rootTag = ""] = KEY_FORMAT.exec(key) ?? [];
  if (!body) return false;
  return (
    (await keyring.verify("api-key", body, secretTag)) || new Keyring(settings.apiKey).verify("api-key", body, rootTag)
  );
}

export async function authenticate(
  invocation: Invocation,
  key: string | undefined,
  door: Door = "api",
): Promise<Caller> {
  if (!key) throw new TicklessError("unauthorized", "No API key was sent. Add the header Authorization: Bearer <key>.");
  if (isSameSecret(key, invocation.settings.apiKey)) return { ...ROOT, door };
  const isGenuine = await isOurs(invocation, key);
  return callerOf(isGenuine ? await findKey(invocation.database, "hash", await sha256(key)) : undefined, door);
}

/** For the dashboard, which has itself verified which key is meant. */
export async function authenticateKeyId(invocation: Invocation, keyId: string): Promise<Caller> {
  const door = "dashboard";
  return keyId === ROOT.keyId ? { ...ROOT, door } : callerOf(await findKey(invocation.database, "id", keyId), door);
}

function callerOf(key: KeyRow | undefined, door: Door): Caller {
  if (!key) throw new TicklessError("unauthorized", "The API key is wrong or has been revoked. Use a valid key.");
  const scope = pick(key, ["tenant_id", "workspace_id", "user_id", "workflow_ids"]);
  return {
    keyId: key.id,
    name: key.name,
    door,
    permissions: key.permissions,
    scope,
    quota: { ...NO_QUOTA, ...key.quota },
  };
}
