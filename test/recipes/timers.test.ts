/** The timers of docs/recipes.md and docs/timers.md, step by step. */
import { expect, it } from "vitest";
import { DAY, HOUR, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

/** The days between fires cost a tick an hour. */
const HOURLY = {
  env: { TICKLESS_TICK_INTERVAL_SECS: "3600", TICKLESS_WARM_WINDOW_SECS: "7200", TICKLESS_IDLE_SWEEP_SECS: "7200" },
};
const paramsSent = (job) => job.requests.map(({ json }) => json.data.params);

it("reminders follow an appointment that is moved, and end with one that is cancelled", async () => {
  const { job, ok, createMany, until, statuses } = await scenario(HOURLY);
  const book = (id: number, at: number) =>
    createMany(2, (index) => {
      const hours = [24, 1][index];
      const timer = { key: `visit:${id}:${hours}h`, tags: [`visit:${id}`], params: { id, hours } };
      return { ...timer, run_at: isoAt(at - hours * HOUR), if_past: "skip" };
    });
  const [dayBefore] = await book(7, 26 * HOUR);
  await book(8, 26 * HOUR);

  const moved = await book(7, 5 * HOUR);
  expect(moved).toMatchObject([{ next_run_at: null, warnings: [{ code: "time_in_past" }] }, { status: "pending" }]);
  await until(3 * HOUR);
  expect(await ok("POST", "/schedules/bulk", { action: "cancel", filter: { tag: "visit:8" } })).toMatchObject({
    count: 1,
  });
  await until(27 * HOUR);

  expect(paramsSent(job)).toEqual([
    { id: 8, hours: 24 },
    { id: 7, hours: 1 },
  ]);
  expect(job.arrivals()).toEqual([2 * 3600, 4 * 3600]);
  expect(await statuses(dayBefore.id)).toEqual(["missed"]);
});

it("a trial's last day is announced once, however often it is asked for", async () => {
  const { job, create, until } = await scenario(HOURLY);
  const ask = (user: number) =>
    create({ key: `trial:${user}`, run_at: isoAt(DAY), params: user, if_exists: "keep", if_past: "run" });
  const ids = new Set();
  for (const time of [0, HOUR, DAY, DAY + HOUR]) {
    await until(time);
    ids.add((await ask(1)).id);
  }
  for (const _ of [1, 2]) {
    await ask(2);
    await until(DAY + HOUR + MINUTE);
  }
  await until(DAY + 2 * HOUR);
  expect(ids.size).toBe(1);
  expect(paramsSent(job)).toEqual([1, 2]);
});

it("a debounce runs ten minutes after the last edit, also after one that came while it ran", async () => {
  const { world, job, create, until } = await scenario();
  job.respond(() => world.sleep(6 * SECOND).then(() => new Response("ok")));
  const edits = [0, 4 * MINUTE, 8 * MINUTE, 18 * MINUTE + 3 * SECOND];
  for (const [rev, time] of edits.entries()) {
    await until(time);
    await create({ key: "doc:8", run_at: "10m", if_exists: "restart", params: { rev } });
  }
  await until(30 * MINUTE);
  expect(job.arrivals()).toEqual([18 * 60, 28 * 60 + 3]);
  expect(paramsSent(job)).toEqual([{ rev: 2 }, { rev: 3 }]);
});

it("a poll sets its own next run until it is done, or is cancelled while it runs", async () => {
  const { world, job, ok, create, read, until } = await scenario({ ticks: false });
  const refusals = [];
  job.respond(async ({ json: { data } }) => {
    const path = `/schedules/${data.schedule_id}`;
    if (data.params.cancelled) await ok("DELETE", path);
    if (data.params.page === 3) return new Response("done");
    const next = { run_at: "30s", if_exists: "restart", params: { page: data.params.page + 1 } };
    const { status } = await world.api("PATCH", path, next);
    if (status !== 200) refusals.push(status);
    return new Response("ok");
  });
  await create({ key: "export:5", run_at: "30s", params: { page: 1 } });
  await create({ key: "export:6", run_at: "40s", params: { page: 1, cancelled: true } });
  await until(3 * MINUTE);
  expect(job.arrivals()).toEqual([30, 40, 60, 90]);
  expect(await read("export:5")).toMatchObject({ status: "completed", run_count: 3, params: { page: 3 } });
  expect(refusals).toEqual([409]);
});
