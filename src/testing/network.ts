import { parseJson } from "../sdk/transport.js";
import { context, type Invocation, type Platform } from "./invocations.js";

/** "wake" is a delivery by QStash or an alarm; the others are the scheduler's outside calls. */
export type Service = "postgres" | "redis" | "qstash" | "webhook" | "wake" | "sender" | "clock";

export interface Call {
  service: Service;
  at: number;
  /** Absent for a wake, and for a call that the test makes itself. */
  invocation?: Invocation;
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string;
  /** Aborts when the caller hangs up. */
  signal?: AbortSignal | null;
  /** The body parsed, or undefined if it is not JSON. */
  readonly json: ReturnType<typeof JSON.parse>;
}

/** `proceed` may be called late, twice or never, and with a changed call. */
export type Interceptor = (
  call: Call,
  proceed: (changes?: Partial<Pick<Call, "body" | "headers" | "url">>) => Promise<Response>,
) => Response | Promise<Response>;

interface Host {
  /** Absent for the scheduler, whose callers are not outside calls. */
  service?: Service;
  serve(call: Call): Response | Promise<Response>;
}

export const unreachable = (cause: string): TypeError => new TypeError("fetch failed", { cause: new Error(cause) });

export const toRequest = ({ url, method, headers, body }: Call): Request =>
  new Request(url, { method, headers, body: body || undefined });

export interface Network {
  /** The scheduler's outside calls, in order. */
  calls: Call[];
  send(input: RequestInfo | URL, init?: RequestInit, as?: Service): Promise<Response>;
  addHost(url: string, host: Host): void;
  /** Returns a function that removes the interceptor. */
  intercept(service: Service, interceptor: Interceptor): () => void;
  /** What is still running then hangs, rather than write into the next deployment's database. */
  close(): void;
}

/** A `fetch` without sockets, which reaches only the hosts added to it. */
export function createNetwork(platform: Platform): Network {
  const hosts = new Map<string, Host>();
  const calls: Call[] = [];
  let interceptors: { service: Service; interceptor: Interceptor }[] = [];
  let closed = false;

  /** The newest interceptor is outermost. */
  async function pass(call: Call, chain: typeof interceptors): Promise<Response> {
    if (closed) return new Promise(() => {});
    const last = chain.at(-1);
    if (last)
      return last.interceptor(call, (changes) => pass(changes ? { ...call, ...changes } : call, chain.slice(0, -1)));
    const { origin } = new URL(call.url);
    const host = hosts.get(origin);
    if (!host) throw unreachable(`nothing answers at ${origin} in this test`);
    return host.serve(call);
  }

  async function send(input: RequestInfo | URL, init: RequestInit = {}, as?: Service): Promise<Response> {
    const invocation = context.getStore()?.invocation;
    const given = input instanceof Request ? input : undefined;
    const signal = init.signal ?? given?.signal;
    signal?.throwIfAborted();
    const { url, method, headers, body } = await readRequest(input, init);
    if (invocation?.isDead) return new Promise(() => {});
    const host = hosts.get(new URL(url).origin);
    const service = as ?? (host ? host.service : "webhook") ?? (invocation && "webhook");
    const call: Call = {
      service: service as Service,
      at: platform.now(),
      invocation,
      method,
      url,
      headers,
      body,
      signal,
      get json() {
        return parseJson(body);
      },
    };
    if (service && service !== "wake") calls.push(call);

    if (invocation) invocation.peakOpenRequests = Math.max(invocation.peakOpenRequests, ++invocation.openRequests);
    const chain = interceptors.filter((entry) => entry.service === service);
    const answer = context.run({ platform }, () => pass(call, chain));
    const response = await unlessAborted(answer, signal).finally(() => invocation && invocation.openRequests--);

    if (invocation?.isDead) return new Promise(() => {});
    if (service !== "webhook") return response;
    const location = [301, 302, 303, 307, 308].includes(response.status) && response.headers.get("location");
    if (location && (init.redirect ?? given?.redirect) !== "manual") {
      const repeated = response.status >= 307 ? { method, body: body || undefined } : {};
      return send(new URL(location, url), { ...repeated, headers, signal });
    }
    // A consumer may drip its body, and an abort must end that too.
    if (!signal || !response.body) return response;
    return new Response(response.body.pipeThrough(new TransformStream(), { signal }), response);
  }

  return {
    calls,
    send,
    addHost: (url: string, host: Host) => hosts.set(new URL(url).origin, host),
    intercept(service: Service, interceptor: Interceptor) {
      const entry = { service, interceptor };
      interceptors.push(entry);
      return () => {
        interceptors = interceptors.filter((other) => other !== entry);
      };
    },
    close() {
      closed = true;
    },
  };
}

type Sent = Pick<Call, "url" | "method" | "headers" | "body">;

async function readRequest(input: RequestInfo | URL, init: RequestInit): Promise<Sent> {
  // Most calls are of this form, and a Request with its stream costs more than their SQL does.
  if (!(input instanceof Request) && init.method === "POST" && typeof init.body === "string") {
    const headers = { "content-type": "text/plain;charset=UTF-8", ...Object.fromEntries(new Headers(init.headers)) };
    return { url: new URL(input).href, method: "POST", headers, body: init.body };
  }
  const request = new Request(input, { ...init, signal: null });
  const body = typeof init.body === "string" ? init.body : await request.text();
  return { url: request.url, method: request.method, headers: Object.fromEntries(request.headers), body };
}

function unlessAborted(answer: Promise<Response>, signal?: AbortSignal | null): Promise<Response> {
  if (!signal) return answer;
  return new Promise<Response>((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    void answer.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
