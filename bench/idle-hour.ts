// Counts what Tickless does in an idle hour. It is a process of its own, since a virtual clock replaces the globals.
import { openPostgres } from "../stack/stand-ins/sql-backends.js";
import { usageOver } from "../test/costs/usage.js";
import { openWorld } from "../test/support/open-world.js";
import { serveParent } from "./child.js";

const HOUR = 3_600_000;

const methods = {
  async count(postgresUrl: string): Promise<{ queries: number; commands: number }> {
    const world = await openWorld({ database: await openPostgres(postgresUrl) });
    await world.advance(HOUR / 2);
    return usageOver(world, HOUR).finally(world.close);
  },
};

export type IdleHour = typeof methods;
serveParent(methods);
