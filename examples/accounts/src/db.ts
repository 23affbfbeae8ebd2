import { sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { integer, pgTable, text, uuid } from "drizzle-orm/pg-core";

export const users = pgTable("users", {
  id: uuid().primaryKey().defaultRandom(),
  email: text().notNull().unique(),
  timezone: text().notNull(),
  /** Null if the user wants no digest. */
  digestHour: integer("digest_hour"),
});
export type User = typeof users.$inferSelect;

const { DATABASE_URL } = process.env;
if (!DATABASE_URL) throw new Error("Set DATABASE_URL to the PostgreSQL that this app shares with Tickless.");
export const db = drizzle(DATABASE_URL);

/** Stands in for the app's migrations. */
export async function createTables(): Promise<void> {
  await db.execute(sql`create table if not exists users (
    id uuid primary key default gen_random_uuid(), email text not null unique, timezone text not null, digest_hour integer)`);
}
