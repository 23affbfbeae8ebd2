import { randomBytes } from "node:crypto";
import pg from "pg";

/** Test files hand their databases on to each other, so those on a real server are dropped here, after the last. */
export default function setup() {
  const prefix = `tickless_test_${randomBytes(4).toString("hex")}_`;
  process.env.TEST_DATABASE_PREFIX = prefix;
  return async () => {
    if (!process.env.TEST_POSTGRES_URL) return;
    const server = new pg.Client(process.env.TEST_POSTGRES_URL);
    await server.connect();
    const { rows } = await server.query("select datname from pg_database where starts_with(datname, $1)", [prefix]);
    for (const { datname } of rows) await server.query(`drop database ${datname} with (force)`);
    await server.end();
  };
}
