import { describe, expect, it } from "vitest";
import { BUDGETS } from "../../src/engine/budget.js";
import { signRelayCall } from "../../src/engine/delivery/relay/protocol.js";
import { RelaySender } from "../../src/engine/delivery/relay/sender.js";
import { Keyring } from "../../src/engine/keyring.js";
import { answerAfter } from "../faults/support.js";
import { answer, MINUTE, SECOND, scenario, verify } from "../support/scenario.js";

const isRelay = ({ url }) => url.endsWith("/engine/relay");
const relayCalls = (world) => world.calls.filter(isRelay).length;
const outcomes = (world) => world.sql("select status, attempt, count(*)::int from tickless.executions group by 1, 2");

describe("the relay", () => {
  it("has many slow requests in flight on six connections", async () => {
    const { world, job, createMany, until } = await scenario();
    job.respond(answerAfter(world, 10 * SECOND));
    await createMany(61, { run_at: "5s" });
    await until(20 * SECOND);
    expect(job.arrivals()).toEqual(Array(61).fill(5));
    for (const request of job.requests) verify(job.secret, request);
    expect(relayCalls(world)).toBe(10);
    expect(Math.max(...world.invocations.map(({ peakOpenRequests }) => peakOpenRequests))).toBe(6);
    expect(await outcomes(world)).toEqual([{ status: "success", attempt: 1, count: 61 }]);
  });

  it.each([
    ["a few requests", {}, 4],
    ["TICKLESS_RELAY=off", { TICKLESS_RELAY: "off" }, 20],
  ])("is not used for %s", async (_name, env, count) => {
    const { world, job, createMany, until } = await scenario({ env });
    job.respond(answerAfter(world, SECOND));
    await createMany(count, { run_at: "5s" });
    await until(20 * SECOND);
    expect([job.requests.length, relayCalls(world)]).toEqual([count, 0]);
  });

  it.each([
    ["in time", 0.5, 30],
    ["too late for most, which are claimed again", 3, 120],
  ])("leaves a consumer its whole timeout when it is slow and starts requests %s", async (_name, delaySecs, count) => {
    const { world, job, createMany, until } = await scenario({ workflow: { timeout_secs: 10 } });
    job.respond(answerAfter(world, 9.9 * SECOND));
    world.intercept("webhook", async (call, proceed) => {
      if (isRelay(call)) await world.sleep(delaySecs * SECOND);
      return proceed();
    });
    await createMany(count, { run_at: "5s" });
    await until(3 * MINUTE);
    expect(job.requests).toHaveLength(count);
    expect(await outcomes(world)).toEqual([{ status: "success", attempt: 1, count }]);
  });

  it("brings every kind of answer back as a direct request would have it", async () => {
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
    expect(relayCalls(world)).toBe(0);
    await createMany(4, (index) => ({ label: "hangs", run_at: "5s", priority: index ? -1 : 1 }));
    await createMany(names.length, (index) => ({ label: names[index], run_at: "5s", retry_delay_secs: 600 }));
    await until(40 * SECOND);
    expect(relayCalls(world)).toBe(2);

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
    ["is blocked", () => answer(403)()],
    ["is answered by something else", () => new Response("<html>Sign in</html>")],
    ["cannot be reached", () => Promise.reject(new Error("error 1042"))],
  ])("says so when it %s, and the engine goes on with five, losing no attempt", async (_name, refuse) => {
    const { world, job, createMany, until } = await scenario();
    world.intercept("webhook", (call, proceed) => (isRelay(call) ? refuse() : proceed()));
    job.respond(answerAfter(world, SECOND));
    await createMany(40, { run_at: "5s", max_retries: 0 });
    await until(MINUTE);
    expect(job.requests).toHaveLength(40);
    expect(Math.max(...job.arrivals())).toBeLessThan(10);
    expect(await outcomes(world)).toEqual([{ status: "success", attempt: 1, count: 40 }]);
    expect(world.logs.filter(({ event }) => event === "relay_failed")).toHaveLength(1);
  });

  it("gives back at once what was claimed for it, when it fails", async () => {
    const { world, job, createMany, until } = await scenario();
    world.intercept("webhook", (call, proceed) => (isRelay(call) ? answer(403)() : proceed()));
    job.respond(answerAfter(world, 300));
    await createMany(200, { run_at: "5s" });
    await until(30 * SECOND);
    expect(job.requests).toHaveLength(200);
    expect(Math.max(...job.arrivals())).toBeLessThan(10);
  });

  it("keeps a rate's starts apart behind a burst to the same prompt origin", async () => {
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

  it("stays narrow when the relay may be tried again, until an earlier request frees a connection", async () => {
    const { world } = await scenario();
    const settings = { budget: BUDGETS.cloudflare.paid };
    const directFetch = () => world.sleep(90 * SECOND).then(answer(200));
    const sender = new RelaySender({ clock: world.clock, directFetch, settings }, { failedAt: world.now() });
    for (let count = 0; count < 5; count++) void sender.fetch("https://slow.example.com/", {});
    await world.advance(80 * SECOND);
    expect(sender.width()).toBe(5);
    await world.advance(20 * SECOND);
    expect(sender.width()).toBe(250);
  });

  it("is not given up for one lost connection", async () => {
    const { world, job, createMany, until } = await scenario();
    const faults = [new Error("Network connection lost.")];
    world.intercept("webhook", (call, proceed) =>
      isRelay(call) && faults.length > 0 ? Promise.reject(faults.pop()) : proceed(),
    );
    job.respond(answerAfter(world, 10 * SECOND));
    await createMany(40, { run_at: "5s" });
    await until(20 * SECOND);
    expect(faults).toEqual([]);
    expect(job.arrivals()).toEqual(Array(40).fill(5));
    expect(world.logs.filter(({ event }) => event === "relay_failed")).toEqual([]);
  });

  it("takes only a fresh signature for the very body, and applies the destination guard", async () => {
    const { world, job } = await scenario();
    const signer = { clock: world.clock, keyring: new Keyring(world.env.TICKLESS_SECRET) };
    const group = (url) =>
      JSON.stringify([{ url, method: "POST", headers: {}, body: "hi", deadline: world.now() + 60_000 }]);
    const post = (body, signature) =>
      world.api("POST", "/engine/relay", undefined, { key: null, raw: body, headers: { "tickless-relay": signature } });
    const body = group(job.url);
    const signature = await signRelayCall(signer, body);

    expect((await post(body, "")).status).toBe(401);
    expect((await post(body, `${signature}x`)).status).toBe(401);
    expect((await post(group(`${job.url}?other`), signature)).status).toBe(401);
    const inward = group("https://db.internal/");
    expect((await post(inward, await signRelayCall(signer, inward))).body).toContain("is not a public host");
    expect(job.requests).toEqual([]);
    expect((await post(body, signature)).body).toContain('"status":200');
    await world.advance(5 * SECOND);
    expect((await post(body, signature)).status).toBe(401);
    expect(job.requests).toHaveLength(1);
  });
});
