import { expect, it } from "vitest";
import { scenario } from "../support/scenario.js";
import { commandLine } from "./support.js";

it("erase asks first, and goes ahead only on a yes", async () => {
  const { world, ok, create } = await scenario({ ticks: false });
  for (const tenant_id of ["a", "b", "c"]) await create({ every: "1h", tenant_id, user_id: "u" });
  const left = async () => (await ok("GET", "/schedules")).total;
  const questions = [];
  const answering = (answer) => commandLine(world, { ask: async (question) => questions.push(question) && answer });

  for (const answer of ["no", "", undefined]) {
    const refused = await answering(answer)("erase", "--tenant-id", "a");
    expect(refused).toMatchObject({ code: 1, err: expect.stringContaining("Nothing was erased") });
  }
  expect(await answering("yes")("erase")).toMatchObject({ code: 2, err: expect.stringContaining("--user-id") });
  expect((await answering("yes")("erase", "--user-id", "u")).err).toContain("several tenants");
  expect(await left()).toBe(3);

  const done = await answering(" Yes ")("erase", "--tenant-id", "a", "--user-id", "u");
  expect(done).toMatchObject({ code: 0, out: 'Erased 3 records of tenant "a", user "u".\n' });
  expect(questions.at(-1)).toContain('tenant "a", user "u"? This cannot be undone');
  expect(await left()).toBe(2);

  const inScript = await commandLine(world).json("erase", "--user-id", "u", "--all-tenants", "--yes");
  expect([inScript, await left()]).toEqual([{ count: 6, more: false }, 0]);
});
