import type { Erase, EraseResult } from "../contract/erase.js";
import { TicklessError } from "../contract/errors.js";
import { SCOPE_FIELDS } from "../contract/vocabulary.js";
import { writeAndWake } from "../engine/wakeups/write.js";
import { untilFresh } from "../store/database.js";
import { eraseScope, spansTenants } from "../store/erase.js";
import { authorize, type Call } from "./caller.js";
import { originOf } from "./events.js";

/** It pays no heed to an Idempotency-Key, since a repeat does no harm and the receipt would hold a hash of the scope. */
export async function erase(call: Call, { all_tenants, ...scope }: Erase): Promise<EraseResult> {
  authorize(call, "admin");
  const { clock, database, wakeups } = call;
  const narrowest = SCOPE_FIELDS.findLast((field) => scope[field] !== undefined);
  if (!narrowest) {
    throw new TicklessError("invalid_input", "names nobody. Give tenant_id, workspace_id or user_id.", "body");
  }
  if (scope.tenant_id !== undefined && all_tenants) {
    throw new TicklessError("invalid_input", "cannot go with tenant_id. Give one of the two.", "all_tenants");
  }
  // Two tenants may each have a user "1", and they are not the same person (P10).
  if (scope.tenant_id === undefined && !all_tenants && (await spansTenants(database, scope))) {
    const reason = "is found under several tenants, so nothing was erased. Add tenant_id, or send all_tenants: true.";
    throw new TicklessError("conflict", reason, narrowest);
  }
  const { count, more } = await writeAndWake(wakeups, () =>
    untilFresh(() => eraseScope(database, clock.now(), scope, originOf(call))),
  );
  return { count, more };
}
