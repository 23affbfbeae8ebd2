import { parseInstant } from "../../calendar/index.js";
import type { App, AppPage, SyncApp, SyncQuery, SyncResult } from "../../contract/apps.js";
import { quote, TicklessError } from "../../contract/errors.js";
import { LIMITS } from "../../contract/limits.js";
import { withWarnings } from "../../contract/warnings.js";
import type { PageQuery } from "../../contract/workflows.js";
import { checkDestination } from "../../core/destination.js";
import { byteLength, pick } from "../../core/json.js";
import { iso } from "../../core/time.js";
import { writeAndWake } from "../../engine/wakeups/write.js";
import * as store from "../../store/apps.js";
import { untilFresh } from "../../store/database.js";
import { findByKeys } from "../../store/schedules/by-key.js";
import { authorize, type Call, canReadWorkflows, notFound } from "../caller.js";
import { originOf } from "../events.js";
import { pageEnd, readPage } from "../pages.js";
import { NAME_FIELDS } from "../schedules/checks.js";
import { guardScheduleCount } from "../schedules/quota.js";
import { requireSameApp } from "./identity.js";
import { entriesOf, planSchedules, planWorkflows } from "./plan.js";

const CLOCK_SKEW_MS = 300_000;

interface SyncPlan {
  asRead: store.AppRow | undefined;
  workflowIdsAsRead: string[];
  changes: store.AppChanges;
  /** How many more live schedules there will be. */
  growth: number;
  answer: SyncResult;
}

export function syncApp(call: Call, id: string, input: SyncApp, query: SyncQuery): Promise<SyncResult> {
  authorize(call, "workflows:write");
  const { dry_run, force, merge } = query;
  const { clock, database, settings } = call;
  const url = checkDestination(input.url, settings.allowedPrivateHosts);
  const app = { id, url, deployed_at: readDeployedAt(input.deployed_at, clock.now()) };
  const entries = entriesOf(input.workflows);
  const workflowIds = input.workflows.map((workflow) => workflow.id);

  // Planning is a function of its own so that the stored schedules' content, which may be megabytes, is out of memory
  // by the time that the write makes its copies of the new content.
  async function plan(now: number): Promise<SyncPlan> {
    const stored = await store.readApp(database, now, id, workflowIds, [...entries.keys()]);
    if (!force) await requireSameApp(call, app, input, stored);
    const state = merge ? onlyNamed(stored, workflowIds, new Set(entries.keys())) : stored;
    if (state.app && app.deployed_at < state.app.deployed_at && !force) {
      const reason = `is before the last sync's, ${iso(state.app.deployed_at)}. For a rollback, add force=true.`;
      throw new TicklessError("stale_deployment", reason, "deployed_at");
    }
    const { warnings: ofWorkflows, ...workflows } = await planWorkflows(call, id, input, state);
    const { result, warnings, growth, ...schedules } = await planSchedules(call, now, id, entries, state);
    return {
      asRead: state.app,
      workflowIdsAsRead: state.workflows.map((workflow) => workflow.id),
      changes: { ...workflows, ...schedules },
      growth,
      answer: withWarnings(result, [...ofWorkflows, ...warnings]),
    };
  }

  return untilFresh(async () => {
    const now = clock.now();
    const { asRead, workflowIdsAsRead, changes, growth, answer } = await plan(now);
    await requireFreeKeys(call, id, changes);
    const quota = await guardScheduleCount(call, growth);
    if (dry_run) return answer;

    const appRow = store.saveAppRow(now, app, asRead, changes);
    if (!store.isEmpty(changes))
      await writeAndWake(call.wakeups, () =>
        store.writeApp(database, now, [...quota, appRow], workflowIdsAsRead, changes, originOf(call)),
      );
    else if (asRead?.deployed_at !== app.deployed_at || asRead.url !== url) await database.query(appRow);
    return answer;
  });
}

