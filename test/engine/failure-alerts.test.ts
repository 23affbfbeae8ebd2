import { describe, expect, it } from "vitest";
import { answer, HOUR, MINUTE, scenario } from "../support/scenario.js";

async function failingScenario(onAlert?) {
  const base = await scenario({ handler: answer(500, {}, "down"), env: { TICKLESS_ALERT_WORKFLOW: "alerts" } });
  return { ...base, alerts: await base.addWorkflow("alerts", {}, onAlert) };
}

describe("the alert for a workflow that keeps failing", () => {
  it("comes after five minutes, once for each spell, and has the counts of any other alert", async () => {
    const { job, alerts, create, until } = await failingScenario();
    const { id } = await create({ run_at: "1s" });
    await create({ run_at: "10m" });
    await until(30 * MINUTE);
    expect(alerts.arrivals().map((second) => Math.floor(second / 60))).toEqual([6]);
    const counts = { failed: 0, missed: 0, skipped: 0, retrying: 1 };
    const schedules = [{ schedule_id: id, ...counts, last_error: "HTTP 500: down" }];
    expect(alerts.requests[0].json).toMatchObject({
      type: "executions.alert",
      text: expect.stringContaining("job: 1 failing for 5 minutes and still retried"),
      data: { ...counts, workflows: [{ workflow_id: "job", ...counts, schedules }] },
    });

    // The first two runs still wait out their backoff when the next spell begins.
    job.respond(({ json }) => answer(json.data.label === "good" ? 200 : 500)());
    await create({ run_at: "1s", label: "good" });
    await until(40 * MINUTE);
    expect(alerts.requests).toHaveLength(1);
    await create({ run_at: "1s" });
    await until(HOUR);
    expect(alerts.requests).toHaveLength(2);
  });

  it("does not come for a shorter failure", async () => {
    const { job, alerts, create, until } = await failingScenario();
    await create({ run_at: "1s" });
    await until(2 * MINUTE);
    job.respond(answer(200));
    await until(15 * MINUTE);
    expect(alerts.requests).toEqual([]);
  });

  it("comes on time when the next retry is far off, and lets Postgres sleep before and after", async () => {
    const { world, alerts, create, until } = await failingScenario();
    await create({ run_at: "1s", retry_delay_secs: 3600, max_retries: 1 });
    await until(50 * MINUTE);
    expect(alerts.arrivals().map((second) => Math.floor(second / 60))).toEqual([6]);
    const paths = world.logs.filter(({ event }) => event === "tick").map(({ path }) => path);
    expect([paths[4], ...new Set(paths.slice(9))]).toEqual(["idle", "idle"]);
  });

  it("is retried automatically itself, and its own failure raises none", async () => {
    const { alerts, create, until } = await failingScenario(answer(500));
    await create({ run_at: "1s", max_retries: 0 });
    await until(4 * HOUR);
    expect(alerts.requests.length).toBeGreaterThan(11);
    expect(new Set(alerts.requests.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
  });
});
