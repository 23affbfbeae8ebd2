import { path } from "./api.js";
import { TicklessApiError } from "./api-error.js";
import { AppSettings, DEFAULT_PATH } from "./app-settings.js";
import type { Platform } from "./platform.js";
import type { Runnable, ServeOptions, SyncOptions, SyncReport } from "./serve-types.js";
import { testHost } from "./test-host.js";
import type { CallOptions } from "./transport.js";
import { readSecrets } from "./verify.js";

const AUTO_TIMEOUT_MS = 15_000;
const FIRST_RETRY_MS = 20_000;
const LOCAL_RETRY_MS = 1000;
const LAST_RETRY_MS = 600_000;
const PREVIEW = "This deployment is not production, so it leaves the schedules alone.";

export interface SyncState {
  sync: "pending" | "synced" | "outdated" | "skipped" | "failed";
  detail: string;
}

/** Brings Tickless in line with the declared workflows: when asked, and once by itself in each production instance. */
export class Syncer {
  readonly settings: AppSettings;
  private state: SyncState = { sync: "pending", detail: "A sync is under way." };
  private nextTryAt = 0;
  private retryMs = FIRST_RETRY_MS;
  private firstServedAt: number | undefined;
  /** Why the requests so far do not show that this is production. Null once one has. */
  private doubt: string | null | undefined;

  constructor(
    private readonly runnables: Runnable[],
    options: ServeOptions,
  ) {
    this.settings = new AppSettings(options);
  }

  async sync(platform: Platform, { dryRun, force, url }: SyncOptions = {}, call?: CallOptions): Promise<SyncReport> {
    const { options } = this.settings;
    if (!dryRun && this.settings.isPreview(platform)) {
      return { created: [], updated: [], deleted: [], unchanged: [], skipped: PREVIEW };
    }
    const address = this.settings.address(platform, url);
    if (!address) {
      throw new TypeError(
        "url (TICKLESS_APP_URL): must be this app's public address, such as https://app.example.com.",
      );
    }
    const ask = this.settings.connect(platform);
    // A development server reloads its code and keeps its build's time, so there the code that runs is the latest.
    const isLatest = call && platform.stage === "development" && this.settings.isTicklessLocal(platform);
    const builtAt = isLatest ? undefined : (options.deployedAt ?? platform.builtAt ?? (call && this.firstServedAt));
    const body = {
      url: address.href,
      secret: readSecrets(this.settings.secret(platform))[0],
      deployed_at: testHost() ? undefined : isoOf(builtAt),
      workflows: this.runnables.map(({ declaration }) => declaration),
    };
    for (const runnable of this.runnables) await runnable.checkEntries();
    const app = options.app ?? platform.variable("TICKLESS_APP") ?? nameOf(address);
    const query = { ...call, dry_run: dryRun, force };
    return ask("PUT", path`/apps/${app}`, query, { body });
  }

  /**
   * Never throws. The state is kept as times and no promise is shared, because a Worker drops the pending work of a
   * request that has ended.
   */
  async syncIfDue(platform: Platform, request: Request, isSigned: boolean): Promise<SyncState> {
    if (testHost()) return { sync: "skipped", detail: "The test scheduler syncs its apps itself." };
    const now = Date.now();
    this.firstServedAt ??= now;
    if (now < this.nextTryAt) return this.state;
    const doubt = this.doubtAbout(platform, request, isSigned);
    if (this.doubt !== null) this.doubt = doubt;
    const reason = this.reasonToSkip(platform, doubt);
    if (reason) return { sync: "skipped", detail: reason };

    this.nextTryAt = now + this.retryMs;
    this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
    try {
      await this.syncUnasked(platform, { retries: 0 });
      this.settle({ sync: "synced", detail: `Deliveries go to ${this.settings.address(platform)?.pathname}.` });
    } catch (error) {
      const code = error instanceof TicklessApiError ? error.code : "misconfigured";
      if (code === "stale_deployment") {
        console.warn("Tickless: a later build has synced, so its schedules stand. To undo that: tickless sync --force");
        this.settle({ sync: "outdated", detail: "A later sync stands." });
      } else {
        // `tickless dev` may be started after the app.
        if (code === "network_error" && this.settings.isTicklessLocal(platform)) this.nextTryAt = now + LOCAL_RETRY_MS;
        const cause = String(error).replace("force=true", "tickless sync --force");
        console.error(`Tickless: the schedules could not be synced. A later request tries again. ${cause}`);
        // Anyone may ask for this state, so the details stay in the log.
        this.state = { sync: "failed", detail: `The sync failed (${code}). See this app's log.` };
      }
    }
    return this.state;
  }

  /** Syncs for a `schedule()` whose workflow Tickless does not know, or says why this instance may not. */
  async syncForTimer(platform: Platform): Promise<string | undefined> {
    this.firstServedAt ??= Date.now();
    const reason = this.reasonToSkip(platform, this.doubt ?? null);
    if (reason) return reason;
    try {
      await this.syncUnasked(platform, {});
      return undefined;
    } catch (error) {
      return `The sync failed: ${(error as Error).message}`;
    }
  }

  /** It never forces, or two apps with one name would keep replacing each other. */
  private async syncUnasked(platform: Platform, call: CallOptions): Promise<void> {
    const { warnings = [] } = await this.sync(platform, {}, { timeoutMs: AUTO_TIMEOUT_MS, ...call });
    for (const { detail } of warnings) console.warn("Tickless:", detail);
  }

  private settle(state: SyncState): void {
    this.state = state;
    this.nextTryAt = Number.POSITIVE_INFINITY;
  }

  private reasonToSkip(platform: Platform, doubt: string | null): string | undefined {
    if (this.settings.options.autoSync === false) return "autoSync is off.";
    if (this.settings.isPreview(platform)) return PREVIEW;
    if (this.settings.options.production || this.settings.isTicklessLocal(platform)) return undefined;
    if (platform.stage === "development") return "A development server syncs only with a Tickless on this machine.";
    return doubt ?? undefined;
  }

  /**
   * A Worker's preview, or an old build at its own address, has production's variables. Only where the request
   * arrived tells them apart. That can prevent a sync, and never decides where deliveries go.
   */
  private doubtAbout(platform: Platform, request: Request, isSigned: boolean): string | null {
    const host = this.settings.address(platform)?.host;
    const arrivedAt = [new URL(request.url).host, request.headers.get("host")];
    if (!host || isSigned || arrivedAt.includes(host)) return null;
    return `Only a request to production's host, ${host}, starts a sync.`;
  }
}

/** Two apps must never share a default name: the second one's sync would be refused. */
function nameOf({ hostname, pathname }: URL): string {
  const name = hostname + (pathname === DEFAULT_PATH ? "" : pathname.replace(/\/$/, ""));
  return name.replace(/[^\w.-]+/g, ":").replace(/^:/, "");
}

/** Digits are an epoch time, in seconds as `date +%s` gives it or in milliseconds. Tickless reads any other text. */
function isoOf(time: string | number | Date | undefined): string | undefined {
  if (time === undefined || (typeof time === "string" && !/^\d+$/.test(time))) return time;
  const epoch = Number(time);
  return new Date(epoch < 1e11 ? epoch * 1000 : epoch).toISOString();
}
