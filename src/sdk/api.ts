import { parseUrl } from "../core/url.js";
import type { ClientOptions } from "./client-types.js";
import { testHost } from "./test-host.js";
import { type HttpCall, send, type WriteOptions } from "./transport.js";

interface Manner extends Partial<Pick<HttpCall, "body" | "repeatable" | "anyStatus">> {
  /** Sends an Idempotency-Key, under which a repeat does nothing again. */
  once?: boolean;
}

/** `input` holds the call's options, and beside them its query parameters. */
export type Ask = <Answer>(
  method: string,
  path: string,
  input?: WriteOptions & object,
  manner?: Manner,
) => Promise<Answer>;

export function connect({ url, apiKey, fetch, ...defaults }: ClientOptions): Ask {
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
    const { idempotencyKey, idempotencySecs, ...query } = rest;
    const address = new URL(base + path);
    for (const [name, value] of Object.entries(query)) {
      if (value != null) address.searchParams.set(name, value instanceof Date ? value.toISOString() : String(value));
    }
    const headers = {
      ...defaults.headers,
      authorization: `Bearer ${key}`,
      ...(once && { "idempotency-key": headerOf(idempotencyKey) }),
      ...(once && idempotencySecs && { "idempotency-secs": String(idempotencySecs) }),
    };
    const repeatable = once || method === "GET" || method === "PUT";
    return send({ method, url: address.href, headers, fetch, signal, timeoutMs, retries, repeatable, ...manner });
  };
}

/** A header holds only ASCII, and a key is often made of users' text. */
function headerOf(idempotencyKey: string = crypto.randomUUID()): string {
  return idempotencyKey.replace(/[^!-$&-~]+/gu, encodeURIComponent);
}

/** A template for paths, whose values stay within their segment. */
export function path([head, tail]: TemplateStringsArray, id: string | number): string {
  return `${head}${encodeURIComponent(id ?? "")}${tail}`;
}
