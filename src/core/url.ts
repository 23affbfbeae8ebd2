/** Null if it is no URL. Once optimised, Node 20's `URL.canParse` refuses good ones with letters such as ü. */
export function parseUrl(text: string): URL | null {
  try {
    return new URL(text);
  } catch {
    return null;
  }
}
