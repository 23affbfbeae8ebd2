import { expect, test } from "vitest";
import { answer, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

test("a deployment changes from QStash to the timer and back, and each run is sent once", async () => {
  const { world, ok, job, addWorkflow, create, until } = await scenario({ wakeups: "qstash" });
  const slow = await addWorkflow("slow", {}, () => world.sleep(8 * SECOND).then(answer(200)));
  const flaky = await addWorkflow("flaky", {}, () => answer(flaky.requests.length === 1 ? 500 : 200)());
  await create({ every: "20s", start_at: isoAt(20 * SECOND), max_runs: 18 });
  // These are in flight at the two changes, and the retry waits through the first.
  for (const at of [28, 148]) await create({ workflow_id: "slow", run_at: isoAt(at * SECOND) });
  await create({ workflow_id: "flaky", run_at: isoAt(25 * SECOND), retry_delay_secs: 20 });

  await until(30 * SECOND);
  world.changeWakeups("two-timers");
  await until(150 * SECOND);
  expect((await ok("GET", "/health")).wakeups).toBe("timer");
  await create({ workflow_id: "slow", run_at: isoAt(5 * MINUTE) });
  world.changeWakeups("qstash");
  await until(7 * MINUTE);
  expect((await ok("GET", "/health")).wakeups).toBe("qstash");

  // The timer armed the slot at 160 s, so QStash learns of it only by its first tick, at 180 s.
  const expected = Array.from({ length: 18 }, (_, index) => 20 * (index + 1)).map((at) => (at === 160 ? 180 : at));
  expect(job.arrivals().map(Math.round)).toEqual(expected);
  expect(slow.arrivals()).toEqual([28, 148, 300]);
  expect(flaky.requests).toHaveLength(2);
  expect((await ok("GET", "/executions?status=success")).total).toBe(22);
});

test("`adopt` makes QStash find what a timer wrote while the window in Redis still looked clean", async () => {
  const { world, ok, job, create, until } = await scenario({ wakeups: "qstash" });
  await until(3 * MINUTE + 10 * SECOND);
  world.changeWakeups("two-timers");
  await create({ run_at: isoAt(6 * MINUTE) });
  await until(3 * MINUTE + 20 * SECOND);
  world.changeWakeups("qstash");
  await ok("POST", "/database/adopt");
  await until(8 * MINUTE);
  expect(job.arrivals()).toEqual([360]);
});
