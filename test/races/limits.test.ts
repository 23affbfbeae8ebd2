import { describe, expect, it, onTestFinished } from "vitest";
import { answer, MINUTE, SECOND, START, scenario } from "../support/scenario.js";
import { hasRealPostgres } from "../support/world.js";
import { connectTo } from "./connections.js";

const AT = START + 10 * SECOND;

describe.runIf(hasRealPostgres)("limits across connections", () => {
  it.each([
    [{ rate: 1, per: "1m" }, "rate"],
    [{ concurrency: 1, by: "tenant_id" }, "scope"],
  ])("two claims do not both get past %o", async (limit, waitsFor) => {
    const { world, createMany } = await scenario({ workflow: { limits: [limit] }, ticks: false });
    world.intercept("wake", async () => new Response());
    await createMany(2, { run_at: "10s" });
    const [first, second] = [await connectTo(world), await connectTo(world)];
    for (const { close } of [first, second]) onTestFinished(close);
    const claim = async (connection) =>
      (await connection.claim(AT, 1)).executions.map(({ claimed_for }) => claimed_for);

    await first.begin();
    expect(await claim(first)).toEqual(["deliver"]);
    expect(await claim(second)).toEqual([]);
    await first.commit();
    expect(await claim(second)).toEqual([waitsFor]);
  });

  it.each([{ max_concurrency: 500 }, { limits: [{ rate: 100, per: "1s", by: "tenant_id" }] }])(
    "a write that is still open does not hold up the claim under %o",
    async (workflow) => {
      const { world, create } = await scenario({ workflow, ticks: false });
      world.intercept("wake", async () => new Response());
      const due = await create({ run_at: "10s", tenant_id: "quiet" });
      const farOff = [await create({ run_at: "9d", tenant_id: "busy" }), await create({ run_at: "9d" })];
      const [writer, drain] = [await connectTo(world), await connectTo(world)];
      for (const { close } of [writer, drain]) onTestFinished(close);

      await writer.begin();
      await writer.change(AT, { id: farOff[0].id, action: "edit", settings: { tenant_id: "moved" } });
      await writer.change(AT, { id: farOff[1].id, action: "delete" });
      expect((await drain.claim(AT, 10)).executions).toMatchObject([{ schedule_id: due.id, claimed_for: "deliver" }]);
      await writer.commit();
    },
  );

  it("a gate whose queue a writer has locked is tried again a second later", async () => {
    const { world, createMany } = await scenario({ workflow: { limits: [{ rate: 1, per: "1m" }] }, ticks: false });
    world.intercept("wake", async () => new Response());
    await createMany(2, { run_at: "10s" });
    const [drain, writer] = [await connectTo(world), await connectTo(world)];
    for (const { close } of [drain, writer]) onTestFinished(close);
    const [first, blocked] = (await drain.claim(AT, 10)).executions;
    const parked = drain.outcome(blocked, AT, { status: "pending", parked: "rate", gate: blocked.gate });
    await drain.settle(AT, [drain.outcome(first, AT, { status: "success" }), parked], []);

    await writer.begin();
    await writer.change(AT, { id: blocked.schedule_id, action: "edit", settings: { priority: 1 } });
    expect((await drain.claim(AT + MINUTE, 10)).backlog.next_gate_at).toBe(AT + MINUTE + SECOND);
    await writer.commit();
    const { executions } = await drain.claim(AT + MINUTE + SECOND, 10);
    expect(executions).toMatchObject([{ id: blocked.id, claimed_for: "deliver" }]);
  });

  it("deleting a schedule whose run a claim is just starting lets the queue behind it move", async () => {
    const { world, createMany } = await scenario({ workflow: { max_concurrency: 1 }, ticks: false });
    world.intercept("wake", async () => new Response());
    await createMany(3, { run_at: "10s" });
    const [drain, writer] = [await connectTo(world), await connectTo(world)];
    for (const { close } of [drain, writer]) onTestFinished(close);
    const [first, ...blocked] = (await drain.claim(AT, 10)).executions;
    const parked = blocked.map((each) =>
      drain.outcome(each, AT, { status: "pending", parked: "capacity", gate: each.gate }),
    );
    await drain.settle(AT, [drain.outcome(first, AT, { status: "success" }), ...parked], []);

    await drain.begin();
    const [second] = (await drain.claim(AT, 10)).executions;
    const deleted = writer.change(AT, { id: second.schedule_id, action: "delete" });
    await drain.untilSomeoneWaits();
    await drain.commit();
    expect((await deleted).due).toEqual([AT]);
    expect((await drain.claim(AT, 10)).executions).toMatchObject([{ claimed_for: "deliver" }]);
  });

  it.each(["tenant_id", "user_id"])(
    "a concurrency by %s is counted without reading other tenants' runs",
    async (by) => {
      const { world, createMany } = await scenario({ workflow: { limits: [{ concurrency: 1, by }] }, ticks: false });
      world.intercept("wake", async () => new Response());
      await createMany(201, (index) => ({ run_at: index < 200 ? "9s" : "10s", tenant_id: `t${index}`, user_id: "1" }));
      const drain = await connectTo(world);
      onTestFinished(drain.close);
      const awaitCallback = (each) => drain.outcome(each, AT, { status: "running", due_at: AT + MINUTE });
      await drain.settle(AT, (await drain.claim(AT - SECOND, 200)).executions.map(awaitCallback), []);

      await drain.begin();
      const fetched =
        "select idx_tup_fetch::integer as rows from pg_stat_xact_user_tables where relname = 'executions'";
      const [before] = (await drain.query(fetched)).rows;
      expect((await drain.claim(AT, 1)).executions).toMatchObject([{ claimed_for: "deliver" }]);
      const [after] = (await drain.query(fetched)).rows;
      await drain.commit();
      expect(after.rows - before.rows).toBeGreaterThan(0);
      expect(after.rows - before.rows).toBeLessThan(30);
    },
  );

  it("hold, with no deadlock and nothing left waiting, while drains, edits and crashes contend", async () => {
    const limits = (rate) => [
      { rate, per: "1s" },
      { concurrency: 2, by: "tenant_id" },
      { rate: 2, per: "1s", by: "user_id" },
    ];
    const { world, job, createMany, until } = await scenario({ workflow: { limits: limits(10), timeout_secs: 2 } });
    const deadlocks = [];
    world.intercept("postgres", async (_call, proceed) => {
      const response = await proceed();
      if (!response.ok && (await response.clone().text()).includes("40P01")) deadlocks.push("deadlock");
      return response;
    });
    job.respond(({ json }) =>
      world.sleep(600).then(answer(json.data.attempt === 1 && json.data.schedule_id % 7 === 0 ? 500 : 200)),
    );
    const schedules = await createMany(90, (index) => ({
      run_at: `${1 + (index % 4)}s`,
      tenant_id: `t${index % 4}`,
      user_id: `u${index % 8}`,
      retry_delay_secs: 1,
    }));

    for (let second = 1; second <= 10; second++) {
      world.clock.after(second * SECOND, () => {
        const path = (offset) => `/schedules/${schedules[second * 8 + offset].id}`;
        if (second === 3) world.calls.findLast(({ service }) => service === "webhook").invocation.kill();
        void Promise.allSettled([
          world.scheduler.tick(),
          world.api("PATCH", "/workflows/job", { limits: limits(second % 2 ? 8 : 10) }),
          world.api("PATCH", path(0), { priority: 1 }),
          world.api("POST", `${path(1)}/trigger`),
          world.api("DELETE", path(2)),
        ]);
      });
    }
    await until(3 * MINUTE);

    const within = (ms, field) =>
      Math.max(
        ...job.requests.map(
          ({ at, json }) =>
            job.requests.filter(
              (other) => other.at >= at && other.at < at + ms && other.json.data[field] === json.data[field],
            ).length,
        ),
      );
    expect(job.requests.length).toBeGreaterThan(90);
    expect(within(SECOND, "workflow_id")).toBeLessThanOrEqual(11);
    expect(within(SECOND, "user_id")).toBeLessThanOrEqual(3);
    expect(within(600, "tenant_id")).toBe(2);
    expect(deadlocks).toEqual([]);
    expect(await world.sql("select id, parked from tickless.executions where finished_at is null")).toEqual([]);
  });
});
