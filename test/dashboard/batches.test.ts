import { expect, test } from "vitest";
import { SECOND } from "../support/scenario.js";
import { dashboard, errorBeside } from "./support.js";

test("a workflow's batch is set, refused and removed in its form, and an attempt says how many came with it", async () => {
  const { root, ok, createMany, history, until } = await dashboard();
  const edit = (typed) => root.fill("/workflows/job/edit", typed);
  const stored = async () => (await ok("GET", "/workflows/job")).batch;
  expect(errorBeside((await edit({ batch: "1" })).html, "batch")).toContain("from 2 to 1000");
  expect(errorBeside((await edit({ batch: "3", body: "text" })).html, "batch")).toContain("needs the envelope");
  await edit({ batch: "3", batch_tenants: "mixed" });
  await edit({ description: "Digest" });
  expect(await stored()).toEqual({ size: 3, mix_tenants: true });
  expect((await root.get("/workflows/job")).text).toContain("Up to 3, with tenants mixed");

  const schedules = await createMany(4, { run_at: "1s" });
  await until(3 * SECOND);
  const pageOf = async ({ id }) => (await root.get(`/executions/${(await history(id))[0].id}`)).text;
  expect(await pageOf(schedules[0])).toContain("with 2 other runs");
  expect(await pageOf(schedules[3])).toContain("alone in its batch");

  await edit({ batch: "" });
  expect(await stored()).toBeNull();
});
