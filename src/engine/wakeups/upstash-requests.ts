interface UpstashRequest {
  path?: string[];
  body?: unknown;
}

/** Upstash's two clients call only the global `fetch`. This replaces their transport, so that they can use another. */
export function requestsThrough(send: typeof fetch, { url, token }: { url: string; token: string }) {
  return async <Reply>({ path = [], body }: UpstashRequest): Promise<Reply> => {
    const response = await send([url, ...path].join("/"), {
      method: body === undefined ? "GET" : "POST",
      headers: { authorization: `Bearer ${token}` },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
}
