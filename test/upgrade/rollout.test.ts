import { beforeAll, expect, test } from "vitest";
import { at, deploymentOfRelease1, SCHEDULES } from "./deployment.js";
import { migrate, oldClient, racing, release1, rollBack, sideBySide, upgrade, worldOfRelease1 } from "./releases.js";

/** Runs the deployment to its end, with the two changes of release made at 150 and 330 seconds. */
async function play(first = async (_world) => {}, second = async (_world) => {}, options = {}) {
  const { world, client, consumers, received, keys } = await deploymentOfRelease1(options);
  await first(world);
  await world.advanceTo(at(210));
  await release1.callBack(consumers.running.requests[0].json.data.callback_url, { status: "success", result: 1 });
  await client.resumeWorkflow("held");
  await client.resumeSchedule("paused");
  await client.updateSchedule("interval", { params: { edited: true } });
  await client.triggerSchedule("hourly");
  await world.advanceTo(at(330));
  await second(world);
  await release1.callBack(consumers.suspended.requests[0].json.data.callback_url, { status: "success", result: 2 });
  await client.updateSchedule("seconds", { cron: "15 * * * * *" });
  await client.backfillSchedule("paused", { from: new Date(at(50)), to: new Date(at(70)) });
  await world.advanceTo(at(570));

  const all = received();
  const { schedules } = await client.listSchedules({ limit: 100 });
  const { executions } = await client.listExecutions({ limit: 500 });
  const statusOf = async (key) => (await world.api("GET", "/schedules", undefined, { key })).status;
  const outcome = {
    webhooks: all.map(({ content }) => content).sort(byFields("workflow", "schedule_id", "scheduled_for", "attempt")),
    schedules: schedules.map(({ key, status, next_run_at, run_count }) => ({ key, status, next_run_at, run_count })),
    history: executions
      .map(({ schedule_id, scheduled_for, trigger, status, attempts, result }) => {
        return { schedule_id, scheduled_for, trigger, status, result, attempts: attempts.length };
      })
      .sort(byFields("schedule_id", "scheduled_for", "trigger")),
    executionsSent: new Set(all.map(({ id }) => id)).size,
    scopedKeySees: (await oldClient(world, keys.scoped).listSchedules()).schedules.map(({ key }) => key),
    revokedKeyGets: await statusOf(keys.revoked),
    errors: world.logs.filter(({ level }) => level === "error"),
  };
  const punctual = all.filter(({ content: c }) => c.workflow === "plain" && c.trigger === "schedule");
  const lateness = punctual
    .filter(({ content }) => content.schedule_key !== "jittered")
    .map(({ at, content }) => at - Date.parse(content.scheduled_for));
  await world.close();
  return { outcome, lateness };
}

function byFields(...names) {
  const text = (row) => JSON.stringify(names.map((name) => row[name]));
  return (a, b) => text(a).localeCompare(text(b));
}

/** What happens if release 1 is left alone. */
let expected: Awaited<ReturnType<typeof play>>["outcome"];
beforeAll(async () => {
  expected = (await play()).outcome;
});

test("left alone, release 1 fires every kind of schedule", () => {
  const fired = expected.webhooks.map(({ schedule_key, workflow }) => schedule_key ?? workflow);
  expect(new Set(fired)).toEqual(new Set([...Object.keys(SCHEDULES), "wf_declared__often"]));
  expect(new Set(expected.history.map(({ status }) => status))).toEqual(
    new Set(["success", "failed", "skipped", "running"]),
  );
  expect(expected).toMatchObject({ scopedKeySees: ["scoped"], revokedKeyGets: 401, errors: [] });
});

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
  ["release 1 on the new schema", migrate, undefined],
  ["an upgrade", upgrade, undefined],
  ["an upgrade on Vercel", upgrade, undefined, { host: "vercel" }],
  ["an upgrade and a rollback", upgrade, rollBack],
  ["a gradual rollout", thenRun(sideBySide), undefined],
  ["a race between both releases", raceWithoutRedis, undefined],
])("%s loses, doubles, changes and delays nothing", async (_name, first, second, options = {}) => {
  const { outcome, lateness } = await play(first, second, options);
  expect(outcome).toMatchObject(expected);
  expect(Math.min(...lateness)).toBe(0);
  expect(Math.max(...lateness)).toBeLessThan(1000);
});

test("all that release 1 stored reads the same, after the upgrade and after a rollback", async () => {
  const { world, client } = await deploymentOfRelease1();
  const page = { limit: 500 };
  const lists = ["listSchedules", "listExecutions", "listWorkflows", "listApps", "listKeys", "exportWorkflows"];
  async function read() {
    const answers = {};
    for (const name of lists) answers[name] = await client[name](page);
    return answers;
  }
  const before = await read();
  await upgrade(world);
  expect(await read()).toMatchObject(before);
  rollBack(world);
  expect(await read()).toEqual(before);
  expect(await world.run(world.scheduler.migrate())).toMatchObject({ applied: [] });
});

test("with no tick to help, each release serves the other's wakes and callback addresses", async () => {
  const world = await worldOfRelease1({ ticks: false });
  const start = world.now();
  const { url, requests } = world.consumer(() => new Response(null, { headers: { "tickless-status": "running" } }));
  await oldClient(world).createSchedule({ url, run_at: "40s" });
  await upgrade(world);
  await world.advance(60_000);
  await oldClient(world).createSchedule({ url, run_at: "40s" });
  rollBack(world);
  await world.advance(60_000);
  expect(requests.map(({ at }) => at - start)).toEqual([40_000, 100_000]);
  await release1.callBack(requests[0].json.data.callback_url, { status: "success" });
  expect((await oldClient(world).getSchedule(1)).status).toBe("completed");
});

test("a burst that both releases share arrives once", async () => {
  const world = await worldOfRelease1();
  const { url, requests } = world.consumer(() => world.sleep(300).then(() => new Response()));
  await oldClient(world).createSchedules({ schedules: Array.from({ length: 400 }, () => ({ url, run_at: "20s" })) });
  await raceWithoutRedis(world);
  await world.advance(50_000);
  expect(requests).toHaveLength(400);
  expect(new Set(requests.map(({ json }) => json.data.schedule_id)).size).toBe(400);
  expect((await oldClient(world).listExecutions({ status: "success" })).total).toBe(400);
  const claims = world.calls.flatMap(({ body }) => /(tickless\w*)\.claim/.exec(body)?.[1] ?? []);
  expect(new Set(claims)).toEqual(new Set(["tickless", "tickless_v2"]));
});
