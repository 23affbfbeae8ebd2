import { afterAll, beforeAll, expect, test } from "vitest";
import { call, createConsumer, secondsAhead, until } from "./support.js";

/** A running build that has ticked once and will not again, so every webhook below is sent by a wake. */
export interface Deployment {
  url: string;
  apiKey: string;
  log: unknown[];
  qstashCalls(): number;
  close(): Promise<void>;
}

/**
 * The end-to-end tests that every host's build must pass, in real time. Gives the deployment to further tests.
 * `timing` adds the slow tests of retries, crons and bursts. Those depend on the runtime rather than on how the code
 * was bundled or mounted, so they run once in workerd and once on Node.
 */
export function deliveryTests(start: () => Promise<Deployment>, { timing = false } = {}): () => Deployment {
  let stack: Deployment;
  beforeAll(async () => {
    stack = await start();
  });
  const consumers = [];
  afterAll(() => Promise.all([stack, ...consumers].map((each) => each?.close())));

  async function consumerFor(id, statusFor?, headers?) {
    const consumer = await createConsumer(stack, id, statusFor, headers);
    consumers.push(consumer);
    return consumer;
  }

  function finished(workflowId, count) {
    return until(async () => {
      const page = await call(stack, "GET", `/executions?workflow_id=${workflowId}&status=success`);
      expect(page.total).toBe(count);
      return page.executions;
    });
  }

  test.concurrent("a one-off arrives signed, for its second and never before it", async () => {
    const consumer = await consumerFor("once");
    const runAt = secondsAhead(4);
    const params = { text: "naïve 🕰️ <b>" };
    await call(stack, "POST", "/schedules", { workflow_id: "once", run_at: runAt, params });

    const [execution] = await finished("once", 1);
    expect(consumer.verified()).toMatchObject([{ webhookId: execution.id, scheduled_for: runAt, attempt: 1, params }]);
    expect(consumer.verified()[0].lateMs).toBeGreaterThanOrEqual(0);
    expect(execution.result).toEqual({ seen: 1 });
    expect(JSON.stringify(stack.log)).not.toContain("naïve");
  });

  test.concurrent("a consumer ends its execution at the callback address", async () => {
    const consumer = await consumerFor("later", () => 202, { "tickless-status": "running" });
    await call(stack, "POST", "/schedules", { workflow_id: "later", run_at: "1s" });
    await until(() => expect(consumer.arrivals).toHaveLength(1));

    const report = { status: "success", result: { pages: 3 } };
    await call({ url: consumer.verified()[0].callback_url, apiKey: "" }, "POST", "", report);
    expect(await finished("later", 1)).toMatchObject([{ result: { pages: 3 } }]);
  });

  test.concurrent("the dashboard signs in, and its cookie, links and assets stay under the public address", async () => {
    const home = `${stack.url}/dashboard`;
    const signIn = await fetch(home);
    expect(signIn.url.split("?")[0]).toBe(`${home}/sign-in`);
    const { origin, pathname } = new URL(home);
    const form = { method: "POST", body: new URLSearchParams({ key: stack.apiKey }), headers: { origin } };
    const [cookie] = (await fetch(signIn.url, { ...form, redirect: "manual" })).headers.getSetCookie();
    expect(cookie).toContain(`Path=${pathname}`);

    const open = (path) => fetch(origin + path, { headers: { cookie: cookie.split(";")[0] } });
    const page = await (await open(pathname)).text();
    expect(page).toContain(`${pathname}/sign-out`);
    const links = new Set(Array.from(page.matchAll(/(?:href|src)="(\/[^"?]*)/g), ([, path]) => path));
    expect(links.size).toBeGreaterThan(2);
    for (const path of [...links].slice(0, 10)) expect([path, (await open(path)).status]).toEqual([path, 200]);
  });

  test.concurrent("the doors that load on first use are in the build", async () => {
    expect(await call(stack, "GET", "/openapi.json")).toMatchObject({ servers: [{ url: stack.url }] });
    expect(await call(stack, "GET", "/api/schedules?workflowId=none")).toEqual({ schedules: [] });
    const headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };
    const tools = await fetch(`${stack.url}/mcp`, {
      method: "POST",
      headers: { ...headers, authorization: `Bearer ${stack.apiKey}` },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
    });
    expect(await tools.text()).toContain('"name":"schedule"');
  });

  if (!timing) return () => stack;

  test.concurrent("a failed attempt is sent again under the same webhook-id", async () => {
    const consumer = await consumerFor("flaky", (count) => (count === 1 ? 503 : 200));
    await call(stack, "POST", "/schedules", { workflow_id: "flaky", run_at: "1s", retry_delay_secs: 1 });

    const [{ id, attempts }] = await finished("flaky", 1);
    expect(consumer.verified()).toMatchObject([
      { webhookId: id, attempt: 1 },
      { webhookId: id, attempt: 2 },
    ]);
    expect(attempts.map((attempt) => attempt.http_status)).toEqual([503, 200]);
  });

  test.concurrent("an every-second cron misses none, doubles none and is never early", async () => {
    const consumer = await consumerFor("seconds");
    const schedule = await call(stack, "POST", "/schedules", {
      workflow_id: "seconds",
      cron: "* * * * * *",
      timezone: "UTC",
    });
    const expected = Array.from({ length: 6 }, (_, index) => Date.parse(schedule.next_run_at) + index * 1000);
    const seen = () => consumer.verified().map((arrival) => Date.parse(arrival.scheduled_for));
    await until(() => expect(seen()).toEqual(expect.arrayContaining([...expected, expected.at(-1) + 1000])));
    await call(stack, "POST", `/schedules/${schedule.id}/pause`);

    expect(seen().toSorted().slice(0, 6)).toEqual(expected);
    expect(consumer.verified().filter((arrival) => arrival.lateMs < 0)).toEqual([]);
  });

  test("300 due in one second each arrive once, and share their QStash calls", async () => {
    const consumer = await consumerFor("burst");
    const callsBefore = stack.qstashCalls();
    const runAt = secondsAhead(6);
    const { schedules } = await call(stack, "POST", "/schedules/batch", {
      schedules: Array.from({ length: 300 }, () => ({ workflow_id: "burst", run_at: runAt })),
    });

    await finished("burst", 300);
    const arrivals = consumer.verified();
    expect(arrivals.map((arrival) => arrival.schedule_id).toSorted()).toEqual(schedules.map(({ id }) => id).toSorted());
    expect(arrivals.filter((arrival) => arrival.lateMs < 0)).toEqual([]);
    expect(stack.qstashCalls() - callsBefore).toBeGreaterThan(0);
    expect(stack.qstashCalls() - callsBefore).toBeLessThan(60);
  });

  return () => stack;
}
