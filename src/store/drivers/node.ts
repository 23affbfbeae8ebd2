import { isLoopback, isNeon, localProxyEndpoint } from "./address.js";
import { type Driver, sqlStateOf } from "./driver.js";
import { neonDriver } from "./neon.js";

/** Reaches Neon over HTTP, and any other Postgres through `pg`, which loads only then. */
export function driverOnNode(url: string, send?: typeof fetch): Driver {
  if (isNeon(url)) return neonDriver(url, send);
  let loading: Promise<Driver> | undefined;
  const loadPg = (): Promise<Driver> => (loading ??= import("./pg.js").then(({ pgDriver }) => pgDriver(url)));
  const { hostname, port } = new URL(url);
  if (!isLoopback(hostname)) return chosenOnUse(loadPg);
  return chosenOnUse(async (signal) => {
    // Neon's local proxy answers, if only with a refusal. Postgres hangs up on HTTP.
    const answer = await (send ?? fetch)(localProxyEndpoint(hostname, port), { method: "OPTIONS", signal }).catch(
      () => undefined,
    );
    await answer?.body?.cancel();
    return answer ? neonDriver(url, send) : loadPg();
  });
}

/** Chooses again after a failure to connect, because the server may not have been up when the choice was made. */
function chosenOnUse(choose: (signal: AbortSignal) => Promise<Driver>): Driver {
  let chosen: Promise<Driver> | undefined;
  async function use<T>(signal: AbortSignal, work: (driver: Driver) => Promise<T>): Promise<T> {
    try {
      chosen ??= choose(signal);
      return await work(await chosen);
    } catch (error) {
      if (!sqlStateOf(error)) chosen = undefined;
      throw error;
    }
  }
  return {
    query: (statement, signal) => use(signal, (driver) => driver.query(statement, signal)),
    transaction: (statements, signal) => use(signal, (driver) => driver.transaction(statements, signal)),
  };
}
