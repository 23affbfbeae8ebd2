import { Redis } from "@upstash/redis";
import { expect, onTestFinished, test } from "vitest";
import { VirtualClock } from "../../src/testing/virtual-clock.js";
import { createRedisStandIn } from "../../stack/stand-ins/upstash-redis.js";
import { openTestRedis } from "../support/databases.js";
import { routeFetchTo } from "./route.js";

async function connect(options = {}) {
  const clock = new VirtualClock(0);
  const backend = await openTestRedis(clock);
  onTestFinished(backend.close);
  routeFetchTo(createRedisStandIn({ backend, token: "token" }));
  const url = "https://redis.example.com";
  const redis = new Redis({ url, token: "token", automaticDeserialization: false, retry: false, ...options });
  return { redis, clock, backend };
}

test("a lock is held until its expiry by the injected clock", async () => {
  const { redis, clock } = await connect();
  expect(await redis.set("lock", "first", { nx: true, px: 5000 })).toBe("OK");
  await clock.advanceTo(4999);
  expect(await redis.set("lock", "second", { nx: true, px: 5000 })).toBeNull();
  await clock.advanceTo(5000);
  expect(await redis.get("lock")).toBeNull();
  expect(await redis.set("lock", "third", { nx: true, px: 5000 })).toBe("OK");
});

test("a key written again loses its expiry", async () => {
  const { redis, clock } = await connect();
  await redis.set("key", "short", { ex: 1 });
  await redis.set("key", "px");
  await clock.advanceTo(2000);
  expect(await redis.get("key")).toBe("px");
});

test.each([false, "base64"])("a pipeline answers in order (encoding: %s)", async (responseEncoding) => {
  const { redis } = await connect({ responseEncoding });
  const replies = await redis
    .pipeline()
    .ping()
    .set("a", "é")
    .mget("a", "b")
    .zadd("z", { score: 10, member: "10" }, { score: 9, member: "nx" }, { score: 1803859200, member: "far" })
    .zadd("z", { nx: true }, { score: 0, member: "far" })
    .zrange("z", "(9", "+inf", { byScore: true, withScores: true })
    .zrange("z", "-inf", "+inf", { byScore: true, offset: 0, count: 1 })
    .zremrangebyscore("z", "-inf", 10)
    .zrange("z", 0, -1)
    .del("a", "b")
    .exec();
  const scored = ["10", "10", "far", "1803859200"];
  expect(replies).toEqual(["PONG", "OK", ["é", null], 3, 0, scored, ["nx"], 2, ["far"], 1]);
});

test("a transaction answers like a pipeline", async () => {
  const { redis } = await connect();
  expect(await redis.multi().set("a", "1").get("a").exec()).toEqual(["OK", "1"]);
});

test("a bad command fails alone", async () => {
  const { redis } = await connect({ enableAutoPipelining: false });
  await expect(redis.set("a", "1", { px: 0.5 })).rejects.toThrow("not an integer");
  const replies = await redis.pipeline().set("a", "1", { px: -1 }).set("b", "1").exec({ keepErrors: true });
  expect(replies).toMatchObject([{ error: expect.stringContaining("invalid expire time") }, { result: "OK" }]);
});

test("backends share no keys, and a wipe empties only its own", async () => {
  const first = await connect();
  await first.redis.set("a", "1");
  const second = await connect();
  expect(await second.redis.set("a", "2", { nx: true })).toBe("OK");
  await second.backend.wipe();
  expect(await second.redis.get("a")).toBeNull();
  expect(await first.backend.execute([["get", "a"]])).toEqual([{ result: "1" }]);
});

test("a wrong token is refused", async () => {
  const { redis } = await connect({ token: "guess" });
  await expect(redis.ping()).rejects.toThrow("WRONGPASS");
});
