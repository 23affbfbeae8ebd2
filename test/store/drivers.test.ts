import pg from "pg";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { freePort, startPgbouncer } from "../../scripts/servers.js";
import { listenForRequests } from "../../src/local/loopback.js";
import { checkQueryCache } from "../../src/operations/doctor/query-cache.js";
import { readSchema } from "../../src/schema/index.js";
import { type Database, StaleReadError } from "../../src/store/database.js";
import { connect, type Driver } from "../../src/store/drivers/driver.js";
import { hyperdriveDriver } from "../../src/store/drivers/hyperdrive.js";
import { driverOnNode } from "../../src/store/drivers/node.js";
import { pgDriver } from "../../src/store/drivers/pg.js";
import { connectToPglite } from "../../src/store/drivers/pglite/connection.js";
import { pgliteDriver } from "../../src/store/drivers/pglite/driver.js";
import { migrate, SCHEMA_VERSION } from "../../src/store/migrate.js";
import { sql } from "../../src/store/sql.js";
import { createNeonStandIn } from "../../stack/stand-ins/neon.js";
import { addressOf, borrowDatabase, hasRealPostgres } from "../support/databases.js";
import { hyperdriveTo } from "../support/postgres.js";

const over = (driver, signal?) => connect(driver, (work) => work(signal ?? new AbortController().signal));

/** Each opens a driver on an empty database, and notes what must be closed. */
const EMBEDDED = {
  async "Neon's local proxy"(keep) {
    const [backend, listener] = [keep(await borrowDatabase()), keep(await listenForRequests())];
    listener.serve(createNeonStandIn({ backend, password: "password" }).fetch);
    return driverOnNode(`postgres://user:password@127.0.0.1:${listener.port}/db`);
  },
  PGlite: async (keep) => keep(pgliteDriver(await connectToPglite())),
};
const emptyDatabase = async (keep) => addressOf(keep(await borrowDatabase()));
async function pooledDatabase(keep) {
  const { url, stop } = await startPgbouncer(await emptyDatabase(keep));
  keep({ close: stop });
  return url;
}
const THROUGH_PG = {
  pg: async (keep) => keep(pgDriver(await emptyDatabase(keep))),
  "pg behind PgBouncer": async (keep) => keep(pgDriver(await pooledDatabase(keep))),
};
const ON_A_SERVER = {
  ...THROUGH_PG,
  "Postgres on loopback, found by Node": async (keep) => driverOnNode(await emptyDatabase(keep)),
  "Hyperdrive's driver behind PgBouncer": async (keep) => hyperdriveDriver(hyperdriveTo(await pooledDatabase(keep))),
};

