import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { getRequestListener } from "@hono/node-server";

export const LOOPBACK = "127.0.0.1";

export type Handler = (request: Request) => Response | Promise<Response>;

/** A port whose address is known before what it serves exists. Callers who come early wait. */
export interface Listener<Target> {
  port: number;
  url: string;
  serve(target: Target): void;
  close(): Promise<void>;
}

/** Serves a fetch handler. Port 0 takes a free one. */
export function listenForRequests(port = 0): Promise<Listener<Handler>> {
  return listen(port, (handler: Promise<Handler>) => {
    const listener = getRequestListener(async (request) => (await handler)(request), { overrideGlobalObjects: false });
    // Node and workerd both drop an idle connection after five seconds, and a request sent just then would be lost.
    return createHttpServer({ keepAliveTimeout: 0 }, listener);
  });
}

/** Relays each connection, byte for byte, to another loopback port. */
export function listenForConnections(port: number): Promise<Listener<number>> {
  return listen(port, (targetPort: Promise<number>) =>
    createServer({ noDelay: true, allowHalfOpen: true }, async (client) => {
      client.on("error", () => client.destroy());
      const target = connect({ host: LOOPBACK, port: await targetPort, noDelay: true, allowHalfOpen: true });
      target.on("error", () => client.destroy());
      client.on("close", () => target.destroy());
      if (client.destroyed) target.destroy();
      else client.pipe(target).pipe(client);
    }),
  );
}

export async function isPortFree(port: number): Promise<boolean> {
  try {
    await (await listenForConnections(port)).close();
    return true;
  } catch {
    return false;
  }
}

async function listen<Target>(port: number, create: (target: Promise<Target>) => Server): Promise<Listener<Target>> {
  let serve!: (target: Target) => void;
  const server = create(
    new Promise((resolve) => {
      serve = resolve;
    }),
  );
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
  });
  await once(server.listen({ host: LOOPBACK, port, backlog: 4096 }), "listening");

  const bound = (server.address() as AddressInfo).port;
  return {
    port: bound,
    url: `http://${LOOPBACK}:${bound}`,
    serve,
    async close(): Promise<void> {
      server.close();
      for (const socket of sockets) socket.destroy();
      await once(server, "close");
    },
  };
}
