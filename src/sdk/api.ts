import { parseUrl } from "../core/url.js";
import { TicklessApiError } from "./api-error.js";
import type { ClientOptions } from "./client-types.js";
import { refuseInvalidValues } from "./invalid-values.js";
import { allowsPreview, isLocal, isPreviewStage, PREVIEW_REFUSAL, readVariable } from "./preview.js";
import { testHost } from "./test-host.js";
import { type EditOptions, type HttpCall, send, type WriteOptions } from "./transport.js";

interface Manner extends Partial<Pick<HttpCall, "body" | "repeatable" | "anyStatus">> {
  /** Sends an Idempotency-Key, under which a repeat does nothing again. */
  once?: boolean;
}

/** `input` holds the call's options, and beside them its query parameters. */
export type Ask = <Answer>(
  method: string,
  path: string,
  input?: WriteOptions & EditOptions & object,
  manner?: Manner,
) => Promise<Answer>;

/** `refusesWrites` is asked at each call, because Netlify and Workers show a preview only during a request. */
export function connect(
  { url, apiKey, fetch, allowPreview, ...defaults }: ClientOptions,
  refusesWrites = isGuardedPreview,
): Ask {
  const base = (url ?? testHost()?.variables.TICKLESS_URL)?.trim().replace(/\/+$/, "") ?? "";
  if (!/^https?:\/\/[^?#@]+$/i.test(base) || !parseUrl(base)) {
    throw new TypeError("url: must be the address of Tickless (TICKLESS_URL), such as https://tickless.example.com.");
  }
  const key = (apiKey ?? testHost()?.variables.TICKLESS_API_KEY)?.trim() ?? "";
  if (!/^[ -~]+$/.test(key)) throw new TypeError("apiKey: must be an API key (TICKLESS_API_KEY), on one line.");

  return async (method, path, input = {}, { once = false, ...manner } = {}) => {
    // An empty id, or one that a URL resolves away, would address another route.
    if (/\/\.{0,2}(\/|$)/.test(path)) throw new TypeError('id: is missing, empty, "." or "..". Give an id or a key.');
    const { signal, timeoutMs = defaults.timeoutMs, retries = defaults.retries, ...rest } = input;
    const { idempotencyKey, idempotencySecs, ifMatch, ...query } = rest;
    if ("ifMatch" in rest && !ifMatch) {
      throw new TypeError(
        "ifMatch: is empty, which would guard nothing. Give the etag of an answer that is not a list.",
      );
    }
    if (isWrite(method, path, { ...query, ...(manner.body as object) })) {
      if (!allowPreview && refusesWrites(base)) {
        throw new TicklessApiError({ status: 0, code: "preview_deployment", detail: PREVIEW_REFUSAL });
      }
      requireScopeValues(query);
    }
    requireValues((manner.body as { filter?: object } | undefined)?.filter, "filter.");
    refuseInvalidValues(manner.body);
    const address = new URL(base + path);
    for (const [name, value] of Object.entries(query)) {
      if (value != null) address.searchParams.set(name, value instanceof Date ? value.toISOString() : String(value));
    }
    const headers = {
      ...defaults.headers,
      authorization: `Bearer ${key}`,
      ...(ifMatch && { "if-match": ifMatch }),
      ...(once && { "idempotency-key": headerOf(idempotencyKey) }),
      ...(once && idempotencySecs && { "idempotency-secs": String(idempotencySecs) }),
    };
    const isRepeatable = manner.repeatable ?? (once || method === "GET" || method === "PUT");
    // Without an Idempotency-Key, a repeat under If-Match would be refused because of the first attempt's own write.
    const repeatable = ifMatch ? once : isRepeatable;
    return send({ method, url: address.href, headers, fetch, signal, timeoutMs, retries, ...manner, repeatable });
  };
}

function isWrite(method: string, path: string, { dry_run }: { dry_run?: unknown }): boolean {
  const storesNothing = method === "POST" && ["/schedules/preview", "/doctor/probes"].includes(path);
  return method !== "GET" && dry_run !== true && !storesNothing;
}

function isGuardedPreview(ticklessUrl: string): boolean {
  return isPreviewStage(readVariable) && !allowsPreview(readVariable) && !isLocal(ticklessUrl) && !testHost();
}

/** A request leaves out a field that has no value, and the call or its new key could then reach other users' schedules. */
export function requireScopeValues(query: object): void {
  requireValues(Object.fromEntries(Object.entries(query).filter(([name]) => /_ids?$/.test(name))));
}

/** JSON leaves out a condition that is undefined, so the server could not tell that the call has become wider. */
export function requireValues(conditions: object | undefined, prefix = ""): void {
  for (const [name, value] of Object.entries(conditions ?? {})) {
    if (value != null) continue;
    const field = prefix + name;
    const detail = `${field}: is ${value}, which would match any. Give a value, or leave the field out.`;
    throw new TicklessApiError({ status: 400, code: "invalid_input", field, detail });
  }
}

/** A header holds only ASCII, and a key is often made of users' text. */
function headerOf(idempotencyKey: string = crypto.randomUUID()): string {
  return idempotencyKey.replace(/[^!-$&-~]+/gu, encodeURIComponent);
}

/** A template for paths, whose values stay within their segment. */
export function path([head, tail]: TemplateStringsArray, id: string | number): string {
  return `${head}${encodeURIComponent(id ?? "")}${tail}`;
}
