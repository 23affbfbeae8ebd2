import assert from "node:assert/strict";
import { afterEach, beforeEach, test } from "node:test";
import { createTestScheduler } from "tickless/testing";
import { app, tickless } from "../src/app.js";
import { services } from "../src/services.js";

let t: Awaited<ReturnType<typeof createTestScheduler>>;
/** What has happened, each after its minute in UTC. */
let happened: string[];
/** What the payment provider does next, before it declines. */
let charges: ("down" | "declined" | "paid")[];
let chargeKeys: string[];

const note = (what: string): void => void happened.push(`${t.now().toISOString().slice(5, 16)} ${what}`);
const post = async (path: string): Promise<void> =>
  assert.equal((await app.request(path, { method: "POST" })).status, 204);
const resultOf = async (key: string): Promise<unknown> =>
  (await t.client.listScheduleExecutions(key)).executions[0]?.result;

beforeEach(async () => {
  // A Friday, 10:00 in Berlin. Its clocks change on the 30th.
  t = await createTestScheduler({ now: "2031-03-07T09:00:00Z", apps: [tickless] });
  [happened, charges, chargeKeys] = [[], [], []];
  services.mail = async (_user, template) => note(template);
  services.suspend = async () => note("suspended");
  services.charge = async (_invoice, key) => {
    note("charge");
    chargeKeys.push(key);
    const answer = charges.shift() ?? "declined";
    if (answer === "down") throw new Error("The payment provider is down.");
    return answer;
  };
});
afterEach(() => t.close());

test("a user who invites nobody gets a nudge after a week, and the survey after 45 days", async () => {
  await post("/users/ada");
  await t.advance("46d");
  assert.deepEqual(happened, ["03-07T09:00 welcome", "03-14T09:00 invite a teammate", "04-21T09:00 survey"]);
});

test("an invitation on the first day is not lost, and signing up twice changes nothing", async () => {
  await post("/users/ada");
  await t.advance("1h");
  await post("/users/ada/invitations");
  await post("/users/ada");
  await t.advance("10d");
  assert.deepEqual(happened, ["03-07T09:00 welcome", "03-09T09:00 team tips"]);
});

test("an invitation at night brings the tips at eight in the morning", async () => {
  await post("/users/ada");
  await t.advanceTo("2031-03-10T23:30:00+01:00");
  await post("/users/ada/invitations");
  await t.advance("1d");
  assert.equal(happened.at(-1), "03-11T07:00 team tips");
});

test("a card is charged again after 1, 3 and 7 working days, and then the account is suspended", async () => {
  await post("/users/ada/invoices/7/declined");
  await t.advance("30d");
  assert.deepEqual(
    happened.filter((line) => !line.endsWith("payment failed")),
    ["03-10T09:00 charge", "03-13T09:00 charge", "03-24T09:00 charge", "03-24T09:00 suspended"],
  );
});

test("a payment stops the dunning", async () => {
  await post("/users/ada/invoices/7/declined");
  await t.advance("4d");
  await post("/invoices/7/paid");
  await t.advance("30d");
  assert.deepEqual(happened, ["03-07T09:00 payment failed", "03-10T09:00 charge", "03-10T09:00 payment failed"]);
  assert.equal(await resultOf("dunning:7"), "paid by hand");
});

test("a charge that gets no answer is tried again under the same key, and the next charge has a new one", async () => {
  charges = ["down", "declined", "paid"];
  await post("/users/ada/invoices/7/declined");
  await t.advance("30d");
  assert.deepEqual(
    chargeKeys.map((key) => chargeKeys.indexOf(key)),
    [0, 0, 2],
  );
  assert.equal(await resultOf("dunning:7"), "charged");
});
