import { MastraClient } from "@mastra/client-js";
import { describe, expect, it } from "vitest";
import { SECRET } from "../sdk/support.js";
import { answer, HOUR, MINUTE, SECOND, START, scenario } from "../support/scenario.js";

async function setUp() {
  const base = await scenario();
  const { TICKLESS_URL, TICKLESS_API_KEY } = base.world.env;
  const clientFor = (key) =>
    new MastraClient({ baseUrl: TICKLESS_URL, headers: { authorization: `Bearer ${key}` }, retries: 0 });
  return { ...base, clientFor, mastra: clientFor(TICKLESS_API_KEY) };
}

describe("Mastra's client", () => {
  it("reads, pauses, resumes and runs a declared schedule under either spelling of its id", async () => {
    const { mastra, ok, world, until } = await setUp();
    const schedule = [{ id: "eu west_1", cron: "0 * * * *", params: { n: 1 } }];
    await ok("PUT", "/apps/shop", {
      url: world.consumer().url,
      secret: SECRET,
      workflows: [{ id: "daily_report", schedule }],
    });
    const id = "wf_daily%5Freport__eu%20west%5F1";
    const expected = {
      id,
      workflowId: "daily_report",
      cron: "0 * * * *",
      timezone: "UTC",
      status: "active",
      nextFireAt: START + HOUR,
      inputData: { n: 1 },
      createdAt: START,
      updatedAt: START,
    };
    expect(await mastra.listSchedules({ workflowId: "daily_report", status: "active" })).toEqual({
      schedules: [expected],
    });
    for (const spelling of [id, "wf_daily_report__eu west_1"]) {
      expect(await mastra.getSchedule(spelling)).toEqual(expected);
      expect((await mastra.pauseSchedule(spelling)).status).toBe("paused");
      expect((await mastra.listSchedules({ status: "active" })).schedules).toEqual([]);
      expect((await mastra.resumeSchedule(spelling)).status).toBe("active");
    }
    const { claimId, ...run } = await mastra.runSchedule(id);
    expect(run).toEqual({ scheduleId: id, scheduledFireAt: START });
    await until(5 * SECOND);
    expect((await mastra.listScheduleTriggers(id)).triggers).toMatchObject([
      { scheduleId: id, runId: claimId, outcome: "published", triggerKind: "manual", run: { status: "success" } },
    ]);
    expect(await mastra.getSchedule(id)).toMatchObject({ lastRunId: claimId, lastRun: { status: "success" } });
    await expect(mastra.updateSchedule(id, { cron: "* * * * *" })).rejects.toMatchObject({ status: 409 });
    await expect(mastra.deleteSchedule(id)).rejects.toMatchObject({ status: 409 });
    await expect(mastra.getSchedule("wf_100%")).rejects.toMatchObject({ status: 404 });
  });

  it("creates, updates and deletes a workflow's schedule, and filters its triggers", async () => {
    const { mastra, job, until } = await setUp();
    const content = {
      inputData: { n: 1 },
      initialState: { s: 1 },
      requestContext: { r: 1 },
      metadata: { m: 1 },
      resourceId: "u",
    };
    const made = await mastra.createSchedule({ id: "nightly", workflowId: "job", cron: "* * * * *", ...content });
    expect(made).toMatchObject({ id: "nightly", timezone: "UTC", nextFireAt: START + MINUTE, ...content });
    const unnamed = await mastra.createSchedule({ workflowId: "job", cron: "0 9 * * *" });
    expect(await mastra.getSchedule(unnamed.id)).toEqual(unnamed);
    expect((await mastra.listSchedules({ resourceId: "u" })).schedules).toEqual([made]);
    await until(2 * MINUTE + SECOND);
    job.respond(answer(200, { "tickless-status": "canceled" }));
    await until(3 * MINUTE + SECOND);

    const minutes = async (query) =>
      (await mastra.listScheduleTriggers("nightly", query)).triggers.map(
        ({ actualFireAt }) => (actualFireAt - START) / MINUTE,
      );
    expect(await minutes({ limit: 2 })).toEqual([3, 2]);
    expect(await minutes({ fromActualFireAt: START + 2 * MINUTE, toActualFireAt: START + 3 * MINUTE })).toEqual([2]);
    expect(
      await mastra.updateSchedule("nightly", { cron: "0 0 * * *", metadata: { m: 2 }, status: "paused" }),
    ).toMatchObject({
      ...content,
      cron: "0 0 * * *",
      metadata: { m: 2 },
      status: "paused",
      lastRun: { status: "canceled" },
    });
    await mastra.deleteSchedule("nightly");
    expect((await mastra.listSchedules()).schedules).toEqual([unnamed]);
  });

  it("gets a clear refusal for agents and for bad input", async () => {
    const { mastra } = await setUp();
    const { id } = await mastra.createSchedule({ workflowId: "job", cron: "0 9 * * *" });
    for (const [act, words] of [
      [() => mastra.createSchedule({ agentId: "a", cron: "0 9 * * *", prompt: "Hi" }), "schedules for agents"],
      [() => mastra.listSchedules({ agentId: "a" }), "schedules for agents"],
      [() => mastra.updateSchedule(id, { prompt: "Hi" }), "schedules for agents"],
      [() => mastra.createSchedule({ workflowId: "job", cron: "often" }), "cron: "],
      [() => mastra.createSchedule({ workflowId: "job", cron: "0 9 * * *", id: "wf_x" }), "id: starts with wf_"],
    ]) {
      await expect(act()).rejects.toMatchObject({ status: 400, message: expect.stringContaining(words) });
    }
  });

  it("is held to its key's permissions and scope, and gets ids that lead back", async () => {
    const { mastra, clientFor, create, ok } = await setUp();
    const [own, other] = [
      await create({ key: "k", every: "1h", tenant_id: "a" }),
      await create({ key: "k", every: "1h", tenant_id: "b" }),
    ];
    const reader = clientFor(
      (await ok("POST", "/keys", { name: "r", permissions: ["schedules:read"], tenant_id: "a" })).key,
    );
    expect((await reader.listSchedules()).schedules).toMatchObject([{ id: "k", cron: "" }]);
    expect((await mastra.listSchedules()).schedules.map(({ id }) => id)).toEqual([String(other.id), String(own.id)]);
    for (const method of ["getSchedule", "listScheduleTriggers"]) {
      await expect(reader[method](String(other.id))).rejects.toMatchObject({ status: 404 });
    }
    for (const method of ["pauseSchedule", "resumeSchedule", "runSchedule", "deleteSchedule", "updateSchedule"]) {
      await expect(reader[method]("k", {})).rejects.toMatchObject({ status: 403 });
    }
    await expect(reader.createSchedule({ workflowId: "job", cron: "0 9 * * *" })).rejects.toMatchObject({
      status: 403,
    });
    await expect(clientFor("wrong").listSchedules()).rejects.toMatchObject({ status: 401 });
  });
});
