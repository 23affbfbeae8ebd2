import type { TicklessHandler } from "../serve-types.js";
import type { MastraApp } from "./app.js";
import { intercept } from "./intercept.js";
import { followingRequests, withRequestStorage } from "./request-storage.js";
import type { WholeMastra } from "./types.js";
import { requireFunctions } from "./versions.js";
import { logUnreported, onRunEnd } from "./workflow-runs.js";

type Middleware = TicklessHandler["middleware"];

const MASTRA_METHODS = [
  "addWorkflow",
  "addDynamicWorkflows",
  "getServerMiddleware",
  "getStorage",
  "getWorker",
  "startWorkers",
  "registerDeclarativeSchedules",
  "__ensureScheduleRuntimeReady",
];
const SCHEDULES_ROUTE = /\/schedules(\/|$)/;
const CANCEL_ROUTE = /\/workflows\/[^/]+\/runs\/(sched_[^/]+)\/cancel$/;

/** Every place where Tickless enters a Mastra instance. Mastra's constructor calls this before it has set anything up. */
export function connect(mastra: WholeMastra, app: MastraApp): void {
  requireFunctions("mastra", mastra, MASTRA_METHODS);
  requireFunctions("mastra.schedules", mastra.schedules, ["get", "run"]);

  const ownStorage = mastra.getStorage.bind(mastra);
  intercept(mastra, "getStorage", (getStorage) => () => {
    const storage = getStorage();
    app.watch(storage?.stores?.schedules);
    return storage && followingRequests(storage);
  });
  intercept(mastra.schedules, "run", (run) => async (id) => {
    const schedule = await mastra.schedules.get(id);
    // For an unknown id, Mastra's own error.
    return schedule ? app.runNow(schedule.id) : run(id);
  });
  intercept(mastra, "addWorkflow", (add) => (workflow, key) => {
    add(workflow, key);
    onRunEnd(workflow, (runId) => app.report(runId));
  });
  intercept(mastra, "addDynamicWorkflows", (add) => async (definitions) => {
    const added = await add(definitions);
    if (!app.syncer.settings.isPreview(app.syncer.settings.platform())) await app.reconcile();
    return added;
  });
  const handler: Middleware = (context, next) => withRequestStorage(ownStorage(), () => serve(app, context, next));
  // These come before the app's own middleware, which might ask a delivery to sign in, and before Mastra's timeout.
  intercept(mastra, "getServerMiddleware", (list) => () => [{ path: "*", handler }, ...list()]);
}

function serve(app: MastraApp, ...[context, next]: Parameters<Middleware>): ReturnType<Middleware> {
  return app.handler.middleware(context, async () => {
    const request = context.req.raw;
    const { pathname } = new URL(request.url);
    // Right after a deploy, the declared schedules must be there already.
    if (SCHEDULES_ROUTE.test(pathname))
      await app.syncer.syncIfDue(app.syncer.settings.platform(context.env), request, false);
    await next();
    // Cancelling a suspended run calls none of its workflow's callbacks.
    const cancelled = request.method === "POST" && CANCEL_ROUTE.exec(pathname)?.[1];
    if (cancelled) await reportCancelled(app, cancelled).catch(logUnreported);
  });
}

async function reportCancelled(app: MastraApp, encodedRunId: string): Promise<void> {
  await app.report(decodeURIComponent(encodedRunId));
}
