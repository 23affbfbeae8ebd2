/** Null if it is no URL. Once optimised, Node 20's `URL.canParse` refuses good ones with letters such as ü. */
export function parseUrl(text: string): URL | null {
  // Most calls are for an address that is absent, and a thrown error is costly.
  if (text === "") return null;
  try {
    return new URL(text);
  } catch {
    return null;
  }
}
