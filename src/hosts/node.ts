import { BYPASS_HEADER, readSettings } from "../settings.js";
import { driverOnNode } from "../store/drivers/node.js";
import { lazyTickless } from "./lazy.js";
import { createGuardedFetch } from "./node-fetch.js";
import { hmac } from "./node-hmac.js";
import type { Tickless, TicklessOptions } from "./types.js";

/** Makes a scheduler to mount in an app, on Node or on Cloudflare Workers. `TICKLESS_URL` carries the mount path. */
export function createTickless(options: TicklessOptions = {}): Tickless {
  const { fetch, tick } = lazyTickless(options, {
    environment: () => process.env,
    wiring: (env) => ({
      host: "vercel",
      fetch: createGuardedFetch(readSettings(env, "vercel").allowedPrivateHosts),
      hmac,
      openDriver: driverOnNode,
    }),
  });
  return { fetch: (request) => fetch(withoutBypassParameter(request)), tick };
}

/** A caller that cannot set headers passes Vercel's protection by this parameter, which the API would refuse as unknown. */
function withoutBypassParameter(request: Request): Request {
  const url = new URL(request.url);
  if (!url.searchParams.has(BYPASS_HEADER)) return request;
  url.searchParams.delete(BYPASS_HEADER);
  return new Request(url, request);
}
