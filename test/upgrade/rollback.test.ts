// What today's code stored, under release 2.
import { expect, test } from "vitest";
import { createWorld } from "../support/world.js";
import { clientOf, migrate, release2, rollBack, upgrade, worldOf } from "./releases.js";

test("release 2 reads, edits, fires and retries what today's code made with its defaults", async () => {
  const world = await worldOf(release2);
  const client = clientOf(release2, world);
  const { url, requests } = world.consumer(
    ({ json }) => new Response(null, { status: json.data.attempt > 2 ? 200 : 503 }),
  );
  await upgrade(world);
  const { id } = await client.createSchedule({ url, run_at: "10s" });
  await world.advance(15_000);
  expect(requests).toHaveLength(1);

  rollBack(world);
  expect(await client.updateSchedule(id, { label: "Edited" })).toMatchObject({ label: "Edited", max_retries: 3 });
  await world.advance(120_000);
  expect([requests.length, (await client.getSchedule(id)).status]).toEqual([3, "completed"]);
  expect(world.logs.filter(({ level }) => level === "error")).toEqual([]);
});

test("release 2's migrate changes nothing on the new schema", async () => {
  const world = await worldOf(release2);
  await upgrade(world);
  const functions = () =>
    world.sql("select oid::int from pg_proc where pronamespace::regnamespace::text like 'tickless%' order by oid");
  const before = await functions();
  rollBack(world);
  expect(await world.run(world.scheduler.migrate(release2.readSchema()))).toMatchObject({ applied: [] });
  expect(await functions()).toEqual(before);
});

test("after its own migrate, release 2 runs on a database that today's code made", async () => {
  const world = await createWorld({ migrate: false });
  // The database may have served an earlier test, and still hold release 2's functions.
  await world.sql("drop schema if exists tickless_v2 cascade");
  await migrate(world);
  const { url, requests } = world.consumer();
  await clientOf(release2, world).createSchedule({ url, run_at: "10s" });
  rollBack(world);
  await world.run(world.scheduler.migrate(release2.readSchema()));
  await world.advance(15_000);
  expect(requests).toHaveLength(1);
});
