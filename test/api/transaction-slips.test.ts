import { expect, it } from "vitest";
import { inboxScenario } from "../inbox/support.js";

it("a null scope field does not let a cancel or a signal reach somebody's schedule", async () => {
  const { append, create, read, unread } = await inboxScenario();
  await create({ run_at: "1h", key: "k", tenant_id: "t", workspace_id: "w", user_id: "u" });
  for (const field of ["tenant_id", "workspace_id", "user_id"]) {
    await expect(append("cancel", { key: "k", [field]: null })).rejects.toThrow(`${field}: is null`);
    await expect(append("signal", { key: "k", name: "paid", [field]: null })).rejects.toThrow(`${field}: is null`);
  }
  expect(await unread()).toBe(0);
  // In a create, null means that the field is absent.
  await append("schedule", { run_at: "1h", key: "nobody's", user_id: null });
  expect(await read("nobody's")).toMatchObject({ status: "pending", user_id: null });
});

it("a timer without a time fails in the caller's transaction", async () => {
  const { append, unread } = await inboxScenario();
  for (const timing of [{}, { run_at: null }, { run_at: " ", timezone: "UTC" }]) {
    await expect(append("schedule", timing)).rejects.toThrow("run_at: is required");
  }
  expect(await unread()).toBe(0);
});

it("a scope's id that is too large for a JSON number fails in the caller's transaction, and passes as text", async () => {
  const { world, read } = await inboxScenario();
  const schedule = (id) =>
    world.sql(`select tickless.schedule(
      json_build_object('workflow_id', 'job', 'run_at', '1h', 'key', 'k', 'user_id', ${id})::text)`);
  await expect(schedule("9007199254740993")).rejects.toThrow(/user_id: .*::text/);
  await schedule("9007199254740993::text");
  expect(await read("k")).toMatchObject({ user_id: "9007199254740993" });
  await schedule("9007199254740991");
  expect(await read("k?user_id=9007199254740991")).toMatchObject({ status: "pending" });
});
