import { types } from "@neondatabase/serverless";
import pg from "pg";
import { type ClosableDriver, sqlStateOf } from "./driver.js";
import { type Run, sessionDriver } from "./session.js";

const MAX_CONNECTIONS = 10;
/**
 * An idle connection is closed soon, because a serverless host may freeze the process, and its connections would stay
 * open on the server.
 */
const IDLE_TIMEOUT_MS = 5000;
const CONNECT_TIMEOUT_MS = 15_000;
const CANCEL_TIMEOUT_MS = 2000;

/** These members of `pg` cancel a statement. Its published types leave them out. */
type Cancellable = pg.PoolClient & { processID: number; secretKey: number };
type Canceller = pg.Connection & {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processID: number, secretKey: number): void;
};

/** Any Postgres, through a pool of `pg`. It connects on first use, and its idle connections keep no process alive. */
export function pgDriver(url: string, idleTimeoutMs: number = IDLE_TIMEOUT_MS): ClosableDriver {
  const pool = new pg.Pool({
    connectionString: url,
    fallback_application_name: "tickless",
    max: MAX_CONNECTIONS,
    idleTimeoutMillis: idleTimeoutMs,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    allowExitOnIdle: true,
    keepAlive: true,
    pipeline: true,
    // The parsers of `pg` are process-wide, and an app that mounts Tickless may have changed them.
    types: types as pg.CustomTypesConfig,
  });
  // Without a listener, a connection's error event would end the process. Its statements fail all the same.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));

  async function withSession<T>(signal: AbortSignal, work: (run: Run) => Promise<T>): Promise<T> {
    const client = (await pool.connect()) as Cancellable;
    const abandon = (): void => cancelAndClose(client);
    let isUsable = true;
    try {
      signal.throwIfAborted();
      signal.addEventListener("abort", abandon);
      return await work(async ({ text, params }) => (await client.query(text, params)).rows);
    } catch (error) {
      isUsable = sqlStateOf(error) !== undefined && (error as pg.DatabaseError).severity === "ERROR";
      throw error;
    } finally {
      signal.removeEventListener("abort", abandon);
      // A cancel may still be on its way, and would hit the connection's next statement.
      client.release(!isUsable || signal.aborted);
    }
  }
  return { ...sessionDriver(withSession), close: () => pool.end() };
}

/**
 * Postgres does not notice that a client has left while its statement waits for a lock. Without a cancel, such
 * statements would use up the server's connections, and commit long after their callers had given up.
 */
function cancelAndClose(client: Cancellable): void {
  const { host, port, processID, secretKey } = client;
  const canceller = new pg.Connection() as Canceller;
  canceller.on("error", () => {});
  canceller.on("connect", () => canceller.cancel(processID, secretKey));
  if (host.startsWith("/")) canceller.connect(`${host}/.s.PGSQL.${port}`);
  else canceller.connect(port, host);
  // A pooler passes a cancel on only while both connections are open.
  setTimeout(() => {
    canceller.stream.destroy();
    client.connection.stream.destroy();
  }, CANCEL_TIMEOUT_MS).unref();
}
