import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import type { LookupFunction } from "node:net";
import { Agent, fetch, type RequestInit as UndiciInit } from "undici";
import { quote } from "../contract/errors.js";
import { bareHost, isPublicAddress } from "../core/destination.js";
import type { Invocation } from "../engine/invocation.js";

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
  // undici's own fetch, because Node's may be of a version that cannot drive this Agent.
  return (url, init) => fetch(url, { ...(init as UndiciInit), dispatcher }) as Promise<unknown> as Promise<Response>;
}
