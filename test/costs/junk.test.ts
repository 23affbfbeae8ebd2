import { createHash } from "node:crypto";
import { SignJWT } from "jose";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { MINUTE, SECOND, scenario } from "../support/scenario.js";
import type { World } from "../support/world.js";

/** Changes one character well inside the text's last tag. */
const altered = (text, fromEnd = 10) =>
  text.slice(0, -fromEnd) + (text.at(-fromEnd) === "A" ? "B" : "A") + text.slice(1 - fromEnd);

describe("requests that must not wake Neon", () => {
  const wake = { v: 1, slot: 1 };
  let world: World;
  let key: string;
  let callbackUrl: string;

  function signed(signingKey) {
    const body = createHash("sha256").update(JSON.stringify(wake)).digest("base64url");
    const claims = { iss: "Upstash", sub: `${world.env.TICKLESS_URL}/engine/wake`, body };
    const token = new SignJWT(claims).setProtectedHeader({ alg: "HS256" }).setExpirationTime("5m");
    return world.run(token.sign(new TextEncoder().encode(signingKey)));
  }
  const sendWake = async (signingKey) =>
    world.api("POST", "/engine/wake", wake, { key: null, headers: { "upstash-signature": await signed(signingKey) } });

  async function costOf(send) {
    const before = world.calls.length;
    const { status } = await send();
    return { status, calls: world.calls.slice(before).map(({ service }) => service) };
  }

  beforeAll(async () => {
    const made = await scenario();
    world = made.world;
    ({ key } = await made.ok("POST", "/keys", { name: "reader", permissions: ["schedules:read"] }));
    await made.create({ run_at: "5s" });
    await made.until(2 * MINUTE + 10 * SECOND);
    callbackUrl = made.job.requests[0].json.data.callback_url;
  });
  afterAll(() => world.close());

  it("answers a health check from one Redis command", async () => {
    const before = world.counts.redisCommands;
    expect(await costOf(() => world.api("GET", "/health", undefined, { key: null }))).toEqual({
      status: 200,
      calls: ["redis"],
    });
    expect(world.counts.redisCommands - before).toBe(1);
  });

  it.each([
    ["no key", 401, () => world.api("GET", "/schedules", undefined, { key: null })],
    ["no key on a write", 401, () => world.api("POST", "/schedules", { run_at: "5s" }, { key: null })],
    ["a made-up key", 401, () => world.api("GET", "/schedules", undefined, { key: "x".repeat(40) })],
    ["a forged key", 401, () => world.api("GET", "/schedules", undefined, { key: altered(altered(key), 32) })],
    ["a forged callback", 401, () => world.api("POST", altered(callbackUrl), { status: "success" }, { key: null })],
    ["an unsigned wake", 401, () => world.api("POST", "/engine/wake", wake, { key: null })],
    ["a wake signed with another key", 401, () => sendWake("sig_other_0123456789abcdef0123456789")],
    ["a tick without its secret", 401, () => world.api("GET", "/engine/tick", undefined, { key: null })],
    ["an unknown route", 404, () => world.api("GET", "/wp-login.php", undefined, { key: null })],
    ["an unknown route with a valid key", 404, () => world.api("GET", "/wp-login.php", undefined, { key })],
    ["an unknown method", 405, () => world.api("DELETE", "/schedules", undefined, { key: null })],
    ["the API's description", 200, () => world.api("GET", "/openapi.json", undefined, { key: null })],
  ])("makes no outside call for %s", async (_name, status, send) => {
    expect(await costOf(send)).toEqual({ status, calls: [] });
  });

  it.each([
    ["key", () => world.api("GET", "/schedules", undefined, { key })],
    ["callback", () => world.api("POST", callbackUrl, { status: "success" }, { key: null })],
    ["wake", () => sendWake(world.env.QSTASH_CURRENT_SIGNING_KEY)],
  ])("does query for the genuine %s", async (_name, send) => {
    expect((await costOf(send)).calls).toContain("postgres");
  });
});