export async function listApps(call: Call, query: PageQuery): Promise<AppPage> {
  authorizeReading(call);
  const listed = await store.listApps(call.database, readPage("apps", query));
  return { apps: listed.rows.map(presentApp), ...pageEnd("apps", listed) };
}

export async function getApp(call: Call, id: string): Promise<App> {
  authorizeReading(call);
  const app = await store.findApp(call.database, id);
  if (!app) throw notFound("app", id);
  return presentApp(app);
}

export async function deleteApp(call: Call, id: string): Promise<void> {
  authorize(call, "workflows:write");
  await untilFresh(async () => {
    const now = call.clock.now();
    const state = await store.readApp(call.database, now, id, [], []);
    if (!state.app) throw notFound("app", id);
    const appRow = store.deleteAppRow(state.app);
    const workflowIds = state.workflows.map((workflow) => workflow.id);
    await writeAndWake(call.wakeups, () =>
      store.writeApp(
        call.database,
        now,
        [appRow],
        workflowIds,
        {
          newWorkflows: [],
          changedWorkflows: [],
          removedWorkflowIds: workflowIds,
          creations: [],
          returns: [],
          changes: state.schedules.map((schedule) => ({ id: schedule.id, action: "delete" })),
        },
        originOf(call),
      ),
    );
  });
}

/** A plan removes only what it is shown, so a merge shows it only what the request names. */
function onlyNamed(
  { app, workflows, schedules, removed }: store.AppState,
  workflowIds: string[],
  keys: Set<string>,
): store.AppState {
  const kept = schedules.filter(({ key }) => !keys.has(key as string));
  const workflowCount = new Set([...workflows.map(({ id }) => id), ...workflowIds]).size;
  const keptBytes = kept.reduce((sum, { content }) => sum + byteLength(content), 0);
  if (Math.max(workflowCount, kept.length + keys.size) > LIMITS.batchSize || keptBytes > LIMITS.appContentBytes) {
    const most = `${LIMITS.batchSize} workflows, ${LIMITS.batchSize} schedules or ${LIMITS.appContentBytes / 2 ** 20} MiB of content`;
    throw new TicklessError("too_large", `would take the app over ${most}. Declare these in another app.`, "workflows");
  }
  return {
    app,
    removed,
    workflows: workflows.filter(({ id }) => workflowIds.includes(id)),
    schedules: schedules.filter(({ key }) => keys.has(key as string)),
  };
}

function readDeployedAt(text: string | null | undefined, now: number): number {
  const deployedAt = typeof text === "string" ? parseInstant(text, "deployed_at", { now }) : now;
  if (deployedAt <= now + CLOCK_SKEW_MS) return deployedAt;
  const reason = `is in the future, and would shut out every deploy until then. It is now ${iso(now)}.`;
  throw new TicklessError("invalid_time", reason, "deployed_at");
}

/** One app's workflow `a__b` gives the same key as the entry `b` of another app's workflow `a`. */
async function requireFreeKeys(
  { clock, database }: Call,
  app: string,
  { creations, returns }: store.AppChanges,
): Promise<void> {
  const names = [...creations.map(({ settings }) => settings), ...returns].map((each) => pick(each, NAME_FIELDS));
  if (names.length === 0) return;
  const existing = (await findByKeys(database, clock.now(), names)).find((row) => row.app !== app);
  if (!existing) return;
  const reason = `give the key ${quote(existing.key ?? "")}, which the app ${quote(existing.app ?? "")} has. Rename one.`;
  throw new TicklessError("conflict", reason, "workflows");
}

function authorizeReading({ caller }: Call): void {
  if (canReadWorkflows(caller)) return;
  throw new TicklessError("forbidden", "Apps belong to the whole deployment. Use an unscoped key that may read.");
}

function presentApp(row: store.AppRow): App {
  return {
    ...pick(row, ["id", "url", "workflows", "schedules"]),
    deployed_at: iso(row.deployed_at),
    created_at: iso(row.created_at),
    updated_at: iso(row.updated_at),
  };
}
