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

  it("gets past any number of cancelled schedules that await a callback, and says that it kept them", async () => {
    const { world, ok, create, until } = await scenario(options);
    await world.sql(`
      with cancelled as (
        insert into tickless.schedules (workflow_id, timing, calendar, once_at, content, priority, max_retries,
          retry_delay_secs, overlap, catch_up, jitter_secs, state, created_at, updated_at, finished_at)
        select 'job', '{}', '{}', at, '{}', 0, 0, 0, 'allow', 'latest', 0, 'cancelled', at, at, at
        from generate_series(1, 10100), (select '2027-02-01'::timestamptz as at) ended
        returning id, once_at)
      insert into tickless.executions (schedule_id, workflow_id, trigger, priority, scheduled_for, ready_at, status)
      select id, 'job', 'schedule', 0, once_at, once_at, 'suspended' from cancelled`);
    const { id } = await create({ run_at: "1h" });
    await ok("DELETE", `/schedules/${id}`);
    const warnings = () => world.logs.filter(({ level }) => level === "warn");

    await until(3 * DAY);
    await world.tick();
    expect(warnings()).toMatchObject([
      { event: "retention_kept", schedules: 10_000 },
      { event: "retention_unfinished" },
    ]);
    await until(4 * DAY);
    await world.tick();
    expect(warnings().slice(2)).toMatchObject([{ event: "retention_kept", schedules: 100 }]);
    expect((await world.api("GET", `/schedules/${id}`)).status).toBe(404);

    await world.sql(
      "update tickless.executions set status = 'success', finished_at = '2027-02-02' where schedule_id = 1",
    );
    await until(5 * DAY);
    await world.tick();
    expect(await world.sql("select count(*)::integer from tickless.schedules")).toEqual([{ count: 10_099 }]);
  });

  it("forgets an Idempotency-Key after a day", async () => {
    const { world, ok, until } = await scenario(options);
    const pause = (key) => ok("POST", "/workflows/job/pause", undefined, { headers: { "idempotency-key": key } });
    await pause("old");
    await until(DAY);
    await pause("new");
    await world.tick();
    expect(world.logs).toContainEqual(expect.objectContaining({ event: "retention", idempotency_keys: 1 }));
    expect(await world.sql("select from tickless.idempotency_keys")).toHaveLength(1);
  });
});
