import assert from "node:assert/strict";
import { afterEach, beforeEach, test } from "node:test";
import { createTestScheduler } from "tickless/testing";
import { app, tickless } from "../src/app.js";
import { bookings } from "../src/bookings.js";
import { mailer } from "../src/mail.js";

let t: Awaited<ReturnType<typeof createTestScheduler>>;
/** Each mail that went out, after the minute in which it did. */
let sent: string[];
/** What the mail service does next, before it works again. */
let troubles: ("down" | "over_quota")[];

beforeEach(async () => {
  // A Monday. Clocks in Berlin change on the 30th.
  t = await createTestScheduler({ now: "2031-03-03T00:00:00Z", apps: [tickless] });
  bookings.clear();
  sent = [];
  troubles = [];
  mailer.send = async (_id, { to }) => {
    const trouble = troubles.shift();
    if (trouble === "down") throw new Error("The mail service is down.");
    if (trouble) return trouble;
    sent.push(`${t.now().toISOString().slice(5, 16)} ${to}`);
    return "sent";
  };
});
afterEach(() => t.close());

async function book(starts_at: string): Promise<void> {
  const body = JSON.stringify({ email: "ana@example.com", starts_at });
  assert.equal((await app.request("/bookings/1", { method: "PUT", body })).status, 200);
}

test("reminders come a day and an hour before, and the desk hears at 07:00 on the day", async () => {
  await book("2031-03-31T14:00:00Z");
  await t.advance("30d");
  assert.deepEqual(sent, [
    "03-30T14:00 ana@example.com",
    "03-31T05:00 desk@example.com",
    "03-31T13:00 ana@example.com",
  ]);
});

test("they move with the appointment, also after one has gone out", async () => {
  await book("2031-03-08T14:00:00Z");
  await t.advance("5d");
  await book("2031-03-15T10:00:00Z");
  await t.advance("10d");
  assert.deepEqual(sent, ["03-07T14:00 ana@example.com", "03-14T10:00 ana@example.com", "03-15T09:00 ana@example.com"]);
});

test("moved to five hours from now, only the last reminder is left", async () => {
  await book("2031-03-08T14:00:00Z");
  await book("2031-03-03T05:00:00Z");
  await t.advance("7d");
  assert.deepEqual(sent, ["03-03T04:00 ana@example.com"]);
});

test("a cancelled appointment sends nothing", async () => {
  await book("2031-03-08T14:00:00Z");
  assert.equal((await app.request("/bookings/1", { method: "DELETE" })).status, 204);
  await t.advance("7d");
  assert.deepEqual(
    t.deliveries.filter(({ workflow_id }) => workflow_id === "remind"),
    [],
  );
});

test("a reminder waits out the mail quota, and is retried after an outage", async () => {
  await book("2031-03-08T14:00:00Z");
  troubles = ["over_quota", "down"];
  await t.advance("5d");
  assert.deepEqual(sent, ["03-07T14:15 ana@example.com"]);
  assert.equal(t.deliveries.filter(({ workflow_id }) => workflow_id === "remind").length, 3);
});
