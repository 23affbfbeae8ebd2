import { describe, expect, it } from "vitest";
import { MINUTE, scenario } from "../support/scenario.js";

describe("an answer that Postgres cannot store", () => {
  it.each([
    ["a NUL", "a\0b"],
    ["an excerpt that ends inside a character", `a${"😀".repeat(600)}`],
  ])("with %s spoils no other outcome of its batch", async (_, body) => {
    const { job, addWorkflow, create, until, statuses } = await scenario();
    await addWorkflow("odd", {}, () => new Response(body, { status: 410 }));
    const [plain, odd] = [await create({ run_at: "10s" }), await create({ run_at: "10s", workflow_id: "odd" })];
    await until(2 * MINUTE);
    expect(job.arrivals()).toEqual([10]);
    expect([await statuses(plain.id), await statuses(odd.id)]).toEqual([["success"], ["failed"]]);
  });
});
