import { describe, expect, test } from "vitest";
import "../../src/http/metrics.js";
import { answer, HOUR, MINUTE, SECOND, START, scenario } from "../support/scenario.js";

const TOKEN = "metrics-token-0123456789abcdef0123456789";

async function monitored(options = {}) {
  const base = await scenario({ env: { TICKLESS_METRICS_TOKEN: TOKEN }, ...options });
  async function scrape() {
    const { status, body } = await base.world.api("GET", "/metrics", undefined, { key: TOKEN });
    expect(status).toBe(200);
    return Object.fromEntries([...body.matchAll(/^tickless_(.+) (\S+)$/gm)].map(([, name, value]) => [name, +value]));
  }
  return { ...base, scrape };
}

describe("/metrics", () => {
  test("takes only its own token, and none while it has none", async () => {
    const { world } = await monitored({ ticks: false });
    const statusWith = async (key) => (await world.api("GET", "/metrics", undefined, { key })).status;
    const calls = world.calls.length;
    expect([await statusWith(null), await statusWith(world.env.TICKLESS_API_KEY)]).toEqual([401, 401]);
    world.redeploy({ TICKLESS_METRICS_TOKEN: undefined });
    expect([await statusWith(TOKEN), await statusWith(null)]).toEqual([401, 401]);
    expect(world.calls).toHaveLength(calls);
  });

  test("counts each execution once, with its lateness, and names the workflows in trouble", async () => {
    const { world, scrape, create, createMany, addWorkflow, until } = await monitored();
    await addWorkflow("gone", {}, answer(410));
    await addWorkflow("größe 2", {}, answer(500));
    await create({ run_at: "57s" });
    const restore = world.intercept("wake", async () => new Response());
    await until(61 * SECOND);
    restore();
    await createMany(70, (index) => ({ run_at: `${index + 1}s` }));
    await create({ run_at: "1s", workflow_id: "gone" });
    await create({ run_at: "1s", workflow_id: "größe 2", retry_delay_secs: 3000 });
    await until(10 * MINUTE);
    expect(await scrape()).toMatchObject({
      tick_up: 1,
      'schedules{status="completed"}': 71,
      'executions_total{status="success"}': 71,
      'executions_total{status="failed"}': 1,
      retrying_executions: 1,
      'lateness_seconds_bucket{le="2"}': 71,
      'lateness_seconds_bucket{le="5"}': 72,
      lateness_seconds_count: 72,
      'workflow_retrying_executions{workflow_id="größe 2"}': 1,
      'workflow_last_failure_timestamp_seconds{workflow_id="gone"}': START / 1000 + 62,
    });
  });

  test("scraped every 15 s, it lets Neon sleep and stays within Redis's free plan", async () => {
    const { world, scrape, until } = await monitored();
    await until(10 * MINUTE);
    const before = { calls: world.calls.length, commands: world.counts.redisCommands };
    for (let at = 15 * SECOND; at <= HOUR; at += 15 * SECOND) await until(10 * MINUTE + at).then(scrape);
    const queries = world.calls.slice(before.calls).filter(({ service }) => service === "postgres");
    expect(new Set(queries.map(({ invocation }) => invocation)).size).toBe(1);
    expect((world.counts.redisCommands - before.commands) * 24).toBeLessThanOrEqual(8800);
  });

  test("tells a silent tick from a silent Redis, and starts again after a wipe", async () => {
    const { world, scrape, until, create, outage } = await monitored();
    await create({ every: "1m" });
    const restore = outage();
    await until(5 * MINUTE);
    expect(await scrape()).toMatchObject({ redis_up: 1, tick_up: 0 });
    restore();
    const restoreRedis = world.down("redis");
    expect(await scrape()).toEqual({ redis_up: 0 });
    restoreRedis();
    await world.wipeRedis();
    await until(7 * MINUTE);
    expect(await scrape()).toMatchObject({ tick_up: 1, 'schedules{status="pending"}': 1 });
  });
});

describe("an alert", () => {
  async function alerting(handler) {
    const base = await scenario({ env: { TICKLESS_ALERT_WORKFLOW: "alerts" }, handler });
    return { ...base, alerts: await base.addWorkflow("alerts") };
  }

  test("gives the cause and a link to the run", async () => {
    const { create, until, history, alerts } = await alerting(answer(410, {}, "no such report"));
    const { id } = await create({ run_at: "1s" });
    await until(2 * MINUTE);
    const link = `https://tickless.example.com/dashboard/executions/${(await history(id))[0].id}`;
    expect(alerts.requests[0].json).toMatchObject({
      text: `Tickless: 1 failed.\njob: 1 failed (schedule ${id})\n\`HTTP 410: no such report\`\n${link}`,
      data: { workflows: [{ schedules: [{ last_execution_url: link }] }] },
    });
  });

  test("keeps a consumer's words from mentioning, linking or formatting", async () => {
    const words = "` <!channel> @everyone\n&lt; [a](https://b.example.com) \u202e";
    const { create, until, alerts } = await alerting(answer(410, {}, words));
    await create({ run_at: "1s", label: "@here" });
    await until(2 * MINUTE);
    const lines = alerts.requests[0].json.text.split("\n");
    expect(lines).toHaveLength(4);
    expect(lines[2]).toBe("`HTTP 410: ' ‹!channel› ＠everyone ＆lt; [a](https：//b.example.com)`");
    expect(lines.join()).not.toContain("@");
  });

  test("fits a chat message, and counts the workflows that it leaves out", async () => {
    const { create, addWorkflow, until, alerts } = await alerting(answer(200));
    for (let index = 0; index < 12; index++) {
      await addWorkflow(`workflow-${index}`, {}, answer(410, {}, "x".repeat(500)));
      await create({ run_at: "1s", workflow_id: `workflow-${index}` });
    }
    await until(2 * MINUTE);
    const { text, data } = alerts.requests[0].json;
    expect(text.length).toBeLessThan(2000);
    expect(text.match(/^workflow-/gm).length + Number(/And (\d+) more workflows/.exec(text)[1])).toBe(12);
    expect(data.workflows).toHaveLength(12);
  });
});
