import { describe, expect, it, onTestFinished, vi } from "vitest";
import { connectTo } from "../races/connections.js";
import { APP_URL, SECRET } from "../sdk/support.js";
import { isoAt, scenario } from "../support/scenario.js";
import { hasRealPostgres } from "../support/world.js";

/** Each build has a workflow of its own, and its own cron for a shared one. */
const build = (number: number) => ({
  url: APP_URL,
  secret: SECRET,
  deployed_at: isoAt((number - 60) * 1000),
  workflows: ["shared", `only-${number}`].map((id) => ({ id, schedule: { cron: `${number} 1 * * *` } })),
});

async function expectBuild(ok, number: number) {
  const { schedules } = await ok("GET", "/schedules");
  const declared = schedules.filter(({ status }) => status !== "cancelled");
  expect(declared.map(({ key, cron }) => `${key} ${cron}`).sort()).toEqual([
    `wf_only-${number} ${number} 1 * * *`,
    `wf_shared ${number} 1 * * *`,
  ]);
  const { deployed_at } = build(number);
  expect(await ok("GET", "/apps/shop")).toMatchObject({ deployed_at, workflows: [`only-${number}`, "shared"] });
}

/** Runs `other` just before the next sync writes. */
function interpose(world, other) {
  const restore = world.intercept("postgres", async (call, proceed) => {
    if (!call.body.includes("write_schedules")) return proceed();
    restore();
    await other();
    return proceed();
  });
}

describe("a deploy that lands between another's read and its write", () => {
  it.each([
    { name: "an older first deploy yields", existing: false, slow: 2, fast: 3, status: 409 },
    { name: "a newer first deploy wins whole", existing: false, slow: 3, fast: 2, status: 200 },
    { name: "an older redeploy yields", existing: true, slow: 2, fast: 3, status: 409 },
    { name: "a newer redeploy wins whole", existing: true, slow: 3, fast: 2, status: 200 },
  ])("$name", async ({ existing, slow, fast, status }) => {
    const { world, ok } = await scenario({ ticks: false });
    if (existing) await ok("PUT", "/apps/shop", build(1));
    interpose(world, () => ok("PUT", "/apps/shop", build(fast)));
    expect((await world.api("PUT", "/apps/shop", build(slow))).status).toBe(status);
    await expectBuild(ok, 3);
  });

  it("two deploys that only add do not mix, though they share no row", async () => {
    const { world, ok } = await scenario({ ticks: false });
    const adding = (number: number) => ({ ...build(number), workflows: build(number).workflows.slice(1) });
    await ok("PUT", "/apps/shop", { ...build(1), workflows: [] });
    interpose(world, () => ok("PUT", "/apps/shop", adding(2)));
    await ok("PUT", "/apps/shop", adding(3));
    expect(await ok("GET", "/apps/shop")).toMatchObject({ workflows: ["only-3"], schedules: ["wf_only-3"] });
  });

  it("an older deploy yields to one that only moved the date", async () => {
    const { world, ok } = await scenario({ ticks: false });
    await ok("PUT", "/apps/shop", { ...build(3), deployed_at: build(1).deployed_at });
    interpose(world, () => ok("PUT", "/apps/shop", build(3)));
    expect((await world.api("PUT", "/apps/shop", build(2))).status).toBe(409);
    await expectBuild(ok, 3);
  });
});

describe.runIf(hasRealPostgres)("deploys on connections of their own", () => {
  it.each([
    [2, 3],
    [3, 2],
  ])("builds %i and %i queue on the app's row, and the newer one stands", async (...numbers) => {
    const { world, ok } = await scenario({ ticks: false });
    await ok("PUT", "/apps/shop", build(1));
    const [gate, watcher] = [await connectTo(world), await connectTo(world)];
    onTestFinished(() => Promise.all([gate.close(), watcher.close()]).then(() => {}));

    await gate.begin();
    await gate.query("select from tickless.apps for update");
    const answers = [];
    for (const number of numbers) {
      answers.push(world.api("PUT", "/apps/shop", build(number)));
      const waiting = "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
      await vi.waitFor(async () => expect((await watcher.query(waiting)).rowCount).toBe(answers.length), 60_000);
    }
    await gate.commit();
    expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([200, numbers[1] === 3 ? 200 : 409]);
    await expectBuild(ok, 3);
  });
});
