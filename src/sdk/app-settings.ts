import { parseUrl } from "../core/url.js";
import { type Ask, connect } from "./api.js";
import { type Platform, readPlatform } from "./platform.js";
import { allowsPreview, isLocal, noteWorkerHost } from "./preview.js";
import type { ServeOptions } from "./serve-types.js";
import { testHost } from "./test-host.js";

export const DEFAULT_PATH = "/api/tickless";

/** What an app knows about itself and its Tickless: the options of `serve`, and else the platform's variables. */
export class AppSettings {
  /** A Worker's bindings, or Netlify's context, as of the latest request. */
  private bindings: unknown;

  constructor(private readonly given: ServeOptions = {}) {}

  /** In a test, nothing that the app says about its surroundings holds. */
  get options(): ServeOptions {
    if (!testHost()) return this.given;
    return { app: this.given.app, path: this.given.path, production: true };
  }

  platform(bindings: unknown = this.bindings, context?: unknown): Platform {
    const platform = readPlatform(bindings, context);
    return { ...platform, waitUntil: this.options.waitUntil ?? platform.waitUntil };
  }

  /** Keeps the bindings for `schedule()`, which is called far from any request. */
  platformOfRequest(request: Request, bindings: unknown, context: unknown): Platform {
    this.bindings = bindings;
    const platform = this.platform(bindings, context);
    // Cloudflare routes by the host. Elsewhere a caller could name any host, and so stop production's timers.
    if (!platform.isWorker) return platform;
    noteWorkerHost(new URL(request.url).host, this.address(platform)?.host);
    return this.platform(bindings, context);
  }

  connect(platform: Platform, allowPreview = false): Ask {
    const { apiKey, ticklessHeaders: headers, fetch } = this.options;
    const url = this.ticklessUrl(platform);
    return connect(
      { url, apiKey: apiKey ?? platform.variable("TICKLESS_API_KEY"), headers, fetch },
      () => !allowPreview && this.refusesWrites(platform),
    );
  }

  secret(platform: Platform): ServeOptions["secret"] {
    return this.options.secret ?? platform.variable("TICKLESS_WEBHOOK_SECRET");
  }

  /** The handler's public address, if it is configured. */
  address(platform: Platform, given?: string): URL | undefined {
    const text = (given ?? this.options.url)?.trim() || platform.variable("TICKLESS_APP_URL") || platform.origin;
    if (!text || !/^https?:\/\//i.test(text) || !parseUrl(text)) return undefined;
    const url = new URL(text);
    if (url.pathname === "/") url.pathname = this.path(platform);
    return url;
  }

  path(platform: Platform): string {
    const configured = this.options.url?.trim() || platform.variable("TICKLESS_APP_URL") || "";
    const own = parseUrl(configured)?.pathname ?? "/";
    return own.startsWith("/") && own !== "/" ? own : (this.options.path ?? DEFAULT_PATH).replace(/^\/?/, "/");
  }

  isPreview(platform: Platform): boolean {
    return !(this.options.production ?? (platform.stage !== "preview" || this.isTicklessLocal(platform)));
  }

  refusesWrites(platform: Platform): boolean {
    return this.isPreview(platform) && !allowsPreview(platform.variable);
  }

  ticklessUrl(platform: Platform): string | undefined {
    return this.options.ticklessUrl ?? platform.variable("TICKLESS_URL");
  }

  isTicklessLocal(platform: Platform): boolean {
    return isLocal(this.ticklessUrl(platform));
  }
}
