import { TicklessError } from "../contract/errors.js";
import type { ApiKey, ApiKeyPage, CreateKey, NewApiKey, Quota } from "../contract/keys.js";
import type { PageQuery } from "../contract/workflows.js";
import { iso } from "../core/time.js";
import { type Resealed, resealSecrets } from "../engine/chores/reseal.js";
import { hex, randomBytes, sha256 } from "../engine/keyring.js";
import * as store from "../store/keys.js";
import { mintKey } from "./authenticate.js";
import { authorize, type Call, type Caller, can, isDeploymentWide, isScoped, notFound, scopeWithin } from "./caller.js";
import { pageEnd, readPage } from "./pages.js";

export async function createKey(call: Call, input: CreateKey): Promise<NewApiKey> {
  const scope = { ...scopeWithin(authorize(call, "admin"), input), workflow_ids: input.workflow_ids ?? null };
  const permissions = [...new Set(input.permissions)];
  for (const permission of permissions) {
    if (!can(call.caller, permission)) {
      throw new TicklessError("forbidden", `this key lacks ${permission}, so it cannot grant it.`, "permissions");
    }
    if (isDeploymentWide(permission) && isScoped(scope)) {
      const reason = `${permission} is only for unscoped keys. Remove it, or the scope.`;
      throw new TicklessError("invalid_input", reason, "permissions");
    }
  }
  const key = await mintKey(call);
  const row = {
    id: `key_${hex(randomBytes(10))}`,
    name: input.name,
    permissions,
    ...scope,
    quota: quotaWithin(call.caller, input.quota),
    created_at: call.clock.now(),
  };
  await store.insertKey(call.database, row, await sha256(key));
  return { ...present(row), key };
}

/** A key can grant only what it has, so what it leaves out is its own quota. */
function quotaWithin({ quota: own }: Caller, given: Quota | null | undefined): Quota | null {
  const quota = { ...given };
  for (const [name, limit] of Object.entries(own) as [keyof Quota, number | null][]) {
    if (limit === null) continue;
    const value = quota[name] ?? limit;
    if (name === "min_interval_secs" ? value < limit : value > limit) {
      throw new TicklessError("quota_exceeded", `is looser than this key's own, ${limit}.`, `quota.${name}`);
    }
    quota[name] = value;
  }
  return Object.keys(quota).length > 0 ? quota : null;
}

export async function listKeys(call: Call, query: PageQuery): Promise<ApiKeyPage> {
  authorize(call, "admin");
  const listed = await store.listKeys(call.database, readPage("keys", query));
  return { keys: listed.rows.map(present), ...pageEnd("keys", listed) };
}

export async function revokeKey(call: Call, id: string): Promise<void> {
  authorize(call, "admin");
  if (!(await store.deleteKey(call.database, id))) throw notFound("key", id);
}

export function reseal(call: Call): Promise<Resealed> {
  authorize(call, "admin");
  return resealSecrets(call);
}

function present(row: store.KeyRow): ApiKey {
  return { ...row, created_at: iso(row.created_at) };
}
