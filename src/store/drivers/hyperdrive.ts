/**
 * This driver reaches any Postgres from a Worker. The `pg` package needs Node's modules, and so a compatibility flag
 * and start-up time in every Worker. Neon's package already holds a copy of `pg` that needs neither, so this uses that
 * copy, and carries its bytes over Hyperdrive's socket where it expects a WebSocket.
 */
import { Client } from "@neondatabase/serverless";
import type { Driver } from "./driver.js";
import { type Run, sessionDriver } from "./session.js";

/** As much of Cloudflare's binding as is used. */
export interface Hyperdrive {
  connectionString: string;
  database: string;
  connect(): Socket;
}

interface Socket {
  readable: ReadableStream<Uint8Array>;
  writable: WritableStream<Uint8Array>;
  close(): Promise<void>;
}

/**
 * Each call has a connection of its own. Hyperdrive makes that cheap, and a Worker may not share one between requests.
 */
export function hyperdriveDriver(hyperdrive: Hyperdrive): Driver {
  return sessionDriver(async <T>(signal: AbortSignal, work: (run: Run) => Promise<T>): Promise<T> => {
    const socket = hyperdrive.connect();
    const close = (): void => void socket.close().catch(() => {});
    const client = new Client(hyperdrive.connectionString);
    client.neonConfig.webSocketConstructor = asWebSocket(socket);
    // That shortcut sends the password before the server has said in which form it wants it.
    client.neonConfig.pipelineConnect = false;
    // Without a listener, a connection's error event would be thrown. Its statements fail all the same.
    client.on("error", () => {});
    signal.addEventListener("abort", close);
    try {
      await client.connect();
      return await work(async ({ text, params }) => (await client.query(text, params)).rows);
    } finally {
      signal.removeEventListener("abort", close);
      void client.end().catch(() => {});
    }
  });
}

function asWebSocket(socket: Socket): Client["neonConfig"]["webSocketConstructor"] {
  return class extends EventTarget {
    binaryType = "arraybuffer";
    readonly readyState = 1;
    readonly #writer = socket.writable.getWriter();

    constructor() {
      super();
      // The client adds its listeners once this has returned.
      queueMicrotask(() => void this.#read());
    }

    async #read(): Promise<void> {
      this.dispatchEvent(new Event("open"));
      try {
        for await (const data of socket.readable) this.dispatchEvent(Object.assign(new Event("message"), { data }));
      } catch {
        // The client fails what is unanswered when it sees the close.
      }
      this.close();
      this.dispatchEvent(new Event("close"));
    }

    send(data: Uint8Array): void {
      // The client reuses its buffers.
      this.#writer.write(new Uint8Array(data)).catch(() => this.close());
    }

    close(): void {
      socket.close().catch(() => {});
    }
  };
}
