import pg from "pg";

const RECONNECT_AFTER_MS = 1000;
const CONNECT_TIMEOUT_MS = 15_000;
/** The connection is silent for long, and a firewall that forgets it would otherwise go unnoticed. */
const KEEP_ALIVE_AFTER_MS = 30_000;

/**
 * Listens on a connection of its own, and makes a new one whenever that is lost. What is sent in between is never
 * heard. Returns a function that stops listening.
 */
export function listen(url: string, channel: string, hear: (text: string) => void): () => Promise<void> {
  let client: pg.Client | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;

  function connect(): void {
    const own = new pg.Client({
      connectionString: url,
      fallback_application_name: "tickless-listener",
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_AFTER_MS,
    });
    client = own;
    function replace(): void {
      if (client !== own) return;
      void close();
      retry = setTimeout(connect, RECONNECT_AFTER_MS);
    }
    own.on("error", replace).on("end", replace);
    own.on("notification", ({ payload }) => hear(payload ?? ""));
    own
      .connect()
      .then(() => own.query(`listen ${pg.escapeIdentifier(channel)}`))
      .catch(replace);
  }

  async function close(): Promise<void> {
    clearTimeout(retry);
    const closing = client;
    client = undefined;
    await closing?.end().catch(() => {});
  }

  connect();
  return close;
}
