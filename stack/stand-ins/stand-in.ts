/** As much of a Request as Neon's and Redis's stand-ins read. */
export type ServiceRequest = Pick<Request, "url" | "method" | "headers" | "text">;

/** A hosted service's HTTP interface, to be served on loopback or called in process. */
export interface StandIn<Input = Request> {
  fetch(request: Input): Promise<Response>;
}

/** Makes the stand-in's answers. */
export type ResponseClass = new (text: string, init: ResponseInit) => Response;

export const JSON_HEADERS = { "content-type": "application/json" };

export function hasBearerToken(request: ServiceRequest, token: string): boolean {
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
