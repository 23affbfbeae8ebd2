import { runInNewContext } from "node:vm";
import { parseUrl } from "../../src/core/url.js";

export const DAY_MS = 86_400_000;
const MAX_DELAY_MS = 365 * DAY_MS;
const MAX_RESPONSE_MS = 15 * 60_000;
const MAX_BODY_BYTES = 1024 * 1024;
const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };
const FORMULA = /^(?:[\d\s.+\-*/(),]|retried|pow|sqrt|abs|exp|floor|ceil|round|min|max)+$/;

/** A request that QStash turns down. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

export interface Message {
  url: string;
  method: string;
  headers: Record<string, string>;
  body: string;
  /** Milliseconds since the Unix epoch. */
  notBefore: number;
  maxRetries: number;
  timeoutMs: number;
  retryFormula?: string;
  deduplicationId?: string;
  scheduleId?: string;
  /** What a reader of the account must not see: `body`, `header` or `header[name]`, in lower case. */
  redacted: string[];
}

/** Reads a message from the `Upstash-*` headers of its publish, or throws the refusal. */
export function readMessage(url: string, headers: Headers, body: string, now: number): Message {
  if (!/^https?:\/\//.test(url) || !parseUrl(url)) throw new Refusal(400, "invalid destination url");
  if (Buffer.byteLength(body) > MAX_BODY_BYTES) throw new Refusal(412, "quota maxMessageSize exceeded");
  const deduplicationId = headers.get("upstash-deduplication-id") ?? undefined;
  if (deduplicationId?.includes(":")) throw new Refusal(400, "DeduplicationId cannot contain ':'");
  const notBeforeSecs = wholeNumber(headers, "upstash-not-before");
  const notBefore =
    notBeforeSecs === undefined ? now + (duration(headers, "upstash-delay") ?? 0) : notBeforeSecs * 1000;
  if (notBefore - now > MAX_DELAY_MS) throw new Refusal(412, "quota maxDelay exceeded");
  const message: Message = {
    url,
    method: headers.get("upstash-method") ?? "POST",
    headers: forwardedHeaders(headers),
    body,
    notBefore,
    maxRetries: wholeNumber(headers, "upstash-retries") ?? 3,
    timeoutMs: Math.min(duration(headers, "upstash-timeout") ?? MAX_RESPONSE_MS, MAX_RESPONSE_MS),
    retryFormula: headers.get("upstash-retry-delay") ?? undefined,
    deduplicationId,
    redacted:
      headers
        .get("upstash-redact-fields")
        ?.toLowerCase()
        .split(/\s*,\s*/) ?? [],
  };
  if (Number.isNaN(backoffMs(message, 0))) throw new Refusal(400, "invalid upstash-retry-delay");
  return message;
}

/** The body and the forwarded headers as any token of the account reads them, even a read-only one. */
export function readableContent({ body, headers, redacted }: Message): { body: string; header: object } {
  const show = (value: string, ...fields: string[]): string =>
    fields.some((field) => redacted.includes(field)) ? "REDACTED" : value;
  const header = Object.entries(headers).map(([name, value]) => [name, [show(value, "header", `header[${name}]`)]]);
  return { body: show(body, "body"), header: Object.fromEntries(header) };
}

/** The wait after a failed attempt, or NaN if the message's own formula cannot be computed. */
export function backoffMs({ retryFormula }: Message, retried: number): number {
  if (retryFormula === undefined) return Math.floor(Math.exp(2.5 * (retried + 1))) * 1000;
  if (!FORMULA.test(retryFormula)) return Number.NaN;
  try {
    return Number(runInNewContext(`with (Math) (${retryFormula})`, { retried }));
  } catch {
    return Number.NaN;
  }
}

function forwardedHeaders(headers: Headers): Record<string, string> {
  const forwarded = [...headers].filter(([name]) => name === "content-type" || name.startsWith("upstash-forward-"));
  return Object.fromEntries(forwarded.map(([name, value]) => [name.replace("upstash-forward-", ""), value]));
}

function wholeNumber(headers: Headers, name: string): number | undefined {
  const text = headers.get(name);
  if (text === null) return undefined;
  if (!/^\d+$/.test(text)) throw new Refusal(400, `${name} must be a whole number`);
  return Number(text);
}

function duration(headers: Headers, name: string): number | undefined {
  const text = headers.get(name);
  if (text === null) return undefined;
  const parts = text.match(/\d+[smhd]/g);
  if (parts?.join("") !== text) throw new Refusal(400, `${name} must be a duration such as 30s`);
  const toMs = (part: string): number => Number.parseInt(part, 10) * UNIT_MS[part.at(-1) as keyof typeof UNIT_MS];
  return parts.reduce((total, part) => total + toMs(part), 0);
}
