import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type Handler, LOOPBACK } from "../../src/local/loopback.js";

/** In milliseconds. All but `deliveryMs` are there and back. */
export interface Distance {
  postgresMs: number;
  redisMs: number;
  /** For QStash to take a message. */
  publishMs: number;
  /** From a message's time to its arrival. */
  deliveryMs: number;
}

export const NO_DISTANCE: Distance = { postgresMs: 0, redisMs: 0, publishMs: 0, deliveryMs: 0 };
export const REAL_DISTANCE: Distance = { postgresMs: 20, redisMs: 5, publishMs: 50, deliveryMs: 50 };

/** Half of the round trip passes before the handler sees a request, and half after its answer. */
export function distant(roundTripMs: number, handler: Handler): Handler {
  if (roundTripMs === 0) return handler;
  return async (request) => {
    await sleep(roundTripMs / 2);
    return sleep(roundTripMs / 2, await handler(request));
  };
}

export interface DistantServer {
  url: string;
  /** Writes by clients, each of which is a query or a pipeline of them. */
  requests(): number;
  close(): void;
}

/** The same distance for a client that speaks to a loopback server directly. */
export async function distantServer(serverUrl: string, roundTripMs: number): Promise<DistantServer> {
  const url = new URL(serverUrl);
  const port = Number(url.port);
  let requests = 0;
  function forward(from: Socket, to: Socket): void {
    from.on("data", (chunk) => setTimeout(() => to.write(chunk), roundTripMs / 2));
    from.on("close", () => setTimeout(() => to.end(), roundTripMs / 2));
    from.on("error", () => to.destroy());
  }
  const server = createServer({ noDelay: true }, (client) => {
    const target = connect({ host: LOOPBACK, port, noDelay: true });
    forward(client, target);
    forward(target, client);
    client.on("data", () => requests++);
  });
  await once(server.listen(0, LOOPBACK), "listening");
  url.port = String((server.address() as AddressInfo).port);
  return { url: url.href, requests: () => requests, close: () => void server.close() };
}
