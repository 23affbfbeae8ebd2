import { describe, expect, it } from "vitest";
import { commandLine } from "../cli/support.js";
import { answer, HOUR, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";

const failsFirst = ({ json }) => new Response(null, { status: json.data.attempt === 1 ? 503 : 200 });
const HELD = { status: "pending", waiting_for: "schedule_resume", next_attempt_at: null };

/** A scenario whose consumer takes five seconds over a first attempt, and then gives this answer. */
async function slowScenario(respond = answer(503), options = {}) {
  const made = await scenario({
    ...options,
    async handler({ json }) {
      if (json.data.attempt > 1) return new Response();
      await made.world.sleep(5 * SECOND);
      return respond();
    },
  });
  return made;
}

describe("a pause holds", () => {
  it("a waiting retry, at no cost and with no alarm, and the resume adds no second run", async () => {
    const { world, ok, job, create, until, history, read } = await scenario({ handler: failsFirst });
    const { id } = await create({ run_at: "1s", retry_delay_secs: 600 });
    await until(5 * SECOND);
    await ok("POST", `/schedules/${id}/pause`);
    const wakes = () => world.invocations.filter(({ kind }) => kind === "wake").length;
    const before = wakes();
    await until(15 * MINUTE);
    // A timer that is alone had armed the retry's second before the pause, and finds nothing there.
    expect(wakes()).toBe(before + Number(world.wakeups === "timer"));
    expect(await history(id)).toMatchObject([HELD]);
    expect(await ok("GET", "/schedules/metrics")).toMatchObject({ waiting: 0, retrying: 0 });

    await ok("POST", `/schedules/${id}/resume`);
    await until(16 * MINUTE);
    expect(job.arrivals().map(Math.floor)).toEqual([1, 901]);
    expect(await history(id)).toMatchObject([{ status: "success", attempts: [{ http_status: 503 }, {}] }]);
    expect((await read(id)).status).toBe("completed");
  });

  it("a retry that is not due yet to its own time, also through a second pause", async () => {
    const { ok, job, create, until, history } = await scenario({ handler: failsFirst });
    const { id } = await create({ run_at: "1s", retry_delay_secs: 60 });
    await until(5 * SECOND);
    const [{ next_attempt_at }] = await history(id);
    for (const action of ["pause", "pause", "resume"]) await ok("POST", `/schedules/${id}/${action}`);
    await until(2 * MINUTE);
    expect(new Date(job.requests[1].at).toISOString()).toBe(next_attempt_at);
  });

  it.each([
    ["retry", answer(503)],
    ["consumer's snooze", answer(200, { "tickless-status": "snoozed", "retry-after": "10" })],
  ])("the %s of a request that was in flight, until its own end", async (_, respond) => {
    const { ok, job, create, until, history } = await slowScenario(respond);
    const { id } = await create({ run_at: "1s" });
    await until(3 * SECOND);
    await ok("POST", `/schedules/${id}/pause`, { until: isoAt(MINUTE) });
    await until(50 * SECOND);
    expect(await history(id)).toMatchObject([HELD]);
    await until(2 * MINUTE);
    expect(job.arrivals().map(Math.floor)).toEqual([1, 60]);
  });

  it("queued runs in their order, and leaves no backlog of its own", async () => {
    const { ok, job, create, until, read } = await scenario({
      handler: () => new Response(null, { status: job.requests.length === 1 ? 503 : 200 }),
    });
    const { id } = await create({ every: "10s", overlap: "queue", retry_delay_secs: 40, max_runs: 4 });
    await until(35 * SECOND);
    await ok("POST", `/schedules/${id}/pause`);
    await until(95 * SECOND);
    await ok("POST", `/schedules/${id}/resume`);
    await until(3 * MINUTE);
    const sent = job.requests.map(({ json }) => json.data.scheduled_for);
    expect(sent).toEqual([10, 10, 20, 30, 100].map((second) => isoAt(second * SECOND)));
    expect(await read(id)).toMatchObject({ status: "completed", run_count: 4 });
  });

  it("a run in a limit's queue, which then takes no turn from others", async () => {
    const { ok, job, create, until } = await scenario({ workflow: { limits: [{ rate: 1, per: "20s" }] } });
    const ids = [];
    for (const run_at of ["1s", "2s", "3s"]) ids.push((await create({ run_at })).id);
    await until(5 * SECOND);
    await ok("POST", `/schedules/${ids[1]}/pause`, { until: isoAt(MINUTE) });
    await until(2 * MINUTE);
    expect(job.requests.map(({ json }) => json.data.schedule_id)).toEqual([ids[0], ids[2], ids[1]]);
    expect(job.arrivals().map(Math.floor)).toEqual([1, 21, 60]);
  });

  it.each([
    ["before its time", 5, 30, 40],
    ["after its time", 5, 60, 61],
    ["that has replaced its run", 20, 60, 61],
  ])("a one-off's snooze, with a resume %s", async (_, pauseAt, resumeAt, sentAt) => {
    const { ok, job, create, until, read } = await scenario();
    const { id } = await create({ run_at: "10s" });
    await ok("POST", `/schedules/${id}/snooze`, { until: "40s" });
    await until(pauseAt * SECOND);
    const paused = await ok("POST", `/schedules/${id}/pause`);
    expect(paused).toMatchObject({ snoozed_until: isoAt(40 * SECOND), next_run_at: null });
    expect((await ok("GET", "/occurrences")).occurrences).toEqual([]);
    await until(resumeAt * SECOND);
    await ok("POST", `/schedules/${id}/resume`);
    await until(2 * MINUTE);
    expect(job.arrivals().map(Math.floor)).toEqual([sentAt]);
    expect((await read(id)).status).toBe("completed");
  });

  it("a snooze in the agenda, which shows it at the pause's end", async () => {
    const { ok, create } = await scenario({ ticks: false });
    const { id } = await create({ run_at: "10s" });
    await ok("POST", `/schedules/${id}/snooze`, { until: "40s" });
    await ok("POST", `/schedules/${id}/pause`, { until: "1h" });
    expect((await ok("GET", "/occurrences")).occurrences).toMatchObject([
      { scheduled_for: isoAt(HOUR), snoozed: true },
    ]);
  });

  it("a late automatic retry, although occurrences pass meanwhile", async () => {
    const { ok, job, create, until } = await scenario({ handler: answer(503) });
    const { id } = await create({ cron: "*/5 * * * *", retry_delay_secs: 1 });
    await until(6 * MINUTE);
    await ok("POST", `/schedules/${id}/pause`, { until: isoAt(17 * MINUTE) });
    const before = job.requests.length;
    await until(17 * MINUTE + SECOND);
    expect(before).toBeGreaterThan(4);
    expect(job.arrivals().slice(before).map(Math.floor)).toEqual([17 * 60]);
  });

  it("a retry through a move to another workflow", async () => {
    const { ok, addWorkflow, create, until } = await scenario({ handler: answer(503) });
    const other = await addWorkflow("other");
    const { id } = await create({ run_at: "1s" });
    await until(5 * SECOND);
    await ok("POST", `/schedules/${id}/pause`, { until: isoAt(MINUTE) });
    await ok("PATCH", `/schedules/${id}`, { workflow_id: "other" });
    await until(2 * MINUTE);
    expect(other.arrivals().map(Math.floor)).toEqual([60]);
  });

  it("a manual run of a one-off whose own run then succeeds", async () => {
    const { ok, job, create, until, read } = await slowScenario(answer(200));
    const { id } = await create({ run_at: "1s", overlap: "queue" });
    await until(2 * SECOND);
    await ok("POST", `/schedules/${id}/trigger`);
    await ok("POST", `/schedules/${id}/pause`, { until: isoAt(MINUTE) });
    await until(2 * MINUTE);
    expect(job.arrivals().map(Math.floor)).toEqual([1, 60]);
    expect((await read(id)).status).toBe("completed");
  });
});

it("a run that is triggered during a pause passes held work and is retried, until a further pause", async () => {
  const { ok, job, create, until, history } = await scenario({ handler: answer(503) });
  const { id } = await create({ run_at: "1s", overlap: "skip" });
  await until(5 * SECOND);
  await ok("POST", `/schedules/${id}/pause`);
  await ok("POST", `/schedules/${id}/trigger`);
  await until(25 * SECOND);
  await ok("POST", `/schedules/${id}/pause`);
  await until(2 * MINUTE);
  expect(job.requests.map(({ json }) => json.data.trigger)).toEqual(["schedule", "manual", "manual"]);
  expect(await history(id)).toMatchObject([HELD, HELD]);
});

describe("held work ends", () => {
  it("with a cancel of its schedule, also if its request is in flight", async () => {
    const { ok, job, create, until, statuses } = await slowScenario();
    const ids = [(await create({ run_at: "1s" })).id, (await create({ run_at: "6s" })).id];
    await until(8 * SECOND);
    for (const id of ids) await ok("POST", `/schedules/${id}/pause`);
    for (const id of ids) await ok("DELETE", `/schedules/${id}`);
    await until(MINUTE);
    expect(job.requests).toHaveLength(2);
    for (const id of ids) expect(await statuses(id)).toEqual(["cancelled"]);
  });

  it("with a cancel of its own, which the resume does not undo", async () => {
    const { ok, job, create, until, history } = await scenario({ handler: answer(503) });
    const { id } = await create({ run_at: "1s" });
    await until(5 * SECOND);
    await ok("POST", `/schedules/${id}/pause`);
    await ok("POST", `/executions/${(await history(id))[0].id}/cancel`);
    expect((await ok("POST", `/schedules/${id}/resume`)).status).toBe("failed");
    await until(MINUTE);
    expect(job.requests).toHaveLength(1);
  });
});

describe("a second pause", () => {
  it("keeps the end and the reason that it leaves out, and removes what it sets to null", async () => {
    const { ok, create } = await scenario({ ticks: false });
    const { id } = await create({ every: "1h" });
    const pause = (body?) => ok("POST", `/schedules/${id}/pause`, body);
    await pause({ until: "1h", reason: "Away" });
    const kept = { paused_until: isoAt(HOUR), pause_reason: "Away" };
    expect(await pause()).toMatchObject(kept);
    expect(await ok("PATCH", `/schedules/${id}`, { paused: true })).toMatchObject(kept);
    expect(await ok("PATCH", `/schedules/${id}`, { paused: true, label: "Digest" })).toMatchObject(kept);
    expect(await pause({ reason: "Ill" })).toMatchObject({ ...kept, pause_reason: "Ill" });
    expect(await pause({ until: null })).toMatchObject({ paused_until: null, pause_reason: "Ill" });
  });

  it("removes the end through the command line and the SDK only if told to", async () => {
    const { world, create, read } = await scenario({ ticks: false });
    const { id } = await create({ every: "1h" });
    const pause = async (...flags) => [await commandLine(world)("pause", String(id), ...flags), await read(id)][1];
    await pause("--until", "1h");
    expect((await pause()).paused_until).toBe(isoAt(HOUR));
    expect((await pause("--clear", "until")).paused_until).toBeNull();
  });

  it("holds even if the first one's end has just passed unnoticed", async () => {
    const { world, ok, job, create, until } = await scenario();
    const { id } = await create({ every: "10s" });
    await ok("POST", `/schedules/${id}/pause`, { until: "5s" });
    const restore = world.intercept("wake", async () => new Response());
    await until(6 * SECOND);
    await ok("POST", `/schedules/${id}/pause`);
    restore();
    await until(2 * MINUTE);
    expect(job.requests).toEqual([]);
  });
});
