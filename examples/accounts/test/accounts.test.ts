// These tests empty the table `users` of the database at DATABASE_URL, so give them one of their own.
import assert from "node:assert/strict";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { eq, sql } from "drizzle-orm";
import { createTestScheduler, type TestScheduler } from "tickless/testing";
import { app, tickless } from "../src/app.js";
import { createTables, db, users } from "../src/db.js";
import { mailer } from "../src/mail.js";
import { trialEnding } from "../src/workflows.js";

let t: TestScheduler;
/** Each mail that went out, after the minute in which it did. */
let sent: string[];

before(createTables);
beforeEach(async () => {
  // This comes first, because it refuses a database that holds a real Tickless.
  const databaseUrl = process.env.DATABASE_URL;
  t = await createTestScheduler({ now: "2031-03-03T00:00:00Z", apps: [tickless], databaseUrl });
  await db.delete(users);
  sent = [];
  mailer.send = async (_id, to, subject) => void sent.push(`${t.now().toISOString().slice(5, 16)} ${to}: ${subject}`);
});
afterEach(() => t.close());
after(() => db.$client.end());

async function signUp(name: string): Promise<Response> {
  const body = JSON.stringify({ email: `${name}@example.com`, timezone: "Europe/Berlin" });
  return app.request("/users", { method: "POST", body });
}

async function idOfNew(name: string): Promise<string> {
  return ((await (await signUp(name)).json()) as { id: string }).id;
}

async function lastReconcile(): Promise<unknown> {
  const { executions } = await t.client.listScheduleExecutions("wf_reconcile-digests", { status: "success" });
  return executions[0]?.result;
}

test("a new user gets a digest each morning, and one reminder before the trial ends", async () => {
  assert.equal((await signUp("ana")).status, 201);
  assert.equal((await signUp("ana")).status, 409);
  await t.advance("14d");
  assert.equal(sent.length, 15);
  assert.equal(sent[0], "03-03T07:00 ana@example.com: Your daily digest");
  assert.ok(sent.includes("03-16T00:00 ana@example.com: Your trial ends tomorrow"));
  assert.deepEqual(await lastReconcile(), { created: 0, updated: 0, unchanged: 1, cancelled: 0, errors: 0 });
});

test("a sign-up that fails halfway leaves neither a user nor a timer", async ({ mock }) => {
  mock.method(trialEnding, "schedule", () => Promise.reject(new Error("The app failed here.")));
  mock.method(console, "error", () => {});
  assert.equal((await signUp("ana")).status, 500);
  await t.advance("1h");
  assert.deepEqual(await db.select().from(users), []);
  assert.equal((await t.client.listSchedules({ workflow_id: "digest" })).total, 0);
});

test("the nightly reconcile follows what was changed in SQL, and a bad zone stops no one else", async ({ mock }) => {
  const logged = mock.method(console, "error", () => {});
  const [ana, ben] = [await idOfNew("ana"), await idOfNew("ben")];
  await db.update(users).set({ digestHour: 10 }).where(eq(users.id, ana));
  await db.update(users).set({ digestHour: null }).where(eq(users.id, ben));
  await db.insert(users).values([
    { email: "imported@example.com", timezone: "UTC", digestHour: 6 },
    { email: "lost@example.com", timezone: "Mars/Olympus", digestHour: 6 },
  ]);
  await t.advance("1d");
  assert.deepEqual(await lastReconcile(), { created: 1, updated: 1, unchanged: 0, cancelled: 1, errors: 1 });
  assert.match(logged.mock.calls[0]?.arguments[0], /Mars\/Olympus/);
  assert.deepEqual(sent, [
    "03-03T06:00 imported@example.com: Your daily digest",
    "03-03T09:00 ana@example.com: Your daily digest",
  ]);
});

test("a deleted account leaves nothing in Tickless, and gets no more mail", async () => {
  const [ana, ben] = [await idOfNew("ana"), await idOfNew("ben")];
  await t.advance("1d");
  assert.equal((await app.request(`/users/${ana}`, { method: "DELETE" })).status, 204);
  sent = [];
  await t.advance("1d");
  assert.deepEqual(sent, ["03-04T07:00 ben@example.com: Your daily digest"]);

  const { rows } = await db.execute(sql`select schema_to_xml('tickless', false, false, '')::text as dump`);
  const dump = String(rows[0]?.dump);
  assert.deepEqual([dump.includes(ana), dump.includes(ben)], [false, true]);
});
