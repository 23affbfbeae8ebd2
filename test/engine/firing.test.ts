import { describe, expect, it } from "vitest";
import { HOUR, isoAt, MINUTE, SECOND, scenario, verify } from "../support/scenario.js";

const range = (count: number, step = 1) => Array.from({ length: count }, (_, index) => (index + 1) * step);

describe("firing", () => {
  it("sends a signed webhook with the schedule's content on its second", async () => {
    const { job, create, until, history, read } = await scenario();
    const content = {
      params: JSON.parse('{"z":1,"__proto__":{"a":"\\"}"},"a":[null,"é😀"]}'),
      task_text: "Say hello",
      target_node_id: "greet",
      initial_state: { n: 1 },
      request_context: { locale: "de" },
      metadata: { chat: 7 },
    };
    const scope = { tenant_id: "t", workspace_id: "w", user_id: "u" };
    const { id } = await create({ run_at: "10s", key: "hello", label: "Hi", ...content, ...scope });
    await until(MINUTE);

    expect(job.arrivals()).toEqual([10]);
    const [request] = job.requests;
    expect(verify(job.secret, request)).toEqual({
      type: "schedule.fired",
      timestamp: isoAt(10 * SECOND),
      data: {
        execution_id: request.headers["webhook-id"],
        schedule_id: id,
        schedule_key: "hello",
        workflow_id: "job",
        scheduled_for: isoAt(10 * SECOND),
        timezone: "UTC",
        attempt: 1,
        trigger: "schedule",
        label: "Hi",
        callback_url: expect.stringMatching(/^https:\/\/tickless.example.com\/callbacks\//),
        ...content,
        ...scope,
      },
    });
    expect(request.text).toContain(JSON.stringify(content.params));
    expect(await history(id)).toMatchObject([
      { id: request.headers["webhook-id"], status: "success", publish_status: "published", result: "ok" },
    ]);
    expect(await read(id)).toMatchObject({
      status: "completed",
      next_run_at: null,
      last_execution: { status: "success" },
    });
  });

  it("carries a distant one-off through Postgres, Redis and QStash", async () => {
    const { world, job, create, until } = await scenario({ wakeups: "qstash" });
    await create({ run_at: "10m7s" });
    await until(7 * MINUTE);
    expect(world.counts.qstashMessages).toBe(0);
    const queries = world.calls.filter(({ service }) => service === "postgres").length;
    await until(10 * MINUTE);
    expect(world.counts.qstashMessages).toBe(1);
    expect(world.calls.filter(({ service }) => service === "postgres")).toHaveLength(queries);
    await until(12 * MINUTE);
    expect(job.arrivals()).toEqual([607]);
  });

  it("fires every second with one message each", async () => {
    const { world, job, create, until } = await scenario({ wakeups: "qstash" });
    await create({ cron: "* * * * * *" });
    await until(130 * SECOND);
    expect(job.arrivals()).toEqual(range(130));
    expect(world.counts.qstashMessages).toBe(131);
  });

  it("does not let a slow consumer hold back the next fire", async () => {
    const { world, job, create, until } = await scenario();
    job.respond(() => world.sleep(20 * SECOND).then(() => new Response()));
    await create({ cron: "* * * * * *" });
    await until(30 * SECOND);
    expect(job.arrivals()).toEqual(range(30));
  });

  it("starts higher priorities first, then older executions", async () => {
    const { job, create, until, outage } = await scenario();
    for (const [label, priority, run_at] of [
      ["low", -5, "5s"],
      ["newer", 0, "20s"],
      ["older", 0, "10s"],
      ["high", 9, "30s"],
    ]) {
      await create({ label, priority, run_at });
    }
    await create({ priority: 50, run_at: "1d" });
    const restore = outage();
    await until(40 * SECOND);
    restore();
    await until(2 * MINUTE);
    expect(job.requests.map(({ json }) => json.data.label)).toEqual(["high", "older", "newer", "low"]);
  });

  it("counts `every` from start_at, and ends at max_runs or end_at", async () => {
    const { job, addWorkflow, create, until, read } = await scenario();
    const other = await addWorkflow("other");
    const counted = await create({ every: "90m", start_at: isoAt(HOUR), max_runs: 3 });
    const bounded = await create({ workflow_id: "other", cron: "0 * * * *", end_at: isoAt(2 * HOUR) });
    await until(8 * HOUR);
    expect(job.arrivals()).toEqual([3600, 9000, 14_400]);
    expect(other.arrivals()).toEqual([3600, 7200]);
    expect(await read(counted.id)).toMatchObject({ status: "completed", run_count: 3, next_run_at: null });
    expect(await read(bounded.id)).toMatchObject({ status: "completed" });
  });

  it("delays each schedule by its own fixed jitter", async () => {
    const { job, createMany, until } = await scenario();
    const schedules = await createMany(20, { cron: "*/5 * * * *", jitter_secs: 60 });
    await until(12 * MINUTE);
    const delays = schedules.map(({ id, next_run_at }) => {
      const own = job.requests.filter(({ json }) => json.data.schedule_id === id);
      const [first, second] = own.map(({ at, json }) => at - Date.parse(json.data.scheduled_for));
      expect(own[0].at).toBe(Date.parse(next_run_at));
      expect(second).toBe(first);
      return first;
    });
    expect(Math.min(...delays)).toBeGreaterThanOrEqual(0);
    expect(Math.max(...delays)).toBeLessThanOrEqual(MINUTE);
    expect(new Set(delays).size).toBeGreaterThan(15);
  });
});
