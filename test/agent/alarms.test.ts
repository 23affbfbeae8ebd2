import { expect, test } from "vitest";
import { SECRET } from "../sdk/support.js";
import { DOORS, errorOf, toolScenario } from "./support.js";

test.each(DOORS)("%s does not show a Mastra app's alarms as tasks", async (door) => {
  const { tool, ok, create } = await toolScenario(door);
  const workflows = [{ id: "mastra:shop", schedule: { every: "6h" } }];
  await ok("PUT", "/apps/shop", { url: "https://app.example.com/api/tickless", secret: SECRET, workflows });
  const alarm = await create({ workflow_id: "mastra:shop", key: "mastra:0a1b", run_at: "1h" });
  const own = [await create({ run_at: "2h" }), await create({ key: "mastra:mine", run_at: "3h" })].map(({ id }) => id);

  const execute = await tool({ timezone: "UTC" });
  const idsOf = (items) => items.map(({ task_id }) => task_id).sort();
  const { tasks, total } = await execute({ action: "list_tasks" });
  expect([idsOf(tasks), total]).toEqual([own, 2]);
  expect(idsOf((await execute({ action: "agenda" })).runs)).toEqual(own);
  expect(await errorOf(execute({ action: "get_task", task_id: alarm.id }))).toContain("there is no task");
  expect((await ok("GET", "/schedules")).total).toBe(4);
});
