import { showLocalTimes } from "./times.js";

const TIMEOUT_MS = 60_000;

export interface Loaded {
  response: Response;
  page: Document;
  /** Whether the server sent us to sign in. */
  isSignedOut: boolean;
}

/** Fetches a page, or posts a form. Null if no answer came. */
export async function load(address: string, form?: URLSearchParams): Promise<Loaded | null> {
  try {
    const method = form ? "POST" : "GET";
    const response = await fetch(address, { method, body: form, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    showLocalTimes(page);
    return { response, page, isSignedOut: page.querySelector(".sign-in") !== null };
  } catch {
    return null;
  }
}
