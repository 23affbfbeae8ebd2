import { describe, expect, it } from "vitest";
import { answer, HOUR, isoAt, MINUTE, SECOND, START, scenario, verify } from "../support/scenario.js";

const MIB = 1024 * 1024;
const itemsOf = (request) => request.json.data.executions;
/** Requests that start in the same instant arrive in any order, so of those the larger is put first. */
const sizes = ({ requests }) =>
  requests.toSorted((a, b) => a.at - b.at || itemsOf(b).length - itemsOf(a).length).map((each) => itemsOf(each).length);
const answerEach = (resultFor) => (request) =>
  Response.json({ results: Object.fromEntries(itemsOf(request).map((item) => [item.execution_id, resultFor(item)])) });

/** `count` one-offs of a batched workflow, due at the fifth second. The params of each have its index as `n`. */
async function batched(count, { size = 10, workflow = {}, fields = () => ({}), ...options } = {}) {
  const t = await scenario({ workflow: { batch: { size }, ...workflow }, ...options });
  const schedules = await t.createMany(count, (n) => ({ run_at: isoAt(5 * SECOND), params: { n }, ...fields(n) }));
  async function runs() {
    const { executions } = await t.ok("GET", "/executions?limit=500");
    return executions.sort((a, b) => a.schedule_id - b.schedule_id);
  }
  return { ...t, schedules, runs, ends: async () => (await runs()).map(({ status }) => status) };
}

