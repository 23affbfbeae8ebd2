/** What callers are told when the database is a copy, and how they end that. The claim itself keeps a copy silent. */
import type { Adoption } from "../contract/doctor.js";
import type { Warning } from "../contract/warnings.js";
import type { Invocation } from "../engine/invocation.js";
import { tolerate } from "../engine/log.js";
import { writeAndWake } from "../engine/wakeups/write.js";
import { throughBatch } from "../store/database.js";
import { adopt, selectIsCopy } from "../store/database-identity.js";
import type { Sql } from "../store/sql.js";
import { authorize, type Call } from "./caller.js";

export const COPY_REASON =
  "This database is a copy of another, such as a Neon branch or a restored dump. Nothing is sent from it, because the " +
  "original sends the same webhooks.";
export const COPY_REMEDY =
  "If it replaces the original, stop any deployment on that one, and run `npx tickless adopt`.";

/**
 * Returns the call with a database that asks whether it is a copy. The question travels with the call's first
 * statement, so it costs no round trip, and a call that needs no query still leaves Postgres asleep.
 */
export function watchForCopy<Given extends Invocation>(given: Given): [call: Given, warnings: () => Warning[]] {
  const { database, settings } = given;
  let isCopy: boolean | undefined;
  const asking = throughBatch(async <Results>(statements: Sql[]): Promise<Results> => {
    const results = await database.batch([...statements, selectIsCopy(settings.url)]);
    isCopy = results.pop()?.[0]?.is_copy === true;
    return results as Results;
  });
  const current = (): Invocation["database"] => (isCopy === undefined ? asking : database);
  const watched: Invocation["database"] = {
    query: (statement) => current().query(statement),
    one: (statement) => current().one(statement),
    batch: (statements) => current().batch(statements),
  };
  const warnings = (): Warning[] =>
    isCopy ? [{ code: "database_copy", detail: `${COPY_REASON} ${COPY_REMEDY}` }] : [];
  return [{ ...given, database: watched }, warnings];
}

/** Makes the deployment's database the original. What fell due meanwhile is handled as after any outage. */
export async function adoptDatabase(call: Call): Promise<Adoption> {
  authorize(call, "admin");
  const { clock, database, log, settings, wakeups } = call;
  const { was_copy } = await writeAndWake(wakeups, async () => ({
    was_copy: await adopt(database, settings.url),
    due: [clock.now()],
  }));
  await tolerate(
    log,
    wakeups.monitor.wording.keeper.toLowerCase(),
    wakeups.monitor.storeCopyCheck({ isCopy: false, at: clock.now() }),
  );
  const { host, pathname } = new URL(settings.databaseUrl);
  return { database: host + pathname, was_copy };
}
