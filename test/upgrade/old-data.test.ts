// What releases 1 and 2 stored opens whole. `toMatchObject` lets today's code add a field, but not change or lose one.
import { expect, test } from "vitest";
import { CREATED_ONCE, deploymentOf } from "./deployment.js";
import { expectEveryKindFired, expectSameOutcome, play } from "./play.js";
import { clientOf, release1, release2, rollBack, upgrade } from "./releases.js";

/** Every list that the client's release has. */
async function readLists(client) {
  const answers = {};
  for (const name of Object.keys(client).filter((name) => /^(list|export)(?!ScheduleExecutions)/.test(name))) {
    // A cursor is opaque, so its text may change.
    const { next_cursor: _cursor, ...answer } = await client[name]({ limit: 500 });
    answers[name] = answer;
  }
  return answers;
}

test("all that release 1 stored reads the same after the upgrade", async () => {
  const { world, client } = await deploymentOf(release1);
  const before = await readLists(client);
  await upgrade(world);
  expect(await readLists(client)).toMatchObject(before);
});

test("all that release 1 stored runs on as it would have under release 1", async () => {
  const leftAlone = await play(release1);
  expectEveryKindFired(release1, leftAlone);
  expectSameOutcome(await play(release1, { first: upgrade }), leftAlone);
});

test("the deployment of release 2 uses the whole schema, and has rows parked for every reason", async () => {
  const { world } = await deploymentOf(release2);
  const columns = await world.sql(
    "select table_name, column_name from information_schema.columns where table_schema = 'tickless'",
  );
  const unused = columns.map(
    ({ table_name, column_name }) =>
      `select '${table_name}.${column_name}' as name from tickless.${table_name} having count("${column_name}") = 0`,
  );
  const empty = await world.sql(`${unused.join(" union all ")} order by name`);
  // These two hold a value only while a calendar's edit is worked into more schedules than one request can reach.
  expect(empty.map(({ name }) => name)).toEqual(["calendars.replanned_to", "calendars.revisit_from"]);
  const parked = await world.sql("select distinct parked from tickless.executions where parked is not null order by 1");
  expect(parked.map((row) => row.parked)).toEqual(["capacity", "held", "overlap", "rate", "scope"]);
});

test("all that release 2 stored reads the same after the upgrade, and after a rollback", async () => {
  const { world, client } = await deploymentOf(release2);
  const before = await readLists(client);
  await upgrade(world);
  expect(await readLists(client)).toMatchObject(before);
  rollBack(world);
  expect(await readLists(client)).toEqual(before);
});

test("release 2's idempotency keys and quotas hold after the upgrade", async () => {
  const { world, client, keys } = await deploymentOf(release2);
  const { id } = await client.createSchedule(...CREATED_ONCE);
  const { total } = await client.listSchedules();
  await upgrade(world);
  expect(await client.createSchedule(...CREATED_ONCE)).toMatchObject({ id });
  await expect(
    clientOf(release2, world, keys.limited).createSchedule({ workflow_id: "plain", run_at: "1d" }),
  ).rejects.toMatchObject({ code: "quota_exceeded" });
  expect(await client.listSchedules()).toMatchObject({ total });
});
