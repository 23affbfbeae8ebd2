interface UpstashRequest {
  method?: string;
  path?: string[];
  headers?: object;
  body?: unknown;
}

/**
 * Upstash's two clients call only the global `fetch`. This replaces their transport, so that they can use another.
 * It must send the headers that they would, since a service may refuse a request without them.
 */
export function requestsThrough(send: typeof fetch, { url, token }: { url: string; token: string }) {
  return async <Reply>({ method = "POST", path = [], headers, body }: UpstashRequest): Promise<Reply> => {
    // QStash's client gives a text with its headers. Redis's gives a command, and leaves both to its transport.
    const isCommand = typeof body === "object";
    const response = await send([url, ...path].join("/"), {
      method,
      headers: {
        ...(isCommand && { "content-type": "application/json", "upstash-sync-token": "" }),
        ...(headers && Object.fromEntries(new Headers(headers as HeadersInit))),
        authorization: `Bearer ${token}`,
      },
      body: isCommand ? JSON.stringify(body) : (body as string | undefined),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
}
