import { describe, expect, it } from "vitest";
import { cloudflare, vercel } from "./runtimes.js";
import { cronAt, deploySite, secondsAhead } from "./site.js";

const NEVER = "0 9 29 2 *";
const declaring = (crons) => ({ DECLARED_CRONS: JSON.stringify(crons) });
/** Time for a few calls on a busy machine. A cron that reached Mastra after its second would wait for a year. */
const LEAD_SECS = 12;
const soon = () => ({ cron: cronAt(secondsAhead(LEAD_SECS)), timezone: "UTC" });
const twoSteps = (name) => ({ id: name, workflowId: "two-steps", inputData: { name } });
const asking = (name) => ({ id: name, agentId: "assistant", prompt: `About ${name}.` });

async function inThread(site, name) {
  const thread = { threadId: name, resourceId: "ada" };
  await site.client.createMemoryThread({ ...thread, agentId: "assistant" });
  return { ...asking(name), ...thread };
}

async function rolesIn(site, threadId) {
  const { messages } = await site.client.listThreadMessages(threadId, { agentId: "assistant" });
  return messages.map(({ role }) => role);
}

describe.each([
  ["Vercel", vercel],
  ["Cloudflare", cloudflare],
])("on %s", (_host, runtime) => {
  it("declared, run-time, agent and threaded schedules fire once each, and follow a redeploy", async (test) => {
    const site = await deploySite(runtime, test);
    const began = Date.now();
    await site.deploy(declaring({ moved: NEVER, removed: NEVER, paused: NEVER }));
    const deploySecs = Math.ceil((Date.now() - began) / 1000);
    await site.client.pauseSchedule("wf_declared__paused");

    const at = secondsAhead(3 * deploySecs + LEAD_SECS);
    const cron = cronAt(at);
    await site.deploy({ ...declaring({ moved: cron, paused: cron }), GREETER_CRON: cron });
    const made = [twoSteps("made"), asking("alone"), await inThread(site, "threaded")];
    for (const schedule of made) await site.client.createSchedule({ ...schedule, ...soon() });

    // Mastra's Cloudflare entry has no file-based agents.
    const fileBased = runtime === vercel ? ["fsa_greeter__morning"] : [];
    const firing = ["wf_declared__moved", "schedule_made", "agent_alone", "agent_threaded", ...fileBased];
    const { schedules } = await site.client.listSchedules();
    expect(schedules.map(({ id }) => id).sort()).toEqual([...firing, "wf_declared__odd", "wf_declared__paused"].sort());
    const [declared, , alone, threaded] = await Promise.all(firing.map((id) => site.ended(id)));

    const runId = `sched_wf_declared__moved_${at}`;
    expect(site.reached("declared step", "moved")).toEqual([runId]);
    expect(declared).toMatchObject({
      result: { name: "moved" },
      run_url: `${site.url}/workflows/declared/graph/${runId}`,
    });
    expect(await site.triggers("wf_declared__moved")).toMatchObject([{ runId, run: { status: "success" } }]);
    expect(site.reached("second step", "made")).toHaveLength(1);
    for (const name of ["alone", "threaded"]) {
      expect(site.reached("model", name)).toHaveLength(1);
      expect(await site.triggers(`agent_${name}`)).toMatchObject([{ outcome: "succeeded" }]);
    }
    expect(site.reached("model", "file-based")).toHaveLength(fileBased.length);
    expect([alone.result.text, threaded.result.text]).toEqual(["Done.", "Done."]);
    expect(await rolesIn(site, "threaded")).toEqual(["signal", "assistant"]);
    expect(site.reached("declared step", "paused")).toEqual([]);
    expect((await site.client.getSchedule("wf_declared__moved")).nextFireAt).toBeGreaterThan(at + 86_400_000);
  });

  it.concurrent("pause holds a fire back, resume brings the next, and run now adds one", async (test) => {
    const site = await deploySite(runtime, test);
    await site.deploy();
    const { id } = await site.client.createSchedule({ ...twoSteps("held"), cron: NEVER });
    await site.client.updateSchedule(id, soon());
    await site.client.pauseSchedule(id);
    await site.ended(id, "cancelled");
    expect(site.reached("first step", "held")).toEqual([]);

    await site.client.updateSchedule(id, { ...soon(), status: "paused" });
    await site.client.resumeSchedule(id);
    await site.ended(id);
    expect(site.reached("second step", "held")).toHaveLength(1);

    const agent = await site.client.createSchedule({ ...asking("now"), cron: NEVER });
    await site.client.runSchedule(agent.id);
    await site.ended(agent.id);
    expect(site.reached("model", "now")).toHaveLength(1);
    expect(await site.triggers(agent.id)).toMatchObject([{ triggerKind: "manual", outcome: "succeeded" }]);
  });

  it.concurrent("a suspended run ends in Tickless when it is resumed through Mastra's API", async (test) => {
    const site = await deploySite(runtime, test);
    await site.deploy();
    const { id } = await site.client.createSchedule({ workflowId: "approval", inputData: { name: "a" }, cron: NEVER });
    const { claimId: runId } = await site.client.runSchedule(id);
    await site.ended(id, "suspended");

    const run = await site.client.getWorkflow("approval").createRun({ runId });
    await run.resumeAsync({ step: "approve", resumeData: { name: "yes" } });
    expect(await site.executions(id)).toMatchObject([{ status: "success", result: { name: "yes" } }]);
    expect(site.reached("approved", "yes")).toEqual([runId]);
  });

  it.concurrent("a run that is killed midway restarts under its id, from the step it was in", async (test) => {
    const site = await deploySite(runtime, test);
    await site.deploy();
    site.killAt("second step", "midway");
    const { id, nextFireAt } = await site.client.createSchedule({ ...twoSteps("midway"), ...soon() });
    await site.ended(id);
    const runId = `sched_${id}_${nextFireAt}`;
    expect(site.reached("first step", "midway")).toEqual([runId]);
    expect(site.reached("second step", "midway")).toEqual([runId, runId]);
    expect(await site.triggers(id)).toMatchObject([{ runId, run: { status: "success" } }]);
  });
});