describe("a batch's webhook", () => {
  it("is signed, and holds each execution as the data of a single webhook", async () => {
    const t = await batched(25);
    const single = await t.addWorkflow("single");
    await t.create({ workflow_id: "single", run_at: isoAt(5 * SECOND) });
    await t.until(6 * SECOND);

    expect(sizes(t.job)).toEqual([10, 10, 5]);
    expect(t.job.arrivals()).toEqual([5, 5, 5]);
    const event = verify(t.job.secret, t.job.requests[0]);
    expect(event).toMatchObject({ type: "schedule.batch", timestamp: isoAt(5 * SECOND) });
    expect(Object.keys(event.data.executions[0])).toEqual(Object.keys(single.requests[0].json.data));
    expect(new Set(t.job.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(3);
    const runs = await t.runs();
    expect(runs.map(({ status }) => status)).toEqual(Array(26).fill("success"));
    expect(runs.map(({ attempts }) => attempts[0].batch_size).sort()).toEqual(
      [...Array(20).fill(10), ...Array(5).fill(5), null].sort(),
    );
  });

  it("does not wait to fill, and lets recurring schedules move on", async () => {
    const t = await scenario({ workflow: { batch: { size: 100 } } });
    await t.createMany(3, { every: "1m", start_at: isoAt(10 * SECOND) });
    await t.create({ run_at: isoAt(11 * SECOND) });
    await t.until(80 * SECOND);
    expect(t.job.arrivals()).toEqual([10, 11, 70]);
    expect(sizes(t.job)).toEqual([3, 1, 3]);
  });

  it.each([
    [false, [1, 1, 1]],
    [true, [3]],
  ])("with mix_tenants %s, holds this many tenants: %j", async (mix_tenants, tenantCounts) => {
    const fields = (n) => ({ tenant_id: ["a", "null", null][n % 3] });
    const t = await batched(9, { workflow: { batch: { size: 10, mix_tenants } }, fields });
    await t.until(6 * SECOND);
    const tenants = t.job.requests.map((request) => new Set(itemsOf(request).map(({ tenant_id }) => tenant_id)).size);
    expect(tenants).toEqual(tenantCounts);
  });

  it("is at most 1 MiB, counted in bytes", async () => {
    const t = await batched(12, { size: 100, fields: () => ({ params: "€".repeat(43_500) }) });
    await t.until(7 * SECOND);
    const bytes = t.job.requests.map(({ text }) => Buffer.byteLength(text));
    expect(Math.max(...bytes)).toBeLessThanOrEqual(MIB);
    expect(sizes(t.job)).toEqual([7, 5]);
  });

  it("is filled in order of priority", async () => {
    const t = await batched(30, { fields: (n) => ({ priority: n % 3 }) });
    await t.until(6 * SECOND);
    const priorities = t.job.requests.map((request) => [
      ...new Set(itemsOf(request).map(({ params }) => params.n % 3)),
    ]);
    expect(priorities.sort()).toEqual([[0], [1], [2]]);
  });
});

describe("the answer to a batch", () => {
  it("gives each execution an outcome of its own", async () => {
    const reports = [
      { status: "success", result: { id: 1 }, run_url: "https://example.com/run" },
      { status: "failed", error: "bounced", retry: false },
      { status: "failed", error: "busy" },
      { status: "snoozed", retry_after_secs: 3600 },
      { status: "running" },
      undefined,
      { status: "done" },
      { status: "success", result: "x".repeat(70_000) },
    ];
    const t = await batched(reports.length, { handler: answerEach(({ params }) => reports[params.n]) });
    await t.until(6 * SECOND);
    expect(await t.runs()).toMatchObject([
      { status: "success", result: { id: 1 }, run_url: "https://example.com/run" },
      { status: "failed", error: "bounced" },
      { status: "pending", error: "busy" },
      { status: "pending", error: null, next_attempt_at: isoAt(HOUR + 5 * SECOND) },
      { status: "running" },
      { status: "pending", error: expect.stringContaining("no result") },
      { status: "pending", error: expect.stringContaining("whose status is one of") },
      { status: "success", result: expect.stringContaining("over 64 KiB") },
    ]);

    const { callback_url } = itemsOf(t.job.requests[0]).find(({ params }) => params.n === 4);
    await t.world.api("POST", callback_url, { status: "success" }, { key: null });
    t.job.respond(answer(204));
    await t.until(2 * HOUR);
    const runs = await t.runs();
    expect(runs.map(({ attempts }) => attempts.length)).toEqual([1, 1, 2, 2, 1, 2, 2, 1]);
    expect(runs.filter(({ status }) => status !== "success")).toHaveLength(1);
  });

  it("applies Tickless-Status to every execution, if it has no results", async () => {
    const t = await batched(3, { handler: answer(202, { "tickless-status": "running" }) });
    await t.until(6 * SECOND);
    expect(await t.ends()).toEqual(["running", "running", "running"]);
  });

  const streamed = (text, end) => () =>
    new Response(new ReadableStream({ start: (body) => body.enqueue(Buffer.from(text)), pull: end }));
  const padded = (bytes) => (request) => {
    const results = Object.fromEntries(itemsOf(request).map((item) => [item.execution_id, { status: "cancelled" }]));
    return new Response(JSON.stringify({ results }).padStart(bytes));
  };

  // Three requests fit a Worker's own connections, and seven need sender objects.
  describe.each([
    ["sent directly", 6],
    ["sent through sender objects", 14],
  ])("%s", (_, count) => {
    it.each([
      ["is plain text", answer(200, {}, "ok"), "success"],
      ["is an object without results", answer(200, {}, '{"ok": true}'), "success"],
      ["is exactly 1 MiB", padded(MIB), "cancelled"],
      ["is over 1 MiB", () => new Response(" ".repeat(MIB + 1)), "pending"],
      ["breaks off", streamed("ok", (body) => body.error(new Error("reset"))), "pending"],
      ["never ends", streamed("ok", () => new Promise(() => {})), "pending"],
      ["is half an object", answer(200, {}, '{"results": {"exe_'), "pending"],
      ["has a list as its results", answer(200, {}, '{"results": []}'), "pending"],
    ])("leaves all of them, when it %s, as", async (_, handler, status) => {
      const t = await batched(count, { size: 2, workflow: { timeout_secs: 2 }, handler });
      await t.until(9 * SECOND);
      expect(await t.ends()).toEqual(Array(count).fill(status));
      if (t.world.wakeups === "qstash") expect(t.world.senderObjects.size > 0).toBe(count > 6);
    });
  });
});

describe("when a whole batch fails", () => {
  const failingOnSeven = (fail) => (request) =>
    itemsOf(request).some(({ params }) => params.n === 7) ? fail() : new Response();
  const allButSeven = (count) => Array.from({ length: count }, (_, n) => (n === 7 ? "failed" : "success"));

  it("halves its retries until the bad execution is alone", async () => {
    const t = await batched(16, { size: 16, fields: () => ({ max_retries: 6 }), handler: failingOnSeven(answer(500)) });
    await t.until(15 * MINUTE);
    expect(await t.ends()).toEqual(allButSeven(16));
    expect((await t.runs())[7].attempts.map(({ batch_size }) => batch_size)).toEqual([16, 8, 4, 2, 1, 1, 1]);
    expect(sizes(t.job)).toEqual([16, 8, 8, 4, 4, 2, 2, 1, 1, 1, 1]);
  });

  it.each([
    ["one retry", { max_retries: 1 }, answer(500)],
    ["two retries", { max_retries: 2 }, () => Promise.reject(new Error("reset"))],
    ["a refusal for good", {}, answer(410)],
    ["an expiry", { expires_after_secs: 60 }, answer(500)],
  ])("spares the neighbours, with %s", async (_, policy, fail) => {
    const t = await batched(40, { size: 40, fields: () => policy, handler: failingOnSeven(fail) });
    await t.until(15 * MINUTE);
    expect(await t.ends()).toEqual(allButSeven(40));
  });

  it("spares the neighbours whose retries end at their next occurrence", async () => {
    const t = await scenario({ workflow: { batch: { size: 40 } }, handler: failingOnSeven(answer(500)) });
    const timing = { every: "2m", start_at: isoAt(5 * SECOND) };
    await t.createMany(40, (n) => ({ ...timing, params: { n } }));
    await t.until(3 * MINUTE);
    const { executions } = await t.ok("GET", `/executions?limit=500&to=${isoAt(MINUTE)}`);
    expect(executions.filter(({ status }) => status === "success")).toHaveLength(39);
  });

  it("retries nothing that has no retries", async () => {
    const t = await batched(3, { fields: () => ({ max_retries: 0 }), handler: answer(500) });
    await t.until(MINUTE);
    expect(sizes(t.job)).toEqual([3]);
    expect(await t.ends()).toEqual(["failed", "failed", "failed"]);
  });

  it("keeps together the retries of executions that each failed for a reason of their own", async () => {
    const handler = answerEach(({ attempt }) => ({ status: attempt < 3 ? "failed" : "success" }));
    const t = await batched(10, { handler });
    await t.until(2 * MINUTE);
    expect(sizes(t.job)).toEqual([10, 10, 10]);
  });
});

describe("limits count executions", () => {
  it("under a concurrency", async () => {
    let [running, peak] = [0, 0];
    const t = await batched(60, { workflow: { max_concurrency: 15 } });
    t.job.respond(async (request) => {
      running += itemsOf(request).length;
      peak = Math.max(peak, running);
      await t.world.sleep(SECOND);
      running -= itemsOf(request).length;
      return new Response();
    });
    await t.until(20 * SECOND);
    expect(peak).toBe(15);
    expect(sizes(t.job)).toEqual([10, 5, 10, 5, 10, 5, 10, 5]);
  });

  it("under a rate, which spaces the batches by their size", async () => {
    const t = await batched(60, { workflow: { limits: [{ rate: 20, per: "1s" }] } });
    await t.until(20 * SECOND);
    expect(t.job.requests.map(({ at }) => at - START)).toEqual([5000, 5500, 6000, 6500, 7000, 7500]);
    expect(sizes(t.job)).toEqual(Array(6).fill(10));
  });
});
