import { describe, expect, test } from "vitest";
import { MINUTE } from "../support/scenario.js";
import { BERLIN, DOORS, errorOf, toolScenario } from "./support.js";

const BY_ID = ["get_task", "get_execution_result", "update_task", "pause_task", "resume_task", "cancel_task"];

describe.each(DOORS)("%s", (door) => {
  test("what lies outside a pin or the key's scope looks exactly like what does not exist", async () => {
    const { tool, create, addWorkflow, until, read, ok, makeKey } = await toolScenario(door);
    await addWorkflow("other");
    await create({ frequency: "every_minute", tenant_id: "t", workspace_id: "w", user_id: "bob" });
    await until(MINUTE + 5000);
    const before = await read(1);
    const inputs = [
      ...[...BY_ID, "delete_task"].map((action) => ({ action, task_id: 1, label: "Mine now" })),
      { action: "get_execution_result", execution_id: before.last_execution.id },
    ];
    const strangers = [
      await tool({ user_id: "alice" }),
      await tool({ tenant_id: "t2", user_id: "bob" }),
      await tool({ workspace_id: "w2" }),
      await tool({ workflow_id: "other" }),
      await tool({}, await makeKey({ user_id: "alice" })),
      await tool({ user_id: "bob" }, await makeKey({ user_id: "alice" })),
      await tool({ workflow_id: "job" }, await makeKey({ workflow_ids: ["other"] })),
    ];
    async function refusalsOf(call) {
      const refusals = [];
      for (const input of inputs) refusals.push(await errorOf(call(input)));
      return refusals;
    }

    const seen = [];
    for (const call of strangers) {
      expect(await call({ action: "list_tasks" })).toMatchObject({ tasks: [], total: 0 });
      seen.push(await refusalsOf(call));
    }
    expect(await read(1)).toEqual(before);
    const owner = await tool({ tenant_id: "t", user_id: "bob", workflow_id: "job" });
    expect((await owner(inputs.at(-1))).execution.status).toBe("success");
    expect(await errorOf(owner({ ...inputs.at(-1), task_id: 2 }))).toMatch(/there is no execution .* of task 2/);

    await ok("DELETE", "/schedules/1/hard");
    expect(seen).toEqual(Array(strangers.length).fill(await refusalsOf(owner)));
  });

  test("a task carries the pins, which the caller can neither change nor see", async () => {
    const { tool, addWorkflow, until, job } = await toolScenario(door);
    await addWorkflow("other");
    const call = await tool({ ...BERLIN, user_id: 42, metadata: { chat: "c-9" } });
    const created = await call({ action: "create_task", run_at: "30s", workflow_id: "job", task_text: "Tea" });
    expect(JSON.stringify(created)).not.toContain("c-9");
    for (const action of ["create_task", "update_task", "list_tasks"]) {
      const input = { action, task_id: 1, run_at: "1h", workflow_id: "other" };
      expect(await errorOf(call(input))).toMatch(/^workflow_id: is the host's to set/);
    }
    await call({ action: "update_task", task_id: 1, params: { metadata: null } });
    await until(MINUTE);
    expect(job.requests.map(({ json }) => json.data)).toMatchObject([
      { task_text: "Tea", user_id: "42", timezone: "Europe/Berlin", metadata: { chat: "c-9" } },
    ]);
  });

  test("the key's permissions and scope hold, whatever is pinned", async () => {
    const { tool, makeKey, create, addWorkflow, ok } = await toolScenario(door);
    await addWorkflow("other");
    await create({ run_at: "1h" });
    const input = { action: "create_task", run_at: "1h" };
    const reader = await tool(BERLIN, await makeKey({ permissions: ["schedules:read"] }));
    expect((await reader({ action: "list_tasks" })).total).toBe(1);
    for (const write of [input, { action: "delete_task", task_id: 1 }]) {
      expect(await errorOf(reader(write))).toMatch(/^The tool's key lacks the permission schedules:write/);
    }
    const wider = await tool({ ...BERLIN, user_id: "bob" }, await makeKey({ user_id: "alice" }));
    expect(await errorOf(wider(input))).toMatch(/^The tool's user_id lies outside its key's scope/);
    const elsewhere = await tool(BERLIN, await makeKey({ workflow_ids: ["other"] }));
    expect(await errorOf(elsewhere(input))).toMatch(/its key may not use it/);
    expect((await ok("GET", "/schedules")).total).toBe(1);
  });
});
