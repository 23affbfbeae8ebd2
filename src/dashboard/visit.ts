import type { html } from "hono/html";
import { TicklessError } from "../contract/errors.js";
import type { Invocation } from "../engine/invocation.js";
import type { Settings } from "../engine/settings.js";
import { type Call, can } from "../operations/caller.js";

export type Html = ReturnType<typeof html>;
/** Anything that a template may hold. Strings are escaped; false and null leave nothing. */
export type Content = Html | string | number | false | null | undefined | Content[];
export type Query = Record<string, string | number | null | undefined>;

/** A request for a page, signed in or not. */
export interface Arrival extends Invocation {
  request: Request;
  /** Below `/dashboard`, still encoded. Empty for the overview. */
  path: string;
  query: URLSearchParams;
  now: number;
}

export interface Visit extends Arrival, Call {}

export interface Page {
  title: string;
  body: Html;
  /** The list that the page belongs to, for the breadcrumb. */
  parent?: { title: string; path: string };
  /** Whether it shows an execution that is not final, and so refreshes. */
  isLive?: boolean;
  /** A form has no Refresh button. */
  isForm?: boolean;
  status?: number;
}

export function dashboardPath({ url }: Settings): string {
  return `${new URL(url).pathname.replace(/\/$/, "")}/dashboard`;
}

/** Has no origin, so it works under whichever name the browser reached us by. */
export function href({ settings }: Invocation, path: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return `${dashboardPath(settings)}${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

/** This page with some of its query changed. */
export function here(arrival: Arrival, changes: Query = {}): string {
  return href(arrival, arrival.path, {
    ...Object.fromEntries(arrival.query),
    done: null,
    count: null,
    warnings: null,
    ...changes,
  });
}

/** The page that was posted from. A form's own address shows it again, and a button's does not. */
export function pagePath({ request, path }: Arrival): string {
  const isPage = request.method === "GET" || /\/(~?new|edit|move|snooze|signal|pause-until)$/.test(path);
  return isPage ? path + new URL(request.url).search : path.replace(/\/[^/]+$/, "").replace(/^(\/calendars)\/.*/, "$1");
}

export function redirect(location: string, headers: Record<string, string> = {}): Response {
  return new Response(null, { status: 303, headers: { location, ...headers } });
}

export function mayWrite({ caller }: Visit): boolean {
  return can(caller, "schedules:write");
}

/** Answers a refusal that the person can mend, so that a page can show it in place. Other errors pass. */
export async function orRefusal<T>(work: () => T | Promise<T>): Promise<T | TicklessError> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof TicklessError && error.status < 500) return error;
    throw error;
  }
}
