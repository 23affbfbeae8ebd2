import { TicklessApiError } from "./api-error.js";
import { pauseInRealTime } from "./pause.js";
import { testHost } from "./test-host.js";

export interface CallOptions {
  /** Ends the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** For each attempt. Default 30,000. */
  timeoutMs?: number;
  /** Further attempts after a passing failure, for calls that are safe to repeat. Default 2. */
  retries?: number;
}

export interface WriteOptions extends CallOptions {
  /** Names this call, so that repeating it within 24 hours does nothing again. Default: a new one for each call. */
  idempotencyKey?: string;
  /** How long that key holds, if less than a day. */
  idempotencySecs?: number;
}

export interface EditOptions extends CallOptions {
  /** The `etag` of an earlier answer. If someone has changed the thing since, the call fails with `precondition_failed`. */
  ifMatch?: string | undefined;
}

/** One schedule, workflow or calendar. `etag` is not enumerable, so the answer can be copied and sent back without it. */
export type Tagged<Answer> = Answer & { readonly etag?: string };

export type Fetch = (url: string, init: RequestInit) => Response | Promise<Response>;

export interface HttpCall extends CallOptions {
  method: string;
  url: string;
  headers?: Record<string, string>;
  body?: unknown;
  /** Whether sending it twice does no more than sending it once. */
  repeatable: boolean;
  /** Whether a JSON answer that is not a problem counts whatever its status. */
  anyStatus?: boolean;
  fetch?: Fetch;
}

const PASSING_STATUSES = [0, 408, 429, 502, 503, 504];
const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 10_000;

export async function send<Answer>(call: HttpCall): Promise<Answer> {
  const body = JSON.stringify(call.body);
  const headers = { ...call.headers, ...(body && { "content-type": "application/json" }) };
  const retries = call.retries ?? 2;
  for (let attempt = 0; ; attempt++) {
    let retryAfterMs = 0;
    try {
      const [response, text] = await exchange(call, { method: call.method, headers, body });
      retryAfterMs = Number(response.headers.get("retry-after")) * 1000 || 0;
      return readAnswer(call, response, text) as Answer;
    } catch (error) {
      if (!mayRepeat(call, error) || !(attempt < retries) || retryAfterMs > MAX_DELAY_MS) throw error;
    }
    const backoffMs = Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** attempt) * (0.5 + Math.random() / 2);
    await pauseInRealTime(Math.max(retryAfterMs, backoffMs), call.signal);
  }
}

function mayRepeat({ repeatable }: HttpCall, error: unknown): boolean {
  if (!(error instanceof TicklessApiError)) return false;
  // This code says that nothing was changed, so any call is safe to repeat.
  if (error.code === "busy") return true;
  return repeatable && PASSING_STATUSES.includes(error.status) && error.code !== "schema_outdated";
}

async function exchange(call: HttpCall, init: RequestInit): Promise<[Response, string]> {
  // Called without a receiver: Workers refuse a fetch whose `this` is another object.
  const { signal, timeoutMs = 30_000, fetch = testHost()?.fetch ?? globalThis.fetch } = call;
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, Math.min(timeoutMs, 2 ** 31 - 1));
  signal?.addEventListener("abort", abort);
  try {
    // A followed redirect would turn a POST into a GET, or drop the key.
    const response = await fetch(call.url, { ...init, redirect: "manual", signal: controller.signal });
    return [response, await response.text()];
  } catch (cause) {
    signal?.throwIfAborted();
    const { origin } = new URL(call.url);
    const [code, detail] = controller.signal.aborted
      ? ["timeout", `${origin} did not answer within ${timeoutMs} ms. The call may still have taken effect.`]
      : ["network_error", `Could not reach ${origin}. Check the address, and that Tickless is running there.`];
    throw new TicklessApiError({ status: 0, code, detail }, { cause });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

function readAnswer(call: HttpCall, { status, ok, headers }: Response, text: string): unknown {
  if (status === 204) return undefined;
  const json = parseJson(text);
  if (json && ok) return withEtag(json, headers.get("etag"));
  if (typeof json?.code === "string" && typeof json.detail === "string") {
    throw new TicklessApiError({ ...json, code: json.code, detail: json.detail, status });
  }
  if (call.anyStatus && json?.server_time) return json;
  const location = headers.get("location");
  const what = location ? `a redirect to ${location}` : "something that is not Tickless's JSON";
  const detail = `${new URL(call.url).origin} answered ${status} with ${what}. Check the address.`;
  throw new TicklessApiError({ status, code: "unexpected_response", detail });
}

function withEtag(answer: object, etag: string | null): object {
  return etag && typeof answer === "object" ? Object.defineProperty(answer, "etag", { value: etag }) : answer;
}

export function parseJson(text: string): Record<string, unknown> | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
