import { describe, expect, it, vi } from "vitest";
import * as sdk from "../../src/sdk/client.js";
import { isoAt } from "../support/scenario.js";
import { appScenario, fakeTimers, problem, recorder } from "./support.js";

const { createClient, TicklessApiError } = sdk;
const clientOf = (fetch, options?) => createClient({ url: "https://t.example.com", apiKey: "k", fetch, ...options });

async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

describe("the client against the scheduler", () => {
  it("has a method for each route of the OpenAPI document, which sends that request", async () => {
    const { ok } = await appScenario({ ticks: false });
    const { paths } = await ok("GET", "/openapi.json");
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { operationId, requestBody }]) => ({
        path,
        method,
        operationId,
        requestBody,
      })),
    );
    expect(routes.length).toBeGreaterThan(35);
    // Only the SDK's own workflows call these.
    const forWorkflows = ["nudgeInbox", "reportStep", "listSteps"];
    for (const { path, method, operationId, requestBody } of routes) {
      if (forWorkflows.includes(operationId)) continue;
      const { calls, fetch } = recorder();
      const args = [...(path.includes("{id}") ? ["a/b?c"] : []), ...(requestBody ? [{ reason: "sent" }] : [])];
      const url = `https://t.example.com${path.replace("{id}", "a%2Fb%3Fc")}`;
      const methods = { ...clientOf(fetch), callBack: (_, body) => sdk.callBack(url, body, { fetch }) };
      expect(methods, operationId).toHaveProperty(operationId);
      await methods[operationId](...args);
      expect(calls, operationId).toMatchObject([
        { url, method: method.toUpperCase(), json: requestBody && { reason: "sent" } },
      ]);
    }
  });

  it("manages a schedule by its key within a scope, and throws typed errors", async () => {
    const { client } = await appScenario({ ticks: false });
    const key = "user/1 100% ü";
    for (const tenant_id of ["a", "b"])
      await client.createSchedule({ workflow_id: "job", every: "1h", key, tenant_id });
    expect(await client.pauseSchedule(key, { tenant_id: "b" })).toMatchObject({
      key,
      tenant_id: "b",
      status: "paused",
    });
    expect((await client.listSchedules({ status: "paused", q: null })).total).toBe(1);
    expect(await client.deleteSchedule(key, { tenant_id: "a" })).toBeUndefined();
    expect((await client.getHealth()).status).toBe("failing");

    const error = await client.createSchedule({ workflow_id: "job", cron: "x" }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(TicklessApiError);
    expect(error).toMatchObject({
      status: 400,
      code: "invalid_cron",
      field: "cron",
      serverTime: isoAt(0),
      detail: error.message,
    });
  });

  it("iterates over every item once, while the loop removes or adds others", async () => {
    const { client, createMany, create } = await appScenario({ ticks: false });
    const ids = (await createMany(7, { every: "1h" })).map(({ id }) => id).reverse();
    const seen = [];
    for await (const { id } of client.iterateSchedules({ status: "pending", limit: 2 })) {
      seen.push(id);
      if (id % 3 !== 0) await client.pauseSchedule(id);
    }
    for await (const { id } of client.iterateSchedules({ limit: 3 })) {
      if (seen.push(id) < 10) await create({ every: "1h" });
    }
    expect(seen).toEqual([...ids, ...ids]);
  });
});

