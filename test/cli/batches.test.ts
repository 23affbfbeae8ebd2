import { expect, it } from "vitest";
import { SECRET } from "../sdk/support.js";
import { SECOND, scenario } from "../support/scenario.js";
import { createWorld } from "../support/world.js";
import { commandLine } from "./support.js";

it("sets and clears a batch, and shows it on an attempt", async () => {
  const { world, createMany, history, until } = await scenario();
  const cli = commandLine(world);
  const stored = async () => (await cli.json("workflows", "get", "job")).batch;
  await cli("workflows", "update", "job", "--batch", "100");
  expect(await stored()).toEqual({ size: 100, mix_tenants: false });
  expect((await cli("workflows")).out).toContain("batches of 100");
  await cli("workflows", "update", "job", "--batch", '{"size": 5, "mix_tenants": true}');
  expect(await stored()).toEqual({ size: 5, mix_tenants: true });

  const [{ id }] = await createMany(2, { run_at: "1s" });
  await until(3 * SECOND);
  expect((await cli("executions", (await history(id))[0].id)).out).toContain("1 (batch of 2)");
  await cli("workflows", "update", "job", "--clear", "batch");
  expect(await stored()).toBeNull();
});

it("carries the batches of stored and of declared workflows through an export", async () => {
  const { world: source, ok, job } = await scenario({ workflow: { batch: { size: 7, mix_tenants: true } } });
  await ok("PUT", "/apps/shop", { url: job.url, secret: SECRET, workflows: [{ id: "digest", batch: { size: 100 } }] });
  const { out } = await commandLine(source)("export");
  await source.close();
  const cli = commandLine(await createWorld(), { files: { "export.json": out } });
  await cli("import", "export.json");
  expect((await cli.json("workflows", "get", "job")).batch).toEqual({ size: 7, mix_tenants: true });
  expect((await cli.json("workflows", "get", "digest")).batch).toEqual({ size: 100, mix_tenants: false });
});
