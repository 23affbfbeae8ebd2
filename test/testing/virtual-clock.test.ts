import { setTimeout as realSleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { sleep } from "../../src/engine/clock.js";
import { holdTime } from "../../src/testing/real-work.js";
import { VirtualClock } from "../../src/testing/virtual-clock.js";
import { holdTimeInOrder } from "../support/real-work.js";

test("timers fire by time, then in the order set, unless cancelled", async () => {
  const clock = new VirtualClock(0);
  const fired = [];
  const set = (name, delayMs) => clock.after(delayMs, () => fired.push(`${name}@${clock.now()}`));
  set("late", 21);
  set("b", 20);
  set("c", 20);
  set("cancelled", 15)();
  set("a", -5);
  await clock.advanceTo(20);
  expect(fired).toEqual(["a@0", "b@20", "c@20"]);
  await expect(clock.advanceTo(19)).rejects.toThrow("cannot move the clock");
});

test("time stands still during real work", async () => {
  const clock = new VirtualClock(0);
  const endedAt = sleep(clock, 10)
    .then(() => holdTime(realSleep(20)))
    .then(() => holdTime(realSleep(20)))
    .then(clock.now);
  await clock.advanceTo(1000);
  expect(await endedAt).toBe(10);
});

test("real work is handed back in the order it was asked for", async () => {
  const ended = [];
  await Promise.all([30, 1].map((ms) => holdTimeInOrder(realSleep(ms)).then(() => ended.push(ms))));
  expect(ended).toEqual([30, 1]);
});

test("each of several callers gets control back at its own instant", async () => {
  const clock = new VirtualClock(0);
  const waits = [clock.advanceTo(500), clock.run(sleep(clock, 100)), clock.advanceTo(300)];
  expect(await Promise.all(waits.map((wait) => wait.then(clock.now)))).toEqual([500, 100, 300]);
});

test("run passes on a rejection, and gives up on a promise that outlasts its limit", async () => {
  const clock = new VirtualClock(0);
  await expect(clock.run(Promise.reject(new Error("broken")))).rejects.toThrow("broken");
  await expect(clock.run(sleep(clock, 2000), 1000)).rejects.toThrow("still pending");
});
