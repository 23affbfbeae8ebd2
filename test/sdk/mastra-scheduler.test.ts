// ticklessScheduler() against the real scheduler, on a virtual clock. `npm run test:mastra` has real processes and kills.
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { InMemoryStore } from "@mastra/core/storage";
import * as evented from "@mastra/core/workflows/evented";
import { beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import * as z from "zod";
import { ticklessScheduler } from "../../src/sdk/mastra.js";
import { defineWorkflow, serve } from "../../src/sdk/serve.js";
import { HOUR, isoAt, MINUTE, SECOND, START } from "../support/scenario.js";
import { counted, mastraOf, mastraScenario, workflowOf } from "./mastra-support.js";
import { muteErrors } from "./support.js";

const NEVER = "0 9 29 2 *";
const EACH_MINUTE = { cron: "* * * * *", timezone: "UTC" };

function agentOf(doGenerate) {
  const model = { specificationVersion: "v2", provider: "mock", modelId: "mock", supportedUrls: {}, doGenerate };
  return new Agent({ id: "helper", name: "Helper", instructions: "Help.", model, maxRetries: 0 });
}

describe("ticklessScheduler", () => {
  // Mastra imports its agent worker at first use, and virtual time would run on meanwhile.
  beforeAll(async () => {
    const mastra = mastraOf([], { scheduler: { enabled: true } });
    await mastra.startWorkers().then(() => mastra.stopWorkers());
  });

  it("fires crons, one-offs and bounded crons in Mastra's dialect, on the second", async () => {
    const { deploy, until, storage } = await mastraScenario();
    const schedule = [
      { id: "bounded", cron: "*/20 * * * * *", endAt: START + 45 * SECOND },
      { id: "once", runAt: START + 9500 },
      { id: "last", cron: "30 0 0 1 3 * 2027", timezone: "UTC" },
      { id: "odd", cron: "1 1 1-7 * +MON", timezone: "CET" },
    ];
    const { runs, workflow } = counted("w", { schedule });
    await deploy([workflow]);
    await until(2 * MINUTE);
    expect(runs.map(({ runId, at }) => [runId.replace(/^sched_wf_w__|_\d+$/g, ""), at / 1000])).toEqual([
      ["once", 10],
      ["bounded", 20],
      ["last", 30],
      ["bounded", 40],
      ["odd", 60],
    ]);
    const active = await storage.stores.schedules.listSchedules({ status: "active" });
    expect(active.map(({ id }) => id)).toEqual(["wf_w__odd"]);
  });

  it("fires a one-off that was paused past its time when it is resumed", async () => {
    const { deploy, until, world, executions } = await mastraScenario();
    const { runs, workflow } = counted();
    const { schedules } = (await deploy([workflow])).mastra;
    const { id } = await world.run(schedules.create({ workflowId: "w", runAt: START + 20 * SECOND }));
    await schedules.pause(id);
    await until(30 * SECOND);
    expect(runs).toEqual([]);
    await world.run(schedules.resume(id));
    await until(MINUTE);
    expect(runs).toHaveLength(1);
    expect((await executions()).map(({ status }) => status)).toEqual(["cancelled", "success"]);
  });

  it("does not save a schedule whose alarm Tickless refuses, nor one made in a preview", async () => {
    const { deploy, build, world } = await mastraScenario();
    await deploy([]);
    for (const [options, reason] of [
      [{ apiKey: "wrong" }, /could not set an alarm/],
      [{ production: false }, /preview deployment/],
    ]) {
      const { schedules } = build([counted().workflow], { options }).mastra;
      await expect(world.run(schedules.create({ workflowId: "w", ...EACH_MINUTE }))).rejects.toThrow(reason);
      expect(await schedules.list()).toEqual([]);
    }
  });

  it("syncs first for a schedule that is made before any request", async () => {
    const { build, mount, world, until } = await mastraScenario();
    const { runs, workflow } = counted();
    const { mastra, scheduler } = build([workflow]);
    mount(scheduler.fetch);
    await world.run(mastra.schedules.create({ workflowId: "w", runAt: START + 3 * SECOND, inputData: { n: 1 } }));
    await until(30 * SECOND);
    expect(runs).toMatchObject([{ at: 3000, inputData: { n: 1 } }]);
  });

  it("lets neither a preview nor an old build change the declared schedules", async () => {
    const { deploy, build, world } = await mastraScenario();
    vi.spyOn(console, "warn").mockImplementationOnce(() => {});
    const declaring = (cron) => [counted("w", { schedule: { cron } }).workflow];
    const { mastra } = await deploy(declaring(NEVER), { options: { deployedAt: START } });
    const others = [{ production: false }, { deployedAt: START - HOUR }];
    const states = [];
    for (const options of others)
      states.push((await world.run(build(declaring("* * * * *"), { options }).sync())).sync);
    expect(states).toEqual(["skipped", "outdated"]);
    expect((await mastra.schedules.get("wf_w")).cron).toBe(NEVER);
  });

  it("runs a fire that was claimed and cut off, also after the next one has been claimed", async () => {
    const { deploy, until, storage } = await mastraScenario();
    muteErrors();
    const { runs, workflow } = counted("w", { schedule: EACH_MINUTE });
    await deploy([workflow], { options: { defaults: { retry_delay_secs: 70 } } });
    vi.spyOn(storage.stores.schedules, "listTriggers").mockRejectedValueOnce(new Error("Gone"));
    await until(170 * SECOND);
    expect(runs.map(({ runId }) => runId)).toEqual([2, 1].map((n) => `sched_wf_w_${START + n * MINUTE}`));
  });

  it("does not run a fire that was never claimed once its schedule is paused", async () => {
    const { deploy, until, storage, executions } = await mastraScenario();
    muteErrors();
    const { runs, workflow } = counted("w", { schedule: EACH_MINUTE });
    const { mastra } = await deploy([workflow]);
    vi.spyOn(storage.stores.schedules, "updateScheduleNextFire").mockRejectedValueOnce(new Error("Gone"));
    await until(62 * SECOND);
    await mastra.schedules.pause("wf_w");
    await until(2 * MINUTE);
    expect(runs).toEqual([]);
    expect(await executions()).toMatchObject([{ status: "cancelled" }, { status: "cancelled" }]);
  });

  it("leaves a fire to another scheduler that claims it first", async () => {
    const { deploy, until, storage } = await mastraScenario();
    const { runs, workflow } = counted("w", { schedule: EACH_MINUTE });
    await deploy([workflow]);
    const store = storage.stores.schedules;
    const claim = store.updateScheduleNextFire.bind(store);
    vi.spyOn(store, "updateScheduleNextFire").mockImplementationOnce((...args) => claim(...args).then(() => false));
    await until(130 * SECOND);
    expect(runs.map(({ at }) => at)).toEqual([2 * MINUTE]);
  });

  it("records input that the workflow refuses, and a workflow that is gone, and goes on", async () => {
    const { deploy, until, world, executions, storage } = await mastraScenario();
    const { mastra } = await deploy([counted("w", { inputSchema: z.object({ n: z.number() }) }).workflow]);
    for (const workflowId of ["w", "gone"]) {
      await world.run(mastra.schedules.create({ id: workflowId, workflowId, ...EACH_MINUTE }));
    }
    await until(115 * SECOND);
    expect((await executions()).map(({ status, attempts }) => [status, attempts.length])).toEqual([
      ["failed", 1],
      ["failed", 3],
    ]);
    for (const [id, error] of [
      ["schedule_w", /^inputData\.n/],
      ["schedule_gone", /no workflow "gone"/],
    ]) {
      const triggers = await storage.stores.schedules.listTriggers(id);
      expect(triggers).toMatchObject([{ outcome: "failed", error: expect.stringMatching(error) }]);
      expect((await mastra.schedules.get(id)).nextFireAt).toBe(START + 2 * MINUTE);
    }
  });

  it("runs an agent with Mastra's hooks, and does not retry its failure", async () => {
    const { deploy, until, world, executions, site } = await mastraScenario();
    const usage = { inputTokens: 1, outputTokens: 1, totalTokens: 2 };
    const model = vi.fn(() => Promise.reject(new Error("No credit")));
    model.mockResolvedValueOnce({ content: [{ type: "text", text: "Hi" }], finishReason: "stop", usage, warnings: [] });
    const hooks = { prepare: () => ({ prompt: "Prepared" }), onFinish: vi.fn(), onError: vi.fn() };
    const { mastra, scheduler } = await deploy([], { agents: { helper: agentOf(model) }, schedules: hooks });
    site.respond(({ url, method, headers, text: body }) =>
      world.hold(scheduler.fetch(new Request(url, { method, headers, body }))),
    );
    await world.run(mastra.schedules.create({ id: "a", agentId: "helper", prompt: "Stored", ...EACH_MINUTE }));
    await until(170 * SECOND);
    expect(JSON.stringify(model.mock.calls[0][0].prompt)).toContain("Prepared");
    expect(hooks.onFinish.mock.calls).toMatchObject([[{ runId: `sched_agent_a_${START + MINUTE}` }]]);
    expect(hooks.onError).toHaveBeenCalledOnce();
    expect(await executions()).toMatchObject([
      { result: { outcome: "succeeded", text: "Hi" }, run_url: new URL("/workflows/schedules/agent_a", site.url).href },
      { status: "failed", error: "HTTP 500: No credit", attempts: { length: 1 } },
    ]);
  });

  it("finishes a run on the evented engine", async () => {
    const { deploy, until, world, executions, mount } = await mastraScenario();
    const workflow = workflowOf("w", async () => ({ n: 1 }), { schedule: { runAt: START + 20 * SECOND } }, evented);
    const { scheduler } = await deploy([workflow], { options: { studioUrl: "https://studio.example.com/" } });
    mount((request) => world.hold(scheduler.fetch(request)));
    await until(30 * SECOND);
    const run_url = `https://studio.example.com/workflows/w/graph/sched_wf_w_${START + 20 * SECOND}`;
    expect(await executions()).toMatchObject([{ status: "success", result: { n: 1 }, run_url }]);
  });

  it("brings the end of a resumed run to the history", async () => {
    const { deploy, until, world, executions } = await mastraScenario();
    const execute = async ({ resumeData, suspend }) => resumeData ?? suspend({});
    const { mastra } = await deploy([workflowOf("w", execute, { schedule: { runAt: START + 20 * SECOND } })]);
    await until(30 * SECOND);
    expect(await executions()).toMatchObject([{ status: "suspended" }]);
    const run = await mastra.getWorkflowById("w").createRun({ runId: `sched_wf_w_${START + 20 * SECOND}` });
    await world.run(run.resume({ step: "step", resumeData: { approved: true } }));
    expect(await executions()).toMatchObject([{ status: "success", result: { approved: true } }]);
  });

  it("repairs what no hook saw: another program's schedule, a cancelled run and a resumed one that died", async () => {
    const { deploy, until, world, executions, storage } = await mastraScenario();
    const execute = vi.fn(async ({ resumeData, suspend }) => resumeData ?? suspend({}));
    const { runs, workflow } = counted();
    const { mastra } = await deploy([workflow, workflowOf("waits", execute)]);
    const { id } = await world.run(mastra.schedules.create({ workflowId: "waits", cron: NEVER }));
    const suspended = [];
    for (const seconds of [5, 10, 15]) {
      const { claimId } = await world.run(mastra.schedules.run(id));
      await until(seconds * SECOND);
      suspended.push(await mastra.getWorkflowById("waits").createRun({ runId: claimId }));
    }
    await suspended[0].cancel();
    execute.mockImplementationOnce(() => new Promise(() => {})).mockImplementationOnce(async () => "restarted");
    void suspended[1].resume({ resumeData: {} });
    await vi.waitFor(() => expect(execute).toHaveBeenCalledTimes(4));
    const row = { id: "other", target: { type: "workflow", workflowId: "w" }, cron: NEVER, status: "active" };
    const store = storage.stores.schedules;
    await Object.getPrototypeOf(store).createSchedule.call(store, { ...row, nextFireAt: START + HOUR });

    await deploy([workflow, workflowOf("waits", execute)]).then(() => until(6 * HOUR + MINUTE));
    const statuses = (await executions()).map(({ status }) => status);
    expect(statuses).toEqual(["cancelled", "success", "suspended", "success"]);
    expect(runs).toHaveLength(1);
  });

  it("refuses runAt on a storage adapter that would drop it", async () => {
    const { deploy, world, storage } = await mastraScenario();
    const store = storage.stores.schedules;
    const create = store.createSchedule.bind(store);
    store.createSchedule = ({ runAt, ...row }) => create(row);
    const { schedules } = (await deploy([counted().workflow])).mastra;
    const creating = world.run(schedules.create({ workflowId: "w", runAt: START + HOUR }));
    await expect(creating).rejects.toThrow(/does not keep runAt/);
    expect(await schedules.list()).toEqual([]);
  });

  it("takes over the schedules that its app had declared in Tickless, and goes on serving those made through the API", async () => {
    const { deploy, until, mount, options, create, world } = await mastraScenario();
    const { runs, workflow } = counted("w", { schedule: EACH_MINUTE });
    const declared = defineWorkflow({
      id: "w",
      schedule: EACH_MINUTE,
      run: () => void runs.push({ at: Date.now() - START }),
    });
    await world.run(mount(serve({ ...options, workflows: [declared] })).sync());
    await create({ workflow_id: "w", run_at: isoAt(150 * SECOND) });
    await until(90 * SECOND);
    await deploy([workflow]);
    await until(190 * SECOND);
    expect(runs.map(({ at }) => at / 1000)).toEqual([60, 120, 150, 180]);
  });
});

describe("at its start, ticklessScheduler", () => {
  it("names the supported versions when Mastra lacks an interface", () => {
    const registering = () => ticklessScheduler({ app: "a" }).__registerMastra(Object.create({ getStorage() {} }));
    expect(registering).toThrow(/has no .*mastra\.registerDeclarativeSchedules.* supports @mastra\/core 1\.85\.0/);
  });

  it("names a missing app, and the settings that would keep schedules from firing", async () => {
    expect(() => ticklessScheduler({})).toThrow(/app: must be/);
    const { build, world } = await mastraScenario();
    const { scheduler } = build([], { scheduler: { enabled: false } });
    await expect(world.run(scheduler.sync())).rejects.toThrow(/Remove scheduler: \{ enabled: false \}/);
    vi.stubEnv("MASTRA_WORKERS", "false");
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(() => ticklessScheduler({ app: "a" })).toThrow(/MASTRA_WORKERS/);
  });

  it.each([
    [undefined, true],
    ["https://tickless.example.com", true],
    ["http://127.0.0.1:8787", false],
  ])("under mastra dev with the Tickless %s, keeps Mastra's own loop: %s", async (ticklessUrl, isOwn) => {
    vi.stubEnv("MASTRA_DEV", "true");
    const info = vi.spyOn(console, "info").mockImplementation(() => {});
    const workers = [ticklessScheduler({ app: "a", ticklessUrl, autoSync: false })];
    const mastra = new Mastra({ logger: false, storage: new InMemoryStore(), workers });
    onTestFinished(() => {
      vi.unstubAllEnvs();
      info.mockRestore();
      return mastra.stopWorkers();
    });
    await mastra.startWorkers();
    expect([Boolean(mastra.scheduler?.isRunning), info.mock.calls.length > 0]).toEqual([isOwn, isOwn]);
  });
});