describe.each(Object.entries({ ...EMBEDDED, ...(hasRealPostgres && ON_A_SERVER) }))("%s", (name, open) => {
  const opened = [];
  let driver: Driver;
  let database: Database;
  beforeAll(async () => {
    driver = await open((resource) => opened.push(resource) && resource);
    database = over(driver);
    await migrate(database, readSchema());
  });
  afterAll(async () => {
    for (const resource of opened.toReversed()) await resource.close();
  });
  const buckets = async () => (await database.query(sql`delete from tickless.quota_locks returning bucket`)).length;
  const insert = (bucket) => sql`insert into tickless.quota_locks values (${bucket})`;

  it("has migrated", async () => {
    expect(await migrate(database, readSchema())).toEqual({ applied: [], version: SCHEMA_VERSION });
  });

  it("takes and gives values of the same types as the others", async () => {
    const texts = ['a"b', "c\\d", "{e,f}", "NULL", "", "ü😀", null];
    const json = { a: [1, "ü\n", null], b: {} };
    const at = new Date("2031-03-01T12:34:56.789Z");
    const statement = sql`select ${2 ** 40}::int8 as big, ${7}::int4 as small, ${1.5}::float8 as float,
      ${0.1}::numeric as exact, ${true}::bool as flag, ${null}::text as nothing, ${undefined}::int4 as absent,
      ${"ü'😀"}::text as text, ${at}::timestamptz as at, ${json}::jsonb as jsonb, ${JSON.stringify([json])}::json as json,
      ${texts}::text[] as texts, ${[1, 2]}::int8[] as bigs, ${[[1.5], [2]]}::float8[] as floats, ${[]}::int4[] as none,
      ${[json]}::jsonb[] as jsons, length(${"x".repeat(300_000)}) as sent, repeat('é', 100000) as received`;
    const row = {
      ...{ big: "1099511627776", small: 7, float: 1.5, exact: "0.1", flag: true, nothing: null, absent: null },
      ...{ text: "ü'😀", at, jsonb: json, json: [json], texts, bigs: ["1", "2"], floats: [[1.5], [2]], none: [] },
      ...{ jsons: [json], sent: 300_000, received: "é".repeat(100_000) },
    };
    expect(await database.query(statement)).toEqual([row]);
    expect(await database.batch([statement, sql`select where false`, statement])).toEqual([[row], [], [row]]);
  });

  it("keeps each of many batches in a transaction of its own", async () => {
    const batch = (index) =>
      database.batch([
        sql`select set_config('tickless.mark', ${index}, true)`,
        sql`select current_setting('tickless.mark')::int as mark`,
      ]);
    const marks = Array.from({ length: 12 }, (_, index) => index);
    expect((await Promise.all(marks.map(batch))).map(([, [{ mark }]]) => mark)).toEqual(marks);
  });

  it("writes nothing of a batch that fails, and goes on working", async () => {
    await expect(database.batch([insert(1), insert(1), insert(2)])).rejects.toBeInstanceOf(StaleReadError);
    await expect(database.batch([insert(1), insert({ unsendable: 1n }), insert(2)])).rejects.toThrow();
    expect(await buckets()).toBe(0);
  });

  it("translates errors as the others do", async () => {
    await expect(database.query(sql`select tickless.expect(false, 'it')`)).rejects.toBeInstanceOf(StaleReadError);
    await expect(database.query(sql`select from tickless.absent`)).rejects.toMatchObject({ code: "schema_outdated" });
    await expect(database.batch([sql`select 1 / 0`, sql`select 1`])).rejects.toMatchObject({ code: "22012" });
  });

  if (name in ON_A_SERVER) {
    it("is unavailable when its connection is ended, and then connects again", async () => {
      const ending = database.batch([insert(1), sql`select pg_terminate_backend(pg_backend_pid())`]);
      await expect(ending).rejects.toMatchObject({ code: "database_unavailable" });
      expect(await buckets()).toBe(0);
    });
  }

  if (name in THROUGH_PG) {
    it("cancels a statement whose caller has given up", async () => {
      const sleepers = sql`select from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`;
      const caller = new AbortController();
      const abandoned = over(driver, caller.signal).batch([insert(1), sql`select pg_sleep(100)`]);
      await vi.waitFor(async () => expect(await database.query(sleepers)).toHaveLength(1), 10_000);
      caller.abort();
      await expect(abandoned).rejects.toMatchObject({ code: "database_unavailable", cause: { code: "57014" } });
      expect([await database.query(sleepers), await buckets()]).toEqual([[], 0]);
    });
  }

  if (name === "pg") {
    it("ignores the parsers that an app has given to pg", async () => {
      const usual = pg.types.getTypeParser(20);
      onTestFinished(() => pg.types.setTypeParser(20, usual));
      pg.types.setTypeParser(20, BigInt);
      expect(await database.one(sql`select 1::int8 as one`)).toEqual({ one: "1" });
    });
  }

  if (name === "PGlite") {
    it("fails the doctor's check only behind a cache of reads", async () => {
      const answers = new Map();
      const caching = {
        ...driver,
        query(statement, signal) {
          if (!answers.has(statement.text) || /nextval/.test(statement.text)) {
            answers.set(statement.text, driver.query(statement, signal));
          }
          return answers.get(statement.text);
        },
      };
      const check = (database) => checkQueryCache({ database, settings: { hyperdrive: {} } });
      expect(await check(database)).toMatchObject([{ status: "ok" }]);
      expect(await check(over(caching))).toMatchObject([
        { status: "failed", fix: expect.stringContaining("--caching-disabled") },
      ]);
    });
  }
});

it("Node finds Neon's local proxy even if the first query came before it was up", async () => {
  const port = await freePort();
  const database = over(driverOnNode(`postgres://user:password@127.0.0.1:${port}/db`));
  await expect(database.query(sql`select 1`)).rejects.toMatchObject({ code: "database_unavailable" });

  const [backend, listener] = [await borrowDatabase(), await listenForRequests(port)];
  onTestFinished(() => listener.close().then(backend.close));
  listener.serve(createNeonStandIn({ backend, password: "password" }).fetch);
  expect(await database.one(sql`select 1 as one`)).toEqual({ one: 1 });
});
