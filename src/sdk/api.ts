import type { ClientOptions } from "./client-types.js";
import { type CallOptions, type HttpCall, send } from "./transport.js";

/** `input` holds the call's options, and beside them its query parameters. */
type Ask = <Answer>(
  method: string,
  path: string,
  input?: CallOptions & object,
  extra?: Partial<Pick<HttpCall, "body" | "repeatable" | "anyStatus">>,
) => Promise<Answer>;

export function connect({ url, apiKey, fetch, ...defaults }: ClientOptions): Ask {
  const base = url?.trim().replace(/\/+$/, "") ?? "";
  if (!/^https?:\/\/[^?#@]+$/i.test(base) || !URL.canParse(base)) {
    throw new TypeError("url: must be the address of Tickless (TICKLESS_URL), such as https://tickless.example.com.");
  }
  const key = apiKey?.trim() ?? "";
  if (!/^[ -~]+$/.test(key)) throw new TypeError("apiKey: must be an API key (TICKLESS_API_KEY), on one line.");

  return async (method, path, input = {}, extra = {}) => {
    // An empty id, or one that a URL resolves away, would address another route.
    if (/\/\.{0,2}(\/|$)/.test(path)) throw new TypeError('id: is missing, empty, "." or "..". Give an id or a key.');
    const { signal, timeoutMs = defaults.timeoutMs, retries = defaults.retries, ...query } = input;
    const address = new URL(base + path);
    for (const [name, value] of Object.entries(query)) {
      if (value != null) address.searchParams.set(name, value instanceof Date ? value.toISOString() : String(value));
    }
    const headers = { ...defaults.headers, authorization: `Bearer ${key}` };
    const repeatable = method === "GET" || method === "PUT";
    return send({ method, url: address.href, headers, fetch, signal, timeoutMs, retries, repeatable, ...extra });
  };
}

/** A template for paths, whose values stay within their segment. */
export function path([head, tail]: TemplateStringsArray, id: string | number): string {
  return `${head}${encodeURIComponent(id ?? "")}${tail}`;
}
