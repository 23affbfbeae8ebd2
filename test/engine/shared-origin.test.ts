import { describe, expect, it } from "vitest";
import { distantScenario, lateness } from "../capacity/network.js";
import { answerAfter } from "../faults/support.js";
import { isoAt, SECOND } from "../support/scenario.js";

const FROM = 10 * SECOND;
const FREE = { env: { TICKLESS_PLAN: "free" }, qstash: { parallelism: 10 } };
const VERCEL = { host: "vercel", env: { TICKLESS_MAX_DRAINS: "4" } };

// Under serve(), all of an app's workflows have one origin.
describe("a healthy workflow is on time beside workflows of its origin that hang in every drain", () => {
  it.each([
    { name: "one, on the free plan", hanging: 1, each: 50, perSecond: 2, ...FREE },
    { name: "eight, on the free plan", hanging: 8, each: 6, perSecond: 2, ...FREE },
    { name: "one, on Vercel", hanging: 1, each: 210, perSecond: 8, ...VERCEL },
    { name: "three, on Vercel", hanging: 3, each: 70, perSecond: 8, ...VERCEL },
  ])("$name", async ({ name: _name, hanging, each, perSecond, ...options }) => {
    const { world, ok, job, createMany, until } = await distantScenario(options);
    job.respond(({ json }) => (json.data.workflow_id === "job" ? answerAfter(world, 1500)() : world.never()));
    for (let index = 0; index < hanging; index++) await ok("PUT", `/workflows/hung-${index}`, { url: job.url });
    await createMany(hanging * each, (index) => ({ workflow_id: `hung-${index % hanging}`, run_at: isoAt(FROM) }));
    await createMany(6 * perSecond, (index) => ({ run_at: isoAt(FROM + (1 + (index % 6)) * SECOND) }));
    await until(FROM + 10 * SECOND);
    const { count, max } = lateness(job.requests.filter(({ json }) => json.data.workflow_id === "job"));
    expect(count).toBe(6 * perSecond);
    expect(max).toBeLessThan(2 * SECOND);
  });
});
