import { quote, TicklessError } from "../contract/errors.js";
import type { Quota } from "../contract/keys.js";
import { type Door, type Permission, SCOPE_FIELDS, type ScopeFields } from "../contract/vocabulary.js";
import type { Invocation } from "../engine/invocation.js";
import type { Database } from "../store/database.js";
import type { IdempotencyKey } from "../store/idempotency.js";
import type { Scope } from "../store/scope.js";

export interface Caller {
  /** `root`, or the id of a stored key. */
  keyId: string;
  name: string;
  door: Door;
  permissions: readonly Permission[];
  scope: Scope;
  /** Null means no limit. */
  quota: Record<keyof Quota, number | null>;
}

/** An invocation on behalf of a caller. Every operation takes one, and starts with `authorize`. */
export interface Call extends Invocation {
  caller: Caller;
  /** The W3C trace that the request came with. */
  traceparent?: string;
  /** The ETags of which the written schedule, workflow or calendar must have one. See versions.ts. */
  ifMatch?: string[];
  /** Set by `withIdempotencyKey`. */
  idempotency?: { key: IdempotencyKey; isRecorded: boolean };
  /** Set if the call applies entries of the inbox. A write through it deletes them in the same transaction. */
  inboxWriter?: Database;
}

export function isScoped(scope: Scope): boolean {
  return scope.workflow_ids !== null || SCOPE_FIELDS.some((field) => scope[field] !== null);
}

export function isDeploymentWide(permission: Permission): boolean {
  return permission === "workflows:write" || permission === "admin";
}

export function can({ permissions, scope }: Caller, permission: Permission): boolean {
  return permissions.includes(permission) && !(isDeploymentWide(permission) && isScoped(scope));
}

/** The only way to the scope that the store's calls require. */
export function authorize({ caller }: Call, permission: Permission): Scope {
  if (can(caller, permission)) return caller.scope;
  throw new TicklessError("forbidden", `This key lacks the permission ${permission}. Use a key that has it.`);
}

export function canReadWorkflows(caller: Caller): boolean {
  return !isScoped(caller.scope) && (can(caller, "schedules:read") || can(caller, "workflows:write"));
}

/** The scope of something that the caller makes: its own, narrowed by what it gave. */
export function scopeWithin(scope: Scope, given: Partial<ScopeFields>): ScopeFields {
  const entries = SCOPE_FIELDS.map((field) => {
    const value = given[field] ?? scope[field];
    if (scope[field] !== null && value !== scope[field]) {
      throw new TicklessError("forbidden", "lies outside this key's scope. Leave it out.", field);
    }
    return [field, value];
  });
  return Object.fromEntries(entries) as ScopeFields;
}

/**
 * A key may fill in only the scope fields that are narrower than its own. Otherwise a user's key could put a schedule
 * under any tenant, and the consumer would trust that. `stored` is the schedule as it is, whose values may be repeated.
 */
export function refuseWiderScope(scope: Scope, wanted: ScopeFields, stored?: ScopeFields): void {
  const narrowest = SCOPE_FIELDS.findLastIndex((field) => scope[field] !== null);
  for (const [index, field] of SCOPE_FIELDS.entries()) {
    if (index >= narrowest || scope[field] !== null || wanted[field] === (stored?.[field] ?? null)) continue;
    const reason = `is wider than this key's scope, so the key cannot set or change it. Leave it out, or use a key that has this ${field}.`;
    throw new TicklessError("forbidden", reason, field);
  }
}

export function mayUseWorkflow(scope: Scope, workflowId: string): boolean {
  return scope.workflow_ids?.includes(workflowId) ?? true;
}

/** The same words whether the thing is missing or out of scope. */
export function notFound(kind: string, name: string): TicklessError {
  return new TicklessError("not_found", `There is no ${kind} ${quote(name)}. List them with GET /${kind}s.`);
}

/** A filter with nothing in it would match everything, which is never what a typo meant. */
export function requireFilter(filter: object): void {
  if (Object.values(filter).some((value) => value !== null && value !== undefined)) return;
  throw new TicklessError("invalid_input", "is empty. Give at least one condition, such as workflow_id.", "filter");
}
