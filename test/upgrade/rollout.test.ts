// Release 2 on the new schema: alone, beside today's code, and before and after it.
import { beforeAll, expect, test } from "vitest";
import { FUNCTION_SET } from "../../src/store/function-set.js";
import { expectEveryKindFired, expectSameOutcome, play } from "./play.js";
import { clientOf, migrate, racing, release2, rollBack, sideBySide, upgrade, worldOf } from "./releases.js";

let leftAlone: Awaited<ReturnType<typeof play>>;
beforeAll(async () => {
  leftAlone = await play(release2);
});

test("left alone, release 2 fires every kind of schedule", () => expectEveryKindFired(release2, leftAlone));

const thenRun = (release) => async (world) => {
  await migrate(world);
  world.redeploy({}, release);
};
// Without Redis there is no lock on a wake, so only Postgres keeps the two apart.
const raceWithoutRedis = async (world) => {
  await thenRun(racing)(world);
  world.down("redis");
};

test.each([
  ["release 2 on the new schema", { first: migrate }],
  ["an upgrade", { first: upgrade }],
  ["an upgrade on Vercel", { first: upgrade, host: "vercel" }],
  ["an upgrade and a rollback", { first: upgrade, second: rollBack }],
  ["a gradual rollout", { first: thenRun(sideBySide) }],
  ["a race between both releases", { first: raceWithoutRedis }],
])("%s loses, doubles, changes and delays nothing", async (_name, changes) => {
  expectSameOutcome(await play(release2, changes), leftAlone);
});

test("with no tick to help, each release serves the other's wakes and callback addresses", async () => {
  const world = await worldOf(release2, { ticks: false });
  const start = world.now();
  const { url, requests } = world.consumer(() => new Response(null, { headers: { "tickless-status": "running" } }));
  await clientOf(release2, world).createSchedule({ url, run_at: "40s" });
  await upgrade(world);
  await world.advance(60_000);
  await clientOf(release2, world).createSchedule({ url, run_at: "40s" });
  rollBack(world);
  await world.advance(60_000);
  expect(requests.map(({ at }) => at - start)).toEqual([40_000, 100_000]);
  await release2.callBack(requests[0].json.data.callback_url, { status: "success" });
  expect((await clientOf(release2, world).getSchedule(1)).status).toBe("completed");
});

test("a burst that both releases share arrives once", async () => {
  const world = await worldOf(release2);
  const { url, requests } = world.consumer(() => world.sleep(300).then(() => new Response()));
  await clientOf(release2, world).createSchedules({
    schedules: Array.from({ length: 400 }, () => ({ url, run_at: "20s" })),
  });
  await raceWithoutRedis(world);
  await world.advance(50_000);
  expect(requests).toHaveLength(400);
  expect(new Set(requests.map(({ json }) => json.data.schedule_id)).size).toBe(400);
  expect((await clientOf(release2, world).listExecutions({ status: "success" })).total).toBe(400);
  const claims = world.calls.flatMap(({ body }) => / (\w+)\.claim_due_executions\(\$/.exec(body)?.[1] ?? []);
  expect(new Set(claims)).toEqual(new Set(["tickless_v2", FUNCTION_SET]));
});
