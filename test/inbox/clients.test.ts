// Prisma runs the same suite in test/prisma.
import { drizzle as drizzleOverPg } from "drizzle-orm/node-postgres";
import { pgTable, text } from "drizzle-orm/pg-core";
import { drizzle as drizzleOverPostgresJs } from "drizzle-orm/postgres-js";
import { Kysely, PostgresDialect } from "kysely";
import pg from "pg";
import postgres from "postgres";
import { describeClient } from "./client-suite.js";

describeClient("pg", (connectionString) => {
  const pool = new pg.Pool({ connectionString });
  return {
    async transaction(work) {
      const client = await pool.connect();
      try {
        await client.query("begin");
        await work(client);
        await client.query("commit");
      } catch (error) {
        await client.query("rollback");
        throw error;
      } finally {
        client.release();
      }
    },
    addUser: (tx, name) => tx.query("insert into users values ($1)", [name]),
    close: () => pool.end(),
  };
});

describeClient("postgres.js", (url) => {
  const sql = postgres(url);
  return {
    transaction: (work) => sql.begin(work),
    addUser: (tx, name) => tx`insert into users values (${name})`,
    close: () => sql.end(),
  };
});

const users = pgTable("users", { name: text() });

for (const [driver, drizzle] of Object.entries({ pg: drizzleOverPg, "postgres.js": drizzleOverPostgresJs })) {
  describeClient(`Drizzle over ${driver}`, (url) => {
    const db = drizzle(url, { schema: { users } });
    return {
      transaction: (work) => db.transaction(work),
      addUser: (tx, name) => tx.insert(users).values({ name }),
      close: () => db.$client.end(),
    };
  });
}

describeClient("Kysely", (connectionString) => {
  const db = new Kysely({ dialect: new PostgresDialect({ pool: new pg.Pool({ connectionString }) }) });
  return {
    transaction: (work) => db.transaction().execute(work),
    addUser: (tx, name) => tx.insertInto("users").values({ name }).execute(),
    close: () => db.destroy(),
  };
});
