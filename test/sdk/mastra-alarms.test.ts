// What happens to a Mastra schedule when one of its alarms is withdrawn or late, and what a sync says of Mastra's table.
import { beforeAll, describe, expect, it } from "vitest";
import { isoAt, MINUTE, SECOND, START } from "../support/scenario.js";
import { counted, mastraOf, mastraScenario } from "./mastra-support.js";

// Mastra imports its agent worker at first use, and virtual time would run on meanwhile.
beforeAll(async () => {
  const mastra = mastraOf([], { scheduler: { enabled: true } });
  await mastra.startWorkers().then(() => mastra.stopWorkers());
});

async function running(schedule) {
  const base = await mastraScenario();
  const { runs, workflow } = counted("w", { schedule });
  const restart = () => base.deploy([workflow]);
  await restart();
  const alarms = async () => (await base.client.listSchedules({ workflow_id: "mastra:shop" })).schedules;
  const history = async () => (await base.storage.stores.schedules.listTriggers("wf_w")).reverse();
  return {
    ...base,
    restart,
    alarms,
    alarmAt: async (offset) => (await alarms()).find(({ params }) => params.run_id && params.at === START + offset),
    /** The second that each run was for, and the second in which it ran. */
    fired: () => runs.map(({ runId, at }) => [(Number(/\d+$/.exec(runId)) - START) / 1000, Math.floor(at / 1000)]),
    unfired: async () => (await history()).filter(({ outcome }) => outcome === "skipped"),
  };
}

const onTime = (...seconds) => seconds.map((second) => [second, second]);

describe.each([
  ["skipping an alarm", ({ client }, id) => client.skipSchedule(id, {})],
  ["cancelling an alarm", ({ client }, id) => client.cancelSchedule(id)],
])("%s", (_name, withdraw) => {
  it("stops that one fire, also through a restart", async () => {
    const app = await running({ cron: "* * * * *" });
    await withdraw(app, (await app.alarmAt(MINUTE)).id);
    await app.until(130 * SECOND);
    await withdraw(app, (await app.alarmAt(4 * MINUTE)).id);
    for (const seconds of [190, 250]) await app.until(seconds * SECOND).then(app.restart);
    await app.until(310 * SECOND);
    expect(app.fired()).toEqual(onTime(120, 180, 300));
    expect((await app.unfired()).map(({ scheduledFireAt }) => scheduledFireAt - START)).toEqual([MINUTE, 4 * MINUTE]);
  });
});

describe("a Mastra schedule", () => {
  it("ends if its last alarm is cancelled", async () => {
    const app = await running({ runAt: START + MINUTE });
    await app.client.cancelSchedule((await app.alarmAt(MINUTE)).id);
    await app.until(70 * SECOND);
    const { mastra } = await app.restart();
    await app.until(2 * MINUTE);
    expect(app.fired()).toEqual([]);
    expect((await mastra.schedules.get("wf_w")).status).toBe("completed");
  });

  it("drops a fire whose waiting retry is cancelled", async () => {
    const app = await running({ cron: "* * * * *" });
    app.site.respond(() => new Response(null, { status: 503 }));
    await app.until(62 * SECOND);
    await app.client.cancelExecution((await app.alarmAt(MINUTE)).last_execution.id);
    await app.restart();
    await app.until(130 * SECOND);
    expect(app.fired()).toEqual(onTime(120));
  });

  it("runs a snoozed fire later, and the others on time", async () => {
    const app = await running({ cron: "* * * * *" });
    await app.client.snoozeSchedule((await app.alarmAt(MINUTE)).id, { until: isoAt(150 * SECOND) });
    await app.until(190 * SECOND);
    expect(app.fired()).toEqual([...onTime(120), [60, 150], ...onTime(180)]);
  });

  it("gets a new alarm for one that was outdated, and that another program has made due again", async () => {
    const app = await running({ runAt: START + 20 * SECOND });
    const store = app.storage.stores.schedules;
    const write = (status) => Object.getPrototypeOf(store).updateSchedule.call(store, "wf_w", { status });
    app.site.respond(() => new Response(null, { status: 503 }));
    await write("paused");
    await app.until(21 * SECOND).then(app.restart);
    await app.until(MINUTE);
    await write("active").then(app.restart);
    await app.until(70 * SECOND);
    expect(app.fired().map(([second]) => second)).toEqual([20]);
  });

  it("goes on as soon as the app is back, and records what was missed", async () => {
    const app = await running({ cron: "*/5 * * * * *" });
    await app.until(7 * SECOND);
    app.site.respond(() => new Response(null, { status: 503 }));
    await app.until(202 * SECOND).then(app.restart);
    await app.until(217 * SECOND);
    expect(app.fired()).toEqual(onTime(5, 205, 210, 215));
    expect(await app.unfired()).toMatchObject([
      { scheduledFireAt: START + 15 * SECOND, error: expect.stringContaining("Missed every fire") },
    ]);
    const missed = (await app.alarms()).filter(({ last_execution }) => last_execution?.status === "missed");
    expect(missed).toMatchObject([{ label: "wf_w", last_execution: { scheduled_for: isoAt(15 * SECOND) } }]);

    // The first fire of the outage runs at its alarm's retry.
    await app.until(6 * MINUTE);
    expect(app.fired().filter(([second]) => second > 5 && second < 205)).toEqual([[10, expect.any(Number)]]);
  });
});

it("a sync reports what it changes in Mastra, and a dry run reports the same and changes nothing", async () => {
  const { deploy, build, world, storage, client } = await mastraScenario();
  const declaring = (crons) => [
    counted("w", { schedule: Object.entries(crons).map(([id, cron]) => ({ id, cron })) }).workflow,
  ];
  await deploy(declaring({ same: "0 1 * * *", moved: "0 2 * * *", gone: "0 3 * * *" }));
  const { scheduler } = build(declaring({ same: "0 1 * * *", moved: "0 4 * * *", added: "0 5 * * *" }));
  const stored = async () =>
    structuredClone([await storage.stores.schedules.listSchedules(), await client.listSchedules()]);
  const before = await stored();
  const report = {
    created: ["wf_w__added"],
    updated: ["wf_w__moved"],
    deleted: ["wf_w__gone"],
    unchanged: ["wf_mastra:shop", "wf_w__same"],
  };
  expect(await world.run(scheduler.sync({ dryRun: true }))).toEqual(report);
  expect(await stored()).toEqual(before);
  expect(await world.run(scheduler.sync())).toEqual(report);
});
