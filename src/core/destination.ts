import ipaddr from "ipaddr.js";
import { quote, TicklessError } from "../contract/errors.js";
import { LIMITS } from "../contract/limits.js";
import { parseUrl } from "./url.js";

const PRIVATE_SUFFIX = /\.(localhost|local|localdomain|internal|home\.arpa)$/;

/** A host as `ALLOWED_PRIVATE_HOSTS` lists it: lower case, with no brackets and no final dot. */
export function bareHost(host: string): string {
  return host.toLowerCase().replace(/^\[|\]$|\.$/g, "");
}

export function isPublicAddress(address: string): boolean {
  const parsed = ipaddr.process(address);
  // Only 2000::/3 is routed on the IPv6 internet; the rest includes forms that wrap an IPv4 address.
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(ipaddr.parseCIDR("2000::/3")));
}

/** Returns the address in normal form, or throws unless it is public https or on an allowed host. */
export function checkDestination(text: string, allowedHosts: readonly string[]): string {
  const refuse = (reason: string): TicklessError => new TicklessError("invalid_destination", reason, "url");
  const url = parseWebUrl(text);
  if (!url) throw refuse(`${quote(text)} is not a web address. Write it in full, such as https://example.com/hook.`);
  if (url.username || url.password) throw refuse("holds a user name or password. Put them in the workflow's headers.");
  url.hash = "";
  const host = bareHost(url.hostname);
  if (allowedHosts.includes(host)) return url.href;
  const isPublic = ipaddr.isValid(host) ? isPublicAddress(host) : host.includes(".") && !PRIVATE_SUFFIX.test(host);
  if (!isPublic) {
    throw refuse(
      `${quote(host)} is not a public host. Use a public one, or list it in TICKLESS_ALLOWED_PRIVATE_HOSTS.`,
    );
  }
  if (url.protocol !== "https:") throw refuse("uses http, which is not encrypted. Use https.");
  return url.href;
}

/** Null unless the text is an http or https address. */
export function parseWebUrl(text: string): URL | null {
  const url = text.length <= LIMITS.urlCharacters ? parseUrl(text) : null;
  return url && /^https?:$/.test(url.protocol) ? url : null;
}

/** Whether a checked address names its host by number. Allowed hosts are local ones, which work that way. */
export function isIpAddress(url: string, allowedHosts: readonly string[]): boolean {
  const host = bareHost(new URL(url).hostname);
  return ipaddr.isValid(host) && !allowedHosts.includes(host);
}
