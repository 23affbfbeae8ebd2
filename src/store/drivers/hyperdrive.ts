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

/** Long enough to span the statements of a request or a busy drain. A Durable Object is billed while the timer runs. */
const IDLE_TIMEOUT_MS = 500;

interface Connection {
  client: Client;
  socket: Socket;
  isOpen: boolean;
}

/** Make one for each invocation, because a Worker may not share a connection between requests. */
export function hyperdriveDriver(hyperdrive: Hyperdrive): Driver {
  let idle: { connection: Connection; timer: ReturnType<typeof setTimeout> } | undefined;

  function takeIdle(): Connection | undefined {
    const { connection, timer } = idle ?? {};
    clearTimeout(timer);
    idle = undefined;
    return connection?.isOpen ? connection : undefined;
  }

  function keepIdle(connection: Connection): void {
    end(takeIdle());
    idle = { connection, timer: setTimeout(() => end(takeIdle()), IDLE_TIMEOUT_MS) };
  }

  return sessionDriver(async <T>(signal: AbortSignal, work: (run: Run) => Promise<T>): Promise<T> => {
    const reused = takeIdle();
    const connection = reused ?? open(hyperdrive);
    const { client, socket } = connection;
    const abandon = (): void => void socket.close().catch(() => {});
    signal.addEventListener("abort", abandon);
    try {
      if (!reused) await client.connect();
      const result = await work(async ({ text, params }) => (await client.query(text, params)).rows);
      keepIdle(connection);
      return result;
    } catch (error) {
      end(connection);
      throw error;
    } finally {
      signal.removeEventListener("abort", abandon);
    }
  });
}

function open(hyperdrive: Hyperdrive): Connection {
  const connection = { client: new Client(hyperdrive.connectionString), socket: hyperdrive.connect(), isOpen: true };
  const { client, socket } = connection;
  client.neonConfig.webSocketConstructor = asWebSocket(socket);
  // That shortcut sends the password before the server has said in which form it wants it.
  client.neonConfig.pipelineConnect = false;
  client.on("error", () => {
    connection.isOpen = false;
  });
  return connection;
}

function end(connection: Connection | undefined): void {
  connection?.client.end().catch(() => {});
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