describe("the client's transport", () => {
  it("follows cursors when pages are short, and goes past a total that stopped counting", async () => {
    const fetch = async (url) => {
      const start = Number(new URL(url).searchParams.get("cursor"));
      const executions = Array.from({ length: Math.min(400, 10_100 - start) }, (_, index) => ({ id: start + index }));
      return Response.json({ executions, total: 10_000, next_cursor: start < 10_000 ? String(start + 400) : null });
    };
    expect(await collect(clientOf(fetch).iterateExecutions())).toHaveLength(10_100);
  });

  it.each([
    ["a read", (client) => client.getSchedule(1), 3],
    ["a pause", (client) => client.pauseSchedule(1), 3],
    ["a create with a key", (client) => client.createSchedule({ key: "k" }), 3],
    ["a create without one", (client) => client.createSchedule({}), 3],
    ["a batch with one item that has none", (client) => client.createSchedules({ schedules: [{ key: "k" }, {}] }), 3],
    ["a trigger", (client) => client.triggerSchedule(1), 3],
    ["a rotation", (client) => client.rotateWorkflowSecret("w"), 1],
    ["a new key", (client) => client.createKey({}), 1],
    ["a read with retries off", (client) => client.getSchedule(1, { retries: 0 }), 1],
  ])("repeats only what is safe: %s", async (_, act, attempts) => {
    fakeTimers();
    for (const respond of [() => problem(503, "database_unavailable"), () => Promise.reject(new TypeError("down"))]) {
      const { calls, fetch } = recorder(respond);
      const failing = act(clientOf(fetch)).catch((error) => error);
      await vi.runAllTimersAsync();
      expect(await failing).toBeInstanceOf(TicklessApiError);
      expect(calls).toHaveLength(attempts);
      expect(new Set(calls.map(({ headers }) => headers["idempotency-key"])).size).toBe(1);
    }
  });

  it("repeats even an update after busy, since that changed nothing", async () => {
    fakeTimers();
    const answers = [problem(503, "busy"), problem(503, "busy"), Response.json({ id: 1 })];
    const { fetch } = recorder(() => answers.shift());
    const updating = clientOf(fetch).updateSchedule(1, { label: "x" });
    await vi.runAllTimersAsync();
    expect(await updating).toEqual({ id: 1 });
  });

  it("gives each create an Idempotency-Key of its own, unless the caller names one", async () => {
    const { calls, fetch } = recorder();
    const client = clientOf(fetch);
    for (const idempotencyKey of [undefined, undefined, "order 7: Zoë"])
      await client.createSchedule({}, { idempotencyKey });
    await client.createKey({});
    const [first, second, ...others] = calls.map(({ headers }) => headers["idempotency-key"]);
    expect([first.length, first === second]).toEqual([36, false]);
    expect(others).toEqual(["order%207:%20Zo%C3%AB", undefined]);
    expect(calls[2].url).toBe("https://t.example.com/schedules");
  });

  it("does not repeat a refusal, and names an answer that is not Tickless's", async () => {
    for (const [response, code, words] of [
      [problem(409, "conflict"), "conflict", "conflict"],
      [new Response("<html>"), "unexpected_response", "not Tickless's JSON"],
      [Response.redirect("https://www.t.example.com/", 308), "unexpected_response", "redirect to https://www.t"],
    ]) {
      const { calls, fetch } = recorder(() => response);
      await expect(clientOf(fetch).getSchedule(1)).rejects.toMatchObject({
        code,
        detail: expect.stringContaining(words),
      });
      expect(calls).toHaveLength(1);
    }
  });

  it("ends a call on its timeout or its signal", async () => {
    const hang = (_, { signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject));
    await expect(clientOf(hang, { timeoutMs: 1 }).triggerSchedule(1)).rejects.toMatchObject({
      code: "timeout",
      status: 0,
    });
    const controller = new AbortController();
    const call = clientOf(hang).getSchedule(1, { signal: controller.signal });
    controller.abort("enough");
    await expect(call).rejects.toBe("enough");
  });

  it("takes settings as people paste them, and refuses what would reach another route", async () => {
    const { calls, fetch } = recorder();
    const client = createClient({
      url: " https://t.example.com/cron/\n",
      apiKey: "key\n",
      headers: { extra: "1" },
      fetch,
    });
    await client.getApp("shop");
    for (const id of ["", ".", "..", undefined]) await expect(client.deleteSchedule(id)).rejects.toThrow(/^id: /);
    expect(calls).toMatchObject([
      { url: "https://t.example.com/cron/apps/shop", headers: { authorization: "Bearer key", extra: "1" } },
    ]);
    expect(() => createClient({ url: "t.example.com", apiKey: "k" })).toThrow(/TICKLESS_URL/);
    expect(() => createClient({ url: "https://t.example.com", apiKey: undefined })).toThrow(/TICKLESS_API_KEY/);
  });
});
