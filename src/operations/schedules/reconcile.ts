/**
 * A reconcile has three steps: list the set, send the rows that differ (reconcile-rows.ts), and cancel the members that
 * no row named. Tickless keeps nothing between the steps, so a reconcile that dies leaves nothing to clean up.
 */
import { TicklessError } from "../../contract/errors.js";
import type * as R from "../../contract/reconcile.js";
import { FORMER_MAX_RETRIES } from "../../core/defaults.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import { untilFresh } from "../../store/database.js";
import * as store from "../../store/schedules/reconcile.js";
import { writeSchedules } from "../../store/schedules/write.js";
import { authorize, type Call, scopeWithin } from "../caller.js";
import { originOf } from "../events.js";
import { afterInbox } from "../inbox/catch-up.js";
import { planStop } from "./plans.js";
import { checkTarget, type ResolvedTargets, resolveTargets } from "./targets.js";

/** In a smaller set, losing half of the members is an everyday event. */
const GUARDED_FROM = 10;

/** Fails unless the workflow exists and the caller may use it. */
export async function resolveWorkflow(call: Call, workflow_id: string): Promise<ResolvedTargets> {
  const targets = await resolveTargets(call, [checkTarget(call, { workflow_id })]);
  targets.workflowIdOf({ workflow_id });
  return targets;
}

export async function listReconcileSet(
  call: Call,
  workflow_id: string,
  { after = 0, ...filter }: R.ReconcileSetQuery,
): Promise<R.ReconcileSet> {
  const scope = authorize(call, "schedules:read");
  const within = scopeWithin(scope, filter);
  const [targets, { members, ...page }] = await Promise.all([
    resolveWorkflow(call, workflow_id),
    afterInbox(call, "all", (database) =>
      store.listMembers(database, { scope, filter: { ...filter, workflow_id } }, after),
    ),
  ]);
  const policy = targets.defaultsOf({ workflow_id });
  const tags = filter.tag ? [filter.tag] : undefined;
  return {
    members: members.map(({ id, name, fingerprint, pause, has_former_default }) => ({
      id,
      name,
      fingerprint,
      pause: pause ?? undefined,
      max_retries: has_former_default && policy?.max_retries === undefined ? FORMER_MAX_RETRIES : undefined,
    })),
    ...page,
    defaults: { ...within, ...policy, tags, timezone: call.settings.defaultTimezone ?? undefined },
  };
}

export async function cancelUnlisted(
  call: Call,
  workflow_id: string,
  { ids, since, filter, total, force, dry_run }: R.ReconcileCancel,
): Promise<R.ReconcileCancelled> {
  const set = { scope: authorize(call, "schedules:write"), filter: { ...filter, workflow_id } };
  await resolveWorkflow(call, workflow_id);
  return untilFresh(async () => {
    const now = call.clock.now();
    const members = await afterInbox(call, "all", (database) =>
      store.findUntouchedMembers(database, now, set, ids, since),
    );
    if (!force && !dry_run) {
      const later = Math.max((total ?? 0) - ids.length, 0);
      refuseMostOfSet(members.length + later, await store.countEarlierMembers(call.database, set, since));
    }
    // With the revision, a write that comes after the read above makes this one stale, and so is kept too.
    const changes = call.calendarBudget.mapWhileLeft(members, (member) => ({
      ...planStop(member, "cancel", now),
      revision: member.revision,
    }));
    if (changes.length > 0 && !dry_run) {
      const origin = originOf(call, "A reconcile had no row for it.");
      await writeAndWake(call.wakeups, () => writeSchedules(call.database, now, { changes, origin }));
    }
    return { count: changes.length, left: members.slice(changes.length).map(({ id }) => id) };
  });
}

/** Rows that lack most of the set more often come from a faulty query than from users who have all left. */
function refuseMostOfSet(count: number, size: number): void {
  if (size < GUARDED_FROM || count * 2 <= size) return;
  const reason = `This reconcile would cancel ${count} of ${size} schedules, which is over half, so it cancelled none. If the rows are complete, give force: true.`;
  throw new TicklessError("conflict", reason);
}
