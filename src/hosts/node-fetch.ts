import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import type { LookupFunction } from "node:net";
import { pipeline, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { Agent, type Dispatcher, request } from "undici";
import { quote } from "../contract/errors.js";
import { bareHost, isPublicAddress } from "../core/destination.js";
import type { Invocation } from "../engine/invocation.js";

const BODILESS_STATUSES = [204, 205, 304];
const DECODERS = new Map<unknown, () => Transform>([
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/**
 * A fetch for webhooks that connects only to public addresses. The socket gets the very addresses that were checked,
 * so a name cannot answer one way for the check and another for the connection. An address written in the URL is not
 * looked up: `checkDestination` judges it before each send.
 */
export function createGuardedFetch(allowedHosts: readonly string[]): Invocation["fetch"] {
  async function resolve(host: string): Promise<LookupAddress[]> {
    const addresses = await lookup(host, { all: true });
    if (allowedHosts.includes(bareHost(host)) || addresses.every(({ address }) => isPublicAddress(address))) {
      return addresses;
    }
    // The address stays unsaid, because a tenant can read this in the execution's error.
    throw new Error(
      `${quote(host)} resolves to an address that is not public. To allow it, list it in TICKLESS_ALLOWED_PRIVATE_HOSTS.`,
    );
  }
  const guardedLookup: LookupFunction = (host, _options, callback) => {
    resolve(host).then(
      (addresses) => callback(null, addresses),
      (error) => callback(error, []),
    );
  };
  // With autoSelectFamily the socket always asks for the whole list.
  const dispatcher = new Agent({ connect: { lookup: guardedLookup, autoSelectFamily: true } });
  // undici's `request` takes a third of the CPU time of its `fetch`, and a second's requests start one after another.
  // It follows no redirect.
  return async (url, { method, headers, body, signal }) =>
    toResponse(
      await request(url, {
        method,
        headers: headers as Record<string, string>,
        body: body as string,
        signal,
        dispatcher,
      }),
    );
}

function toResponse({ statusCode: status, headers: given, body }: Dispatcher.ResponseData): Response {
  const headers = new Headers();
  for (const [name, values] of Object.entries(given))
    for (const value of [values ?? []].flat()) headers.append(name, value);
  // The status of an HTTP answer may have any three digits, where a Response takes only those up to 599.
  if (BODILESS_STATUSES.includes(status) || status > 599) {
    void body.dump().catch(() => {});
    return Object.defineProperty(new Response(null, { headers }), "status", { value: status });
  }
  // A workflow's own headers can ask for compression, and some servers compress unasked.
  const decoder = DECODERS.get(headers.get("content-encoding")?.toLowerCase())?.();
  const decoded = decoder ? pipeline(body, decoder, () => {}) : body;
  // Node's Response reads any async iterable. `Readable.toWeb` can crash the process when a flowing body is cancelled.
  return new Response(decoded as unknown as BodyInit, { status, headers });
}
