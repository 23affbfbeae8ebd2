import { describe, expect, it } from "vitest";
import { answer, DAY, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

const options = { env: { TICKLESS_RETENTION_DAYS: "2" }, ticks: false };

describe("retention", () => {
  it("keeps a live schedule's last ten, open executions and recent ones, and drops finished schedules", async () => {
    const { world, ok, addWorkflow, create, until, history } = await scenario(options);
    await addWorkflow("waiting", {}, answer(202, { "tickless-status": "suspended" }));
    const live = await create({ cron: "* * * * * *" });
    const oneOff = await create({ run_at: "1s" });
    const open = await create({ run_at: "1s", workflow_id: "waiting" });
    await until(15.5 * SECOND);
    await ok("POST", `/schedules/${live.id}/pause`);

    await until(2 * DAY - MINUTE);
    await world.tick();
    expect([(await history(live.id)).length, (await history(oneOff.id)).length]).toEqual([15, 1]);

    await until(3 * DAY);
    await world.tick();
    const kept = await history(live.id);
    expect([kept.length, kept[0].scheduled_for]).toEqual([10, isoAt(6 * SECOND)]);
    expect((await world.api("GET", `/schedules/${oneOff.id}`)).status).toBe(404);
    expect(await history(open.id)).toMatchObject([{ status: "suspended" }]);
  });

  it("keeps a declared schedule that has finished", async () => {
    const { world, create, until, read } = await scenario(options);
    const { id } = await create({ run_at: "1s" });
    await world.sql("update tickless.schedules set app = 'shop'");
    await until(3 * DAY);
    await world.tick();
    expect((await read(id)).status).toBe("completed");
  });

  it("works through a large history in bounded passes", async () => {
    const { world, create, until } = await scenario(options);
    const { id } = await create({ cron: "@yearly" });
    await world.sql(`
      insert into tickless.executions (schedule_id, workflow_id, trigger, priority, scheduled_for, ready_at, status, finished_at)
      select ${id}, 'job', 'schedule', 0, at, at, 'success', at
      from generate_series(1, 5500) n, lateral (select '2027-02-01'::timestamptz + n * interval '1 second' as at) times`);
    await until(MINUTE);
    await world.tick();
    const passes = world.logs.filter(({ event }) => event === "retention");
    expect(passes.map(({ executions }) => executions)).toEqual([5000, 490]);
  });
});
