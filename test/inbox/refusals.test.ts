import { describe, expect, it } from "vitest";
import { LIMITS } from "../../src/contract/limits.js";
import { MINUTE } from "../support/scenario.js";
import { inboxScenario } from "./support.js";

describe("what is wrong on its face", () => {
  it("fails in the caller's transaction", async () => {
    const { append, addWorkflow, create, unread, world } = await inboxScenario();
    await addWorkflow("other");
    await create({ workflow_id: "other", run_at: "1h", key: "theirs" });
    for (const user_id of ["u1", "u2"]) await create({ run_at: "1h", key: "shared", user_id });
    const largest = "x".repeat(LIMITS.contentBytes - 2);
    for (const [action, request, message] of [
      ["schedule", { workflow_id: "nobody" }, 'workflow_id: there is no workflow "nobody"'],
      ["schedule", { workflow_id: undefined }, "workflow_id: is required"],
      ["schedule", { runAt: "1h" }, /runAt: unknown field.*run_at/],
      ["schedule", { url: "https://example.com" }, "url: unknown field"],
      ["schedule", { params: `${largest}x` }, "too large"],
      ["schedule", { label: largest.repeat(2) }, "too large"],
      ["schedule", { key: "theirs" }, /^Tickless: key: belongs to a schedule of another workflow/],
      ["schedule", { key: "42" }, "all digits"],
      ["schedule", { key: "k".repeat(LIMITS.nameCharacters + 1) }, "key: must have 1 to 200"],
      ["schedule", { user_id: " " }, "user_id: must have 1 to 200"],
      ["schedule", { tenant_id: {} }, "tenant_id: must be a JSON string"],
      ["cancel", {}, "key: is required"],
      ["cancel", { key: "wf_job" }, "declared schedules"],
      ["cancel", { key: "k", run_at: "1h" }, "run_at: unknown field"],
      ["cancel", { key: "shared" }, "several scopes"],
      ["signal", { key: "k" }, "name: is required"],
      ["signal", { key: "k", name: "paid", data: "x".repeat(65_536) }, "too large"],
    ] as const) {
      await expect(append(action, request), JSON.stringify(request).slice(0, 80)).rejects.toThrow(message);
    }
    for (const text of ["[]", null]) {
      await expect(world.sql("select tickless.schedule($1)", [text])).rejects.toThrow("must be a JSON object");
    }
    expect(await unread()).toBe(0);

    await append("schedule", { run_at: "1h", key: "largest", params: largest });
    expect((await world.api("GET", "/schedules/largest")).body.params?.length).toBe(largest.length);
  });

  it("does not include a key that an earlier call has freed", async () => {
    const { append, addWorkflow, create, read } = await inboxScenario();
    await addWorkflow("other");
    await create({ workflow_id: "other", run_at: "1h", key: "k" });
    await append("cancel", { workflow_id: "other", key: "k" });
    await append("schedule", { run_at: "1h", key: "k" });
    expect(await read("k")).toMatchObject({ workflow_id: "job", status: "pending" });
  });
});

describe("what can only be refused later", () => {
  it("becomes a failed schedule with the reason and no key, raises an alert, and holds up nothing", async () => {
    const context = await inboxScenario({ env: { TICKLESS_ALERT_WORKFLOW: "alerts" } });
    const { appendAll, addWorkflow, create, nudge, until, list, read, job } = context;
    const alerts = await addWorkflow("alerts");
    await create({ run_at: "1h", key: "k", user_id: "u" });
    await appendAll("schedule", [
      { run_at: "5s", params: "before" },
      { cron: "0 9 * * *", timezone: "Mars/Olympus", key: "k", user_id: "u", params: { n: 1 } },
      { run_at: "1h", priority: "high" },
      { run_at: "1h", params: JSON.parse(`${"[".repeat(200)}${"]".repeat(200)}`) },
      { run_at: "6s", params: "after" },
    ]);
    await nudge();
    await until(2 * MINUTE);

    const failed = await list("status=failed");
    expect(failed.map(({ key, last_execution }) => [key, last_execution.error]).sort()).toEqual([
      [null, expect.stringMatching(/^params.*nested/)],
      [null, expect.stringMatching(/^priority: /)],
      [null, expect.stringMatching(/^timezone: .*tickless.schedule of "k"/)],
    ]);
    expect(failed.find(({ user_id }) => user_id === "u")).toMatchObject({
      params: { n: 1 },
      metadata: { request: { cron: "0 9 * * *", key: "k" } },
    });
    expect(await read("k")).toMatchObject({ status: "pending", run_at: "1h" });
    expect(job.arrivals()).toEqual([5, 6]);
    expect(alerts.requests).toHaveLength(1);
    expect(alerts.requests[0].text).toContain("Mars/Olympus");
  });

  it("includes a number that would be rounded, and a workflow that was deleted meanwhile", async () => {
    const { append, addWorkflow, ok, world, nudge, until, list } = await inboxScenario({ wakeups: "qstash" });
    await addWorkflow("gone");
    await append("schedule", { workflow_id: "gone", run_at: "1h" });
    await world.sql(`select tickless.schedule('{"workflow_id": "job", "run_at": "1h", "params": 9007199254740993}')`);
    await ok("DELETE", "/workflows/gone");
    await nudge();
    await until(MINUTE);
    expect((await list()).map(({ last_execution }) => last_execution.error).sort()).toEqual([
      expect.stringContaining("9007199254740993"),
      expect.stringContaining('there is no workflow "gone"'),
    ]);
  });
});

it("a refused entry never runs, whether it is retried, resumed, snoozed or triggered", async () => {
  const { append, ok, world, nudge, until, list, job } = await inboxScenario();
  await append("schedule", { run_at: "13 dayz" });
  await nudge();
  await until(2000);
  const [{ id, description, last_execution }] = await list();
  expect(description).toContain("refused");
  for (const path of [
    `/executions/${last_execution.id}/retry`,
    `/schedules/${id}/resume`,
    `/schedules/${id}/trigger`,
  ]) {
    expect(await world.api("POST", path), path).toMatchObject({ status: 409 });
  }
  expect((await world.api("POST", `/schedules/${id}/snooze`, { until: "5s" })).status).toBe(409);
  expect((await ok("POST", "/executions/retry", { filter: { workflow_id: "job" } })).count).toBe(0);
  await until(MINUTE);
  expect(job.requests).toEqual([]);
});

it("a warning that the API would have answered is logged", async () => {
  const { append, read, world } = await inboxScenario();
  await append("schedule", { run_at: "2020-01-01T00:00:00Z", if_past: "skip", key: "k" });
  const { id } = await read("k");
  expect(world.logs).toContainEqual({
    level: "warn",
    event: "inbox_warning",
    schedule_id: id,
    codes: ["time_in_past"],
  });
});
