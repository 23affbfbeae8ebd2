import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { unstable_readConfig } from "wrangler";
import { COMPATIBILITY } from "../../src/local/compatibility.js";
import { type LocalStack, startLocalStack } from "../../src/local/stack.js";
import { call, createConsumer, secondsAhead, until } from "./support.js";

const log = [];
let qstashCalls = 0;
let stack: LocalStack;

beforeAll(async () => {
  stack = await startLocalStack({
    // No second tick comes while these tests run, so every webhook below was sent by a wake.
    env: { TICKLESS_TICK_INTERVAL_SECS: "240" },
    onLog: (entry) => log.push(entry),
    intercept: {
      qstash(request, next) {
        qstashCalls += 1;
        return next(request);
      },
    },
  });
  await until(() => expect(log).toContainEqual(expect.objectContaining({ event: "tick" })));
});
afterAll(() => stack?.close());

async function consumerFor(id, statusFor?) {
  const consumer = await createConsumer(stack, id, statusFor);
  onTestFinished(consumer.close);
  return consumer;
}

function finished(workflowId, count) {
  return until(async () => {
    const page = await call(stack, "GET", `/executions?workflow_id=${workflowId}&status=success`);
    expect(page.total).toBe(count);
    return page.executions;
  });
}

test("the stack runs the runtime that wrangler.toml deploys", () => {
  const config = unstable_readConfig({ config: "wrangler.toml" });
  expect(config.compatibility_date).toBe(COMPATIBILITY.compatibilityDate);
  expect(config.compatibility_flags).toEqual(COMPATIBILITY.compatibilityFlags);
  expect(config.triggers.crons).toEqual(["* * * * *"]);
});

test("a one-off arrives signed, for its second and never before it", async () => {
  const consumer = await consumerFor("once");
  const runAt = secondsAhead(4);
  const params = { text: "naïve 🕰️ <b>" };
  await call(stack, "POST", "/schedules", { workflow_id: "once", run_at: runAt, params });

  const [execution] = await finished("once", 1);
  expect(consumer.verified()).toMatchObject([{ webhookId: execution.id, scheduled_for: runAt, attempt: 1, params }]);
  expect(consumer.verified()[0].lateMs).toBeGreaterThanOrEqual(0);
  expect(execution.result).toEqual({ seen: 1 });
  expect(JSON.stringify(log)).not.toContain("naïve");
});

test("a failed attempt is sent again under the same webhook-id", async () => {
  const consumer = await consumerFor("flaky", (count) => (count === 1 ? 503 : 200));
  await call(stack, "POST", "/schedules", { workflow_id: "flaky", run_at: "1s", retry_delay_secs: 1 });

  const [{ id, attempts }] = await finished("flaky", 1);
  expect(consumer.verified()).toMatchObject([
    { webhookId: id, attempt: 1 },
    { webhookId: id, attempt: 2 },
  ]);
  expect(attempts.map((attempt) => attempt.http_status)).toEqual([503, 200]);
});

test("an every-second cron misses none, doubles none and is never early", async () => {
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
  const callsBefore = qstashCalls;
  const runAt = secondsAhead(6);
  const { schedules } = await call(stack, "POST", "/schedules/batch", {
    schedules: Array.from({ length: 300 }, () => ({ workflow_id: "burst", run_at: runAt })),
  });

  await finished("burst", 300);
  const arrivals = consumer.verified();
  expect(arrivals.map((arrival) => arrival.schedule_id).toSorted()).toEqual(schedules.map(({ id }) => id).toSorted());
  expect(arrivals.filter((arrival) => arrival.lateMs < 0)).toEqual([]);
  expect(qstashCalls - callsBefore).toBeGreaterThan(0);
  expect(qstashCalls - callsBefore).toBeLessThan(60);
});
