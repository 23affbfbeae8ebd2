import { expect, it } from "vitest";
import { MINUTE, SECOND, scenario } from "../support/scenario.js";
import { hasRealPostgres } from "../support/world.js";

const CAP = 3;

it.runIf(hasRealPostgres)("holds its limits, with no deadlock, while drains and writers contend", async () => {
  const { world, ok, job, addWorkflow, createMany, until } = await scenario({ workflow: { max_concurrency: CAP } });
  const free = await addWorkflow("free");
  const deadlocks: string[] = [];
  world.intercept("postgres", async (_call, proceed) => {
    const response = await proceed();
    if (!response.ok && (await response.clone().text()).includes("40P01")) deadlocks.push("deadlock");
    return response;
  });

  const running = new Map<string, number>();
  const peaks = new Map<string, number>();
  async function work({ json: { data } }) {
    const names = [data.workflow_id, ...(data.params.overlap === "allow" ? [] : [`schedule ${data.schedule_id}`])];
    const count = (change: number) => {
      for (const name of names) {
        running.set(name, (running.get(name) ?? 0) + change);
        peaks.set(name, Math.max(peaks.get(name) ?? 0, running.get(name) ?? 0));
      }
    };
    count(1);
    await world.sleep(data.workflow_id === "job" ? 500 : 1500);
    count(-1);
    return new Response(null, { status: data.attempt === 1 && data.schedule_id % 5 === 0 ? 500 : 200 });
  }
  job.respond(work);
  free.respond(work);

  const schedules = await createMany(24, (index) => {
    const overlap = ["allow", "skip", "queue"][index % 3];
    const workflow_id = index % 4 ? "free" : "job";
    return { cron: "* * * * * *", max_runs: 12, retry_delay_secs: 1, overlap, params: { overlap }, workflow_id };
  });

  // Each second, these land on the database together with the slot's wake and the settles.
  for (let second = 1; second <= 15; second++) {
    world.clock.after(second * SECOND, () => {
      const path = (offset: number) => `/schedules/${schedules[(second * 5 + offset) % schedules.length].id}`;
      const action = second % 2 ? "pause" : "resume";
      void Promise.all([
        world.scheduler.tick(),
        world.api("POST", `${path(0)}/pause`).then(() => world.api("POST", `${path(0)}/resume`)),
        world.api("PATCH", path(1), { label: `${second}`, priority: second % 3 }),
        world.api("PATCH", path(2), { jitter_secs: second % 2 }),
        world.api("POST", `${path(3)}/trigger`),
        second % 5 === 0 && world.api("POST", "/schedules/bulk", { action, filter: { workflow_id: "job" } }),
        second > 10 && world.api("POST", `/workflows/free/${action}`),
      ]);
    });
  }
  await until(16 * SECOND);
  await ok("POST", "/workflows/free/resume");
  await ok("POST", "/schedules/bulk", { action: "resume", filter: { status: "paused" } });
  await until(2 * MINUTE);

  expect(peaks.get("job")).toBe(CAP);
  expect([...peaks].filter(([name, peak]) => name.startsWith("schedule") && peak > 1)).toEqual([]);
  expect(deadlocks).toEqual([]);
  expect(world.logs.filter(({ level }) => level === "error")).toEqual([]);
  expect(await world.sql("select id, parked from tickless.executions where finished_at is null")).toEqual([]);
  expect((await ok("GET", "/schedules?status=completed")).total).toBe(schedules.length);
});
