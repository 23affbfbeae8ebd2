import type { SyncResult } from "../../contract/apps.js";
import { within } from "../pause.js";
import type { Platform } from "../platform.js";
import type { Runnable, ServeOptions, SyncOptions, SyncReport } from "../serve-types.js";
import { Syncer, type SyncState } from "../sync.js";
import type { CallOptions } from "../transport.js";

const RETRY_MS = 20_000;
const OUTCOMES = ["created", "updated", "deleted", "unchanged"] as const;
const PENDING: SyncState = { sync: "pending", detail: "A sync is under way." };

/** By app. It outlives the Mastra instance, which on Cloudflare is made anew for each request. */
const latestSyncs = new Map<string | undefined, { state: SyncState; standsUntil: number }>();

/**
 * A sync that goes on to bring Mastra's schedules in line with the code. So the rules of a sync, which keep out
 * previews and old builds, guard Mastra's table too.
 */
export class MastraSyncer extends Syncer {
  private underWay: Promise<SyncState> | undefined;

  constructor(
    runnable: Runnable,
    options: ServeOptions,
    private readonly reconcile: (dryRun?: boolean) => Promise<SyncResult>,
  ) {
    super([runnable], options);
  }

  override async sync(platform: Platform, options?: SyncOptions, call?: CallOptions): Promise<SyncReport> {
    const report = await super.sync(platform, options, call);
    if (report.skipped) return report;
    const inMastra = await this.reconcile(options?.dryRun);
    for (const outcome of OUTCOMES) report[outcome].push(...inMastra[outcome]);
    return report;
  }

  /** Also waits for a sync that is under way, though not for ever: a Worker may have dropped it. */
  override async syncIfDue(platform: Platform, request: Request, isSigned: boolean): Promise<SyncState> {
    const earlier = this.underWay;
    if (earlier) {
      const state = await within(RETRY_MS, earlier);
      if (state && state.sync !== "skipped") return state;
    }
    const sync = (): Promise<SyncState> => super.syncIfDue(platform, request, isSigned);
    this.underWay = (platform.isServerless ? this.oncePerProcess(sync) : sync()).finally(() => {
      this.underWay = undefined;
    });
    return this.underWay;
  }

  private async oncePerProcess(sync: () => Promise<SyncState>): Promise<SyncState> {
    const { app } = this.settings.options;
    const latest = latestSyncs.get(app);
    if (latest && Date.now() < latest.standsUntil) return latest.state;
    latestSyncs.set(app, { state: PENDING, standsUntil: Date.now() + RETRY_MS });
    const state = await sync();
    const lastsMs = { synced: Infinity, outdated: Infinity, failed: RETRY_MS, pending: 0, skipped: 0 }[state.sync];
    latestSyncs.set(app, { state, standsUntil: Date.now() + lastsMs });
    return state;
  }
}
