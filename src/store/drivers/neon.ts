import { neon, neonConfig } from "@neondatabase/serverless";
import { isLoopback, localProxyEndpoint } from "./address.js";
import type { Driver } from "./driver.js";

// This setting is process-wide.
const hostedEndpoint = neonConfig.fetchEndpoint;
neonConfig.fetchEndpoint = (host, port, options) => {
  if (isLoopback(host)) return localProxyEndpoint(host, port);
  return typeof hostedEndpoint === "string" ? hostedEndpoint : hostedEndpoint(host, port, options);
};

// The driver has one fetch for the whole process, so what is particular to a request travels among its options.
const usualFetch = neonConfig.fetchFunction;
neonConfig.fetchFunction = (url: string, { send, ...init }: RequestInit & { send?: typeof fetch }) =>
  (send ?? usualFetch ?? fetch)(url, init);

/** Neon over HTTP, with one request for each call. `send` takes the place of the global fetch. */
export function neonDriver(url: string, send?: typeof fetch): Driver {
  const client = neon(url);
  return {
    query: async ({ text, params }, signal) => client.query(text, params, { fetchOptions: { signal, send } }),
    transaction(statements, signal) {
      const queries = statements.map(({ text, params }) => client.query(text, params));
      return client.transaction(queries, { fetchOptions: { signal, send } });
    },
  };
}
