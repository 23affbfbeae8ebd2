import * as workers from "@mastra/core/worker";
import * as workflows from "@mastra/core/workflows";
import { parseUrl } from "../../core/url.js";
import { isWorkflowId } from "../declaration.js";
import { readPlatform } from "../platform.js";
import type { TicklessHandler } from "../serve-types.js";
import { MastraApp } from "./app.js";
import { connect } from "./connect.js";
import type { TicklessSchedulerOptions } from "./scheduler-options.js";
import type { WholeMastra } from "./types.js";
import { requireFunctions } from "./versions.js";

/** Mastra's server mounts the handler by itself. These members are for an app with a server of its own, and for `tickless sync`. */
export type TicklessScheduler = workers.MastraWorker & Pick<TicklessHandler, "fetch" | "GET" | "POST" | "sync">;

const LOCAL_HOSTS = ["localhost", "127.0.0.1", "[::1]"];
const OWN_LOOP =
  "Tickless: TICKLESS_URL is not on this machine, so Mastra's own scheduler fires schedules in development.";

/** For `workers` in `new Mastra`. It takes the place of Mastra's polling loop, and leaves the rest of its scheduling alone. */
export function ticklessScheduler(options: TicklessSchedulerOptions): TicklessScheduler {
  const { MastraWorker, SchedulerWorker } = workers;
  requireFunctions("@mastra/core", { MastraWorker, SchedulerWorker }, ["MastraWorker", "SchedulerWorker"]);
  requireFunctions("@mastra/core", { computeNextFireAt: workflows.computeNextFireAt }, ["computeNextFireAt"]);
  checkSetUp(options);

  let app: MastraApp | undefined;
  function current(): MastraApp {
    if (app) return app;
    throw new TypeError(usesOwnLoop(options) ? OWN_LOOP : "ticklessScheduler: put it in workers of new Mastra().");
  }
  const handlers: Pick<TicklessHandler, "fetch" | "GET" | "POST" | "sync"> = {
    fetch: async (...args) => current().handler.fetch(...args),
    GET: async (request) => current().handler.GET(request),
    POST: async (request) => current().handler.POST(request),
    sync: async (syncOptions) => current().handler.sync(syncOptions),
  };
  if (usesOwnLoop(options)) {
    console.info(OWN_LOOP);
    return Object.assign(new SchedulerWorker(), handlers);
  }

  class AlarmClock extends MastraWorker {
    /** Mastra starts no loop of its own beside a worker of this name. */
    readonly name = "scheduler";
    isRunning = false;

    override __registerMastra(mastra: Parameters<workers.MastraWorker["__registerMastra"]>[0]): void {
      super.__registerMastra(mastra);
      app = new MastraApp(mastra as unknown as WholeMastra, options);
      connect(mastra as unknown as WholeMastra, app);
    }

    /** A long-lived server may get no request for days, so it syncs as it starts. */
    async start(): Promise<void> {
      this.isRunning = true;
      const { syncer, hasStartedWorkers } = current();
      const platform = syncer.settings.platform();
      const address = syncer.settings.address(platform);
      if (address && !hasStartedWorkers && !platform.isServerless) {
        void syncer.syncIfDue(platform, new Request(address), false);
      }
    }

    async stop(): Promise<void> {
      this.isRunning = false;
    }
  }
  return Object.assign(new AlarmClock(), handlers);
}

function checkSetUp(options: TicklessSchedulerOptions | undefined): void {
  if (!isWorkflowId(options?.app) || !isWorkflowId(`mastra:${options?.app}`)) {
    const rule = "must be 1 to 121 letters, digits, inner spaces or . _ : - and start with a letter or digit";
    throw new TypeError(`ticklessScheduler: app: ${rule}, as in ticklessScheduler({ app: "reports" }).`);
  }
  if (readPlatform().variable("MASTRA_WORKERS")) {
    throw new TypeError(
      "ticklessScheduler: MASTRA_WORKERS is set, which would turn off workers that fires need. Unset it.",
    );
  }
}

/** A Tickless elsewhere could not reach a development server, and would send its alarms to production. */
function usesOwnLoop({ production, ticklessUrl }: TicklessSchedulerOptions): boolean {
  const { variable, stage } = readPlatform();
  const url = (ticklessUrl ?? variable("TICKLESS_URL"))?.trim() ?? "";
  const isLocal = LOCAL_HOSTS.includes(parseUrl(url)?.hostname ?? "");
  return (variable("MASTRA_DEV") === "true" || stage === "development") && !isLocal && !production;
}
