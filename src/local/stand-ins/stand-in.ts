/** A hosted service's HTTP interface, to be served on loopback or called in process. */
export interface StandIn {
  fetch(request: Request): Promise<Response>;
}

export function hasBearerToken(request: Request, token: string): boolean {
  return request.headers.get("authorization") === `Bearer ${token}`;
}

/** Gives `undefined` for broken JSON, which the caller refuses like any other wrong shape. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
