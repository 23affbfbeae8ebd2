import { connect, path } from "./api.js";
import { TicklessApiError } from "./api-error.js";
import type { Platform } from "./platform.js";
import type { Runnable, ServeOptions, SyncOptions, SyncReport } from "./serve-types.js";
import type { CallOptions } from "./transport.js";
import { readSecrets } from "./verify.js";

const DEFAULT_PATH = "/api/tickless";
const AUTO_TIMEOUT_MS = 15_000;
const FIRST_RETRY_MS = 20_000;
const LAST_RETRY_MS = 600_000;
const PREVIEW = "This deployment is not production, so it leaves the schedules alone.";

export interface SyncState {
  sync: "pending" | "synced" | "outdated" | "skipped" | "failed";
  detail: string;
}

/** Brings Tickless in line with the declared workflows: when asked, and once by itself in each production instance. */
export class Syncer {
  private state: SyncState = { sync: "pending", detail: "A sync is under way." };
  private nextTryAt = 0;
  private retryMs = FIRST_RETRY_MS;
  private firstServedAt: number | undefined;

  constructor(
    private readonly runnables: Runnable[],
    private readonly options: ServeOptions,
  ) {}

  /** The handler's public address, if it is configured. */
  address(platform: Platform, given?: string): URL | undefined {
    const text = (given ?? this.options.url)?.trim() || platform.variable("TICKLESS_APP_URL") || platform.origin;
    if (!text || !/^https?:\/\//i.test(text) || !URL.canParse(text)) return undefined;
    const url = new URL(text);
    if (url.pathname === "/") url.pathname = this.path(platform);
    return url;
  }

  path(platform: Platform): string {
    const configured = this.options.url?.trim() || platform.variable("TICKLESS_APP_URL") || "";
    const own = URL.canParse(configured) ? new URL(configured).pathname : "/";
    return own.startsWith("/") && own !== "/" ? own : (this.options.path ?? DEFAULT_PATH).replace(/^\/?/, "/");
  }

  async sync(platform: Platform, { dryRun, force, url }: SyncOptions = {}, call?: CallOptions): Promise<SyncReport> {
    const { options } = this;
    if (!dryRun && this.isPreview(platform)) {
      return { created: [], updated: [], deleted: [], unchanged: [], skipped: PREVIEW };
    }
    const address = this.address(platform, url);
    if (!address) {
      throw new TypeError(
        "url (TICKLESS_APP_URL): must be this app's public address, such as https://app.example.com.",
      );
    }
    const ask = connect({
      url: this.ticklessUrl(platform),
      apiKey: options.apiKey ?? platform.variable("TICKLESS_API_KEY"),
      headers: options.ticklessHeaders,
      fetch: options.fetch,
    });
    const body = {
      url: address.href,
      secret: readSecrets(options.secret ?? platform.variable("TICKLESS_WEBHOOK_SECRET"))[0],
      deployed_at: isoOf(options.deployedAt ?? platform.builtAt ?? (call && this.firstServedAt)),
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
    const now = Date.now();
    this.firstServedAt ??= now;
    if (now < this.nextTryAt) return this.state;
    const reason = this.reasonToSkip(platform, request, isSigned);
    if (reason) return { sync: "skipped", detail: reason };

    this.nextTryAt = now + this.retryMs;
    this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
    try {
      await this.sync(platform, {}, { timeoutMs: AUTO_TIMEOUT_MS, retries: 0 });
      this.settle({ sync: "synced", detail: `Deliveries go to ${this.address(platform)?.pathname}.` });
    } catch (error) {
      const code = error instanceof TicklessApiError ? error.code : "misconfigured";
      if (code === "stale_deployment") this.settle({ sync: "outdated", detail: "A later sync stands." });
      else {
        console.error(`Tickless: the schedules could not be synced. A later request tries again. ${error}`);
        // Anyone may ask for this state, so the details stay in the log.
        this.state = { sync: "failed", detail: `The sync failed (${code}). See this app's log.` };
      }
    }
    return this.state;
  }

  private settle(state: SyncState): void {
    this.state = state;
    this.nextTryAt = Number.POSITIVE_INFINITY;
  }

  private reasonToSkip(platform: Platform, request: Request, isSigned: boolean): string | undefined {
    if (this.options.autoSync === false) return "autoSync is off.";
    if (this.isPreview(platform)) return PREVIEW;
    if (this.options.production) return undefined;
    const isLocalTickless = /^\s*https?:\/\/(localhost|127\.0\.0\.1|\[::1\])([:/]|\s*$)/.test(
      this.ticklessUrl(platform) ?? "",
    );
    if (isLocalTickless) return undefined;
    if (platform.stage === "development") return "A development server syncs only with a Tickless on this machine.";
    // A Worker's preview, or an old build at its own address, has production's variables. Only where the request
    // arrived tells them apart. That can prevent a sync, and never decides where deliveries go.
    const host = this.address(platform)?.host;
    const arrivedAt = [new URL(request.url).host, request.headers.get("host")];
    if (!host || isSigned || arrivedAt.includes(host)) return undefined;
    return `Only a request to production's host, ${host}, starts a sync.`;
  }

  private isPreview({ stage }: Platform): boolean {
    return !(this.options.production ?? stage !== "preview");
  }

  private ticklessUrl(platform: Platform): string | undefined {
    return this.options.ticklessUrl ?? platform.variable("TICKLESS_URL");
  }
}

/** Two apps must never share a default name: each would delete the other's schedules. */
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