it("on Cloudflare, one isolate runs several fires in the same second", async (test) => {
  const site = await deploySite(cloudflare, test);
  await site.deploy();
  site.keepsWarm = true;
  const made = [twoSteps("a"), twoSteps("b"), await inThread(site, "c"), await inThread(site, "d")];
  const timing = soon();
  const ids = [];
  for (const schedule of made) {
    ids.push((await site.client.createSchedule({ ...schedule, ...timing })).id);
  }
  await Promise.all(ids.map((id) => site.ended(id)));
  for (const name of ["a", "b"]) expect(site.reached("first step", name)).toHaveLength(1);
  for (const name of ["c", "d"]) expect(await rolesIn(site, name)).toEqual(["signal", "assistant"]);
});

describe.concurrent("on Vercel, no fire is lost or doubled by a kill", () => {
  it("between Mastra's write and the alarm", async (test) => {
    const site = await deploySite(vercel, test);
    await site.deploy();
    site.killAt("after write", "schedule_written");
    await expect(site.client.createSchedule({ ...twoSteps("written"), ...soon() })).rejects.toThrow(/502/);
    // Nothing calls the app now but Tickless.
    await site.ended("schedule_written");
    expect(site.reached("second step", "written")).toHaveLength(1);
  });

  it.for(["before claim", "after claim"])("%s", async (point, test) => {
    const site = await deploySite(vercel, test);
    await site.deploy();
    site.killAt(point, "schedule_claimed");
    const { id, nextFireAt } = await site.client.createSchedule({ ...twoSteps("claimed"), ...soon() });
    expect((await site.ended(id)).attempts.length).toBeGreaterThan(1);
    expect(site.reached("first step", "claimed")).toEqual([`sched_${id}_${nextFireAt}`]);
    expect(await site.triggers(id)).toHaveLength(1);
  });

  it("while a threaded agent waits for its model", async (test) => {
    const site = await deploySite(vercel, test);
    await site.deploy();
    site.killAt("model", "cut");
    const { id, nextFireAt } = await site.client.createSchedule({ ...(await inThread(site, "cut")), ...soon() });
    await site.ended(id);
    expect(site.reached("model", "cut")).toHaveLength(2);
    expect(await site.triggers(id)).toMatchObject([{ outcome: "succeeded", runId: `sched_${id}_${nextFireAt}` }]);
    expect(await rolesIn(site, "cut")).toEqual(["signal", "assistant"]);
  });

  it("between the end of a run and the answer", async (test) => {
    const site = await deploySite(vercel, test);
    await site.deploy();
    const made = [twoSteps("ended"), asking("answered")];
    const ids = ["schedule_ended", "agent_answered"];
    for (const id of ids) site.killBeforeAnswer(id);
    for (const schedule of made) await site.client.createSchedule({ ...schedule, ...soon() });
    for (const id of ids) {
      const { attempts, run_url } = await site.ended(id);
      expect(attempts.length).toBeGreaterThan(1);
      expect(run_url).toContain(site.url);
    }
    expect([site.reached("second step", "ended").length, site.reached("model", "answered").length]).toEqual([1, 1]);
  });
});
