/** What only several connections can show. Each test holds one transaction open at the moment that matters. */
import { describe, expect, it, onTestFinished } from "vitest";
import { answer, isoAt, SECOND, START, scenario } from "../support/scenario.js";
import { hasRealPostgres } from "../support/world.js";
import { connectTo } from "./connections.js";

const AT = START + 10 * SECOND;

async function stage(workflow: object = {}) {
  const stage = await scenario({ workflow, ticks: false, handler: answer(202, { "tickless-status": "running" }) });
  stage.world.intercept("wake", async () => new Response());
  const connect = async () => {
    const connection = await connectTo(stage.world);
    onTestFinished(connection.close);
    return connection;
  };
  return { ...stage, first: await connect(), second: await connect() };
}

const purposes = (claim) => claim.executions.map(({ claimed_for }) => claimed_for);

describe.runIf(hasRealPostgres)("two connections", () => {
  it.each([
    ["max_concurrency", { max_concurrency: 1 }, {}, "capacity"],
    ["overlap", {}, { overlap: "skip" }, "skipped"],
  ])("do not both get past %s", async (_limit, workflow, policy, purpose) => {
    const { ok, create, first, second } = await stage(workflow);
    const { id } = await create({ cron: "@yearly", ...policy });
    for (const _ of [1, 2]) await ok("POST", `/schedules/${id}/trigger`);

    await first.begin();
    expect(purposes(await first.claim(AT, 1))).toEqual(["deliver"]);
    expect(await second.claim(AT, 1)).toMatchObject({ executions: [], backlog: { rows: 2 } });
    await first.commit();
    expect(purposes(await second.claim(AT, 1))).toEqual([purpose]);
  });

  it("a pause catches the occurrence that an advance is inserting", async () => {
    const { world, ok, create, first, second } = await stage();
    const { id } = await create({ cron: "*/10 * * * * *" });
    const [execution] = (await first.claim(AT, 1)).executions;
    await first.begin();
    await first.settle(AT, [], [{ schedule_id: id, execution_id: execution.id, next: AT + 10 * SECOND, runs: 1 }]);
    const pausing = ok("POST", `/schedules/${id}/pause`);
    await second.untilSomeoneWaits();
    await first.commit();
    await pausing;
    expect(await world.sql("select status from tickless.executions")).toEqual([{ status: "running" }]);
  });

  it("an advance that waited for a pause writes nothing", async () => {
    const { world, create, first, second } = await stage();
    const { id } = await create({ cron: "*/10 * * * * *" });
    const [execution] = (await first.claim(AT, 1)).executions;
    await first.begin();
    await first.change(AT, { id, action: "pause", replan: true });
    const advancing = second.settle(
      AT,
      [],
      [{ schedule_id: id, execution_id: execution.id, next: AT + 10 * SECOND, runs: 1 }],
    );
    await first.untilSomeoneWaits();
    await first.commit();
    expect((await advancing).due).toEqual([]);
    expect(await world.sql("select status from tickless.executions")).toEqual([{ status: "running" }]);
  });

  it("a row that a claim took while a pause waited is held when it is handed back", async () => {
    const { ok, create, until, history, first, second } = await stage();
    const { id } = await create({ run_at: "10s" });
    await until(10 * SECOND);
    await first.begin();
    const [execution] = (await first.claim(AT, 1)).executions;
    const pausing = ok("POST", `/schedules/${id}/pause`);
    await second.untilSomeoneWaits();
    await first.commit();
    await pausing;
    await first.settle(AT, [first.outcome(execution, AT, { status: "pending", unstarted: true, due_at: AT })], []);
    expect(await history(id)).toMatchObject([{ status: "pending", waiting_for: "schedule_resume" }]);
  });

  it("a drain comes back for a row that an edit had locked", async () => {
    const { world, job, create, until, first } = await stage();
    await create({ run_at: "10s" });
    await until(10 * SECOND);
    await first.begin();
    await first.query("select from tickless.executions for update");
    world.intercept("postgres", async (call, proceed) => {
      const response = await proceed();
      if (call.body.includes("claim_due_executions")) await world.hold(first.commit());
      return response;
    });
    await world.tick();
    expect(job.arrivals().map(Math.floor)).toEqual([10]);
  });

  it.each(["parks", "finishes"])(
    "capacity that is freed while a row is being parked is used, if the first %s",
    async (does) => {
      const { createMany, first, second } = await stage({ max_concurrency: 1 });
      await createMany(2, { run_at: isoAt(10 * SECOND) });
      const [running, blocked] = (await first.claim(AT, 2)).executions;
      const outcomes = [
        first.outcome(blocked, AT, { status: "pending", parked: "capacity", gate: blocked.gate }),
        first.outcome(running, AT, { status: "success" }),
      ];
      if (does === "finishes") outcomes.reverse();
      await first.begin();
      await first.settle(AT, [outcomes[0]], []);
      const settling = second.settle(AT, [outcomes[1]], []);
      await first.untilSomeoneWaits();
      await first.commit();
      await settling;
      expect((await first.claim(AT, 2)).executions).toMatchObject([{ id: blocked.id, claimed_for: "deliver" }]);
    },
  );

  it("a settle locks the schedule before its execution, as a pause does", async () => {
    const { create, first, second } = await stage();
    const { id } = await create({ cron: "*/10 * * * * *" });
    const [execution] = (await first.claim(AT, 1)).executions;
    await first.begin();
    await first.query("select from tickless.schedules for no key update");
    const advance = { schedule_id: id, execution_id: execution.id, next: AT + 10 * SECOND, runs: 1 };
    const settling = second.settle(AT, [first.outcome(execution, AT, { status: "success" })], [advance]);
    await first.untilSomeoneWaits();
    await first.query("select from tickless.executions for update nowait");
    await first.commit();
    expect((await settling).settled).toBe(1);
  });

  it("two creates with one key, or one new url, make one of each", async () => {
    const { world, ok } = await stage();
    const body = { url: "https://new.example.com/", key: "same", run_at: "1h" };
    const answers = await Promise.all(Array.from({ length: 8 }, () => world.api("POST", "/schedules", body)));
    expect(answers.map(({ status }) => status).sort()).toEqual([...Array(7).fill(200), 201]);
    expect([(await ok("GET", "/schedules")).total, (await ok("GET", "/workflows")).total]).toEqual([1, 2]);
  });
});
