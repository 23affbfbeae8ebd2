import { describe, expect, it } from "vitest";
import { BUDGETS } from "../../src/engine/budget.js";
import { OverflowSender } from "../../src/engine/delivery/senders/overflow.js";
import { answerAfter } from "../faults/support.js";
import { answer, MINUTE, SECOND, scenario, verify } from "../support/scenario.js";

/** An empty call only shows that objects can be reached. */
const isGroup = ({ service, json }) => service === "sender" && json.length > 0;
const groupCalls = (world) => world.calls.filter(isGroup).length;
const warnings = (world) => world.logs.map(({ event }) => event).filter((event) => event.startsWith("sender"));
const outcomes = (world) => world.sql("select status, attempt, count(*)::int from tickless.executions group by 1, 2");

describe("sender objects", () => {
  it("have many slow requests in flight on six connections", async () => {
    const { world, job, createMany, until } = await scenario();
    job.respond(answerAfter(world, 10 * SECOND));
    await createMany(61, { run_at: "5s" });
    await until(20 * SECOND);
    expect(job.arrivals()).toEqual(Array(61).fill(5));
    for (const request of job.requests) verify(job.secret, request);
    expect(groupCalls(world)).toBe(10);
    expect(Math.max(...world.invocations.map(({ peakOpenRequests }) => peakOpenRequests))).toBe(6);
    expect(await outcomes(world)).toEqual([{ status: "success", attempt: 1, count: 61 }]);
  });

  it.each([
    ["a few requests", {}, 4],
    ["a Worker without the binding", { TICKLESS_SENDER: undefined }, 20],
  ])("are not used for %s", async (_name, env, count) => {
    const { world, job, createMany, until } = await scenario({ env });
    job.respond(answerAfter(world, SECOND));
    await createMany(count, { run_at: "5s" });
    await until(20 * SECOND);
    expect([job.requests.length, groupCalls(world)]).toEqual([count, 0]);
  });

  it.each([
    ["in time", 0.5, 30],
    ["too late for most, which are claimed again", 3, 120],
  ])("leave a consumer its whole timeout when they are slow and start requests %s", async (_name, delaySecs, count) => {
    const { world, job, createMany, until } = await scenario({ workflow: { timeout_secs: 10 } });
    job.respond(answerAfter(world, 9.9 * SECOND));
    world.intercept("sender", async (call, proceed) => {
      if (isGroup(call)) await world.sleep(delaySecs * SECOND);
      return proceed();
    });
    await createMany(count, { run_at: "5s" });
    await until(3 * MINUTE);
    expect(job.requests).toHaveLength(count);
    expect(await outcomes(world)).toEqual([{ status: "success", attempt: 1, count }]);
  });

  it("bring every kind of answer back as a direct request would have it", async () => {
    const { world, ok, job, createMany, until } = await scenario({ workflow: { timeout_secs: 3 } });
    const drip = new TextEncoder().encode("half");
    const kinds = {
      json: () => Response.json({ sent: "é" }, { headers: { "tickless-run-url": "https://runs.example.com/1" } }),
      empty: answer(204),
      latin: () => new Response(Uint8Array.of(0xe9), { headers: { "content-type": "text/plain; charset=ISO-8859-1" } }),
      huge: () => new Response("x".repeat(200_000)),
      drips: () => new Response(new ReadableStream({ start: (controller) => controller.enqueue(drip) })),
      moved: answer(308, { location: "/hook/" }),
      later: answer(429, { "retry-after": "600" }),
      hangs: world.never,
      refuses: () => Promise.reject(new Error("connection refused")),
    };
    const names = Object.keys(kinds);
    job.respond(({ json }) => world.sleep(100).then(kinds[json.data.label]));
    // Alone in their seconds they go directly. Together they go in two groups, between others.
    await createMany(names.length, (index) => ({
      label: names[index],
      run_at: `${10 + index}s`,
      retry_delay_secs: 600,
    }));
    await until(25 * SECOND);
    expect(groupCalls(world)).toBe(0);
    await createMany(4, (index) => ({ label: "hangs", run_at: "5s", priority: index ? -1 : 1 }));
    await createMany(names.length, (index) => ({ label: names[index], run_at: "5s", retry_delay_secs: 600 }));
    await until(40 * SECOND);
    expect(groupCalls(world)).toBe(2);

    const { executions } = await ok("GET", "/executions");
    const seen = executions
      .sort((a, b) => a.schedule_id - b.schedule_id)
      .map(({ status, publish_status, result, error, run_url }) => ({
        status,
        publish_status,
        result,
        error,
        run_url,
      }));
    expect(seen.slice(-names.length)).toEqual(seen.slice(0, names.length));
    expect(seen.map(({ status }) => status).slice(0, 5)).toEqual(Array(5).fill("success"));
    expect(seen[5].error).toContain("/hook/");
  });

  it.each([
    ["answer with an error", answer(500)],
    ["cannot be reached", () => Promise.reject(new Error("Durable Object is overloaded."))],
  ])("are reported when they %s, and the engine goes on with five, losing no attempt", async (_name, refuse) => {
    const { world, job, createMany, until } = await scenario();
    world.intercept("sender", refuse);
    job.respond(answerAfter(world, SECOND));
    await createMany(40, { run_at: "5s", max_retries: 0 });
    await until(MINUTE);
    expect(job.requests).toHaveLength(40);
    expect(Math.max(...job.arrivals())).toBeLessThan(10);
    expect(await outcomes(world)).toEqual([{ status: "success", attempt: 1, count: 40 }]);
    expect(warnings(world)).toEqual(["senders_unavailable"]);
  });

  it("give back at once what was claimed for them, when they fail", async () => {
    const { world, job, createMany, until } = await scenario();
    world.down("sender");
    job.respond(answerAfter(world, 300));
    await createMany(200, { run_at: "5s" });
    await until(30 * SECOND);
    expect(job.requests).toHaveLength(200);
    expect(Math.max(...job.arrivals())).toBeLessThan(10);
  });

  it("keep a rate's starts apart behind a burst to the same prompt origin", async () => {
    const { world, job, addWorkflow, createMany, until } = await scenario();
    const limits = [{ rate: 10, per: "1s" }];
    await addWorkflow("paced", { url: job.url, limits });
    job.respond(answerAfter(world, 15));
    await createMany(500, { run_at: "5s" });
    await createMany(8, { workflow_id: "paced", run_at: "5s", priority: 1 });
    await until(10 * SECOND);
    const starts = job.requests.filter(({ json }) => json.data.workflow_id === "paced").map(({ at }) => at);
    expect(starts.map((at) => at - starts[0])).toEqual([0, 100, 200, 300, 400, 500, 600, 700]);
  });

  it("are not tried again until an earlier request frees a connection", async () => {
    const { world } = await scenario();
    const budget = BUDGETS.cloudflare.paid;
    const directFetch = () => world.sleep(90 * SECOND).then(answer(200));
    const sender = new OverflowSender({ clock: world.clock, directFetch, budget }, { failedAt: world.now() });
    for (let count = 0; count < 5; count++) void sender.fetch("https://slow.example.com/", {});
    await world.advance(80 * SECOND);
    expect(sender.width()).toBe(5);
    await world.advance(20 * SECOND);
    expect(sender.width()).toBe(250);
  });

  it("are few, never have over six requests open, and are used again", async () => {
    const { world, job, createMany, until } = await scenario({ env: { TICKLESS_MAX_DRAINS: "1" } });
    job.respond(() => world.sleep(200 + ((job.requests.length * 618) % 1800)).then(answer(200)));
    await createMany(700, { run_at: "5s" });
    await createMany(60, { run_at: "30s" });
    await until(MINUTE);
    const objects = [...world.senderObjects.values()];
    expect(job.requests).toHaveLength(760);
    expect(Math.max(...objects.map(({ peak }) => peak))).toBe(6);
    // A width of 250 needs at least 42 objects. One for each call would make hundreds.
    expect(objects.length).toBeLessThan(65);
    // The requests take 836 s in all, so six at a time would be 139 s.
    expect(objects.reduce((sum, { busyMs }) => sum + busyMs, 0)).toBeLessThan(230 * SECOND);
  });

  it.each([
    ["is lost", () => Promise.reject(new Error("Network connection lost."))],
    ["never comes", () => new Promise(() => {})],
    ["breaks off", () => new Response(new ReadableStream({ start: (stream) => stream.error(new Error("reset")) }))],
    ["ends early", () => new Response("\n")],
  ])("have every request on record as an attempt when the answer to a call %s", async (_name, spoil) => {
    const { world, job, createMany, until } = await scenario();
    let isSpoiled = false;
    world.intercept("sender", async (call, proceed) => {
      const response = await proceed();
      if (!isGroup(call) || isSpoiled) return response;
      isSpoiled = true;
      return spoil();
    });
    job.respond(answerAfter(world, 10 * SECOND));
    await createMany(20, { run_at: "5s", retry_delay_secs: 20 });
    await createMany(20, { run_at: "15s" });
    await until(2 * MINUTE);

    const attempts = job.requests.map(({ json, headers }) => `${headers["webhook-id"]} ${json.data.attempt}`);
    expect([attempts.length, new Set(attempts).size]).toEqual([46, 46]);
    expect((await outcomes(world)).sort((a, b) => a.attempt - b.attempt)).toEqual([
      { status: "success", attempt: 1, count: 34 },
      { status: "success", attempt: 2, count: 6 },
    ]);
    // One failed call does not narrow the engine.
    expect(job.arrivals().slice(0, 40)).toEqual([...Array(20).fill(5), ...Array(20).fill(15)]);
    expect(warnings(world)).toEqual(["sender_failed"]);
  });

  it.each([
    ["a few attempts if it begins just after they have worked", "8s", 1, 30],
    ["no attempt if it begins later", "20s", 0, 0],
  ])("have an outage, which costs %s", async (_name, run_at, least, most) => {
    const { world, job, createMany, until } = await scenario();
    job.respond(answerAfter(world, SECOND));
    await createMany(20, { run_at: "5s" });
    await createMany(60, { run_at });
    await until(7 * SECOND);
    world.down("sender");
    await until(2 * MINUTE);
    const repeated = await world.sql("select error from tickless.executions where attempt > 1");
    expect(job.requests).toHaveLength(80);
    expect(repeated.length).toBeGreaterThanOrEqual(least);
    expect(repeated.length).toBeLessThanOrEqual(most);
  });

  it("have no public route", async () => {
    const { world } = await scenario();
    expect((await world.api("POST", "/engine/relay", [])).status).toBe(404);
  });
});
