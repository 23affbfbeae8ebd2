import { TicklessError } from "../../contract/errors.js";
import { describeError, type Log } from "../../engine/log.js";
import { startServer } from "../../hosts/node-server.js";
import { readSchema } from "../../schema/index.js";
import { type Action, CommandError, EXIT } from "../context.js";
import { stopRequested, stopWithNpm } from "../signals.js";

const log: Log = (entry) => console[entry.level](JSON.stringify(entry));

export const runStart: Action = async ({ env }) => {
  stopWithNpm();
  const stop = stopRequested();
  // A migration is applied whole or not at all, so a stop need not wait for one.
  const server = await Promise.race([startServer(env, readSchema(), log).catch(explain), stop]);
  if (!server) return;
  await stop;
  await server.stop();
};

function explain(error: unknown): never {
  if (error instanceof TicklessError && error.code === "database_unavailable") {
    const remedy = "Check DATABASE_URL, and that this machine can reach the database.";
    throw new CommandError(`Cannot start: ${describeError(error.cause)}\n${remedy}`, error.code, EXIT.unavailable);
  }
  const { syscall } = error as NodeJS.ErrnoException;
  if (syscall === "listen" || syscall === "getaddrinfo") {
    throw new CommandError(`Cannot start: ${describeError(error)}\nCheck HOST and PORT.`, "misconfigured");
  }
  if (error instanceof TicklessError) throw error;
  throw new CommandError(`Cannot migrate: ${describeError(error)}`, "migration_failed", EXIT.failed);
}
