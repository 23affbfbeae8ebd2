// Release 2 beside what a pause holds, and the pauses that release 2 stored.
import { expect, test } from "vitest";
import { commandLine, folderWith } from "../cli/support.js";
import { createWorld } from "../support/world.js";
import { clientOf, commandLineOf, release2, rollBack, upgrade, worldOf } from "./releases.js";

const FILTER = { tenant_id: "acme" };

test("release 2 sends nothing that a pause holds, even to another workflow, and its resume releases it", async () => {
  const world = await worldOf(release2);
  const client = clientOf(release2, world);
  const [failing, other] = [world.consumer(() => new Response(null, { status: 503 })), world.consumer()];
  await upgrade(world);
  const { id } = await client.createSchedule({ url: failing.url, run_at: "1s" });
  await world.advance(5000);
  await client.pauseSchedule(id);

  rollBack(world);
  await client.updateSchedule(id, { url: other.url });
  await world.advance(120_000);
  expect([failing.requests.length, other.requests.length]).toEqual([1, 0]);
  await client.resumeSchedule(id);
  await world.advance(120_000);
  expect(other.requests.map(({ json }) => json.data.attempt)).toEqual([2]);
  expect((await client.getSchedule(id)).status).toBe("completed");
});

test("a pause of release 2 is a bulk one, also where the schedule had its own before", async () => {
  const world = await worldOf(release2);
  const client = clientOf(release2, world);
  const { url, requests } = world.consumer(
    ({ json }) => new Response(null, { status: json.data.attempt > 1 ? 200 : 503 }),
  );
  await upgrade(world);
  const { id } = await client.createSchedule({ url, run_at: "1s", paused: true, ...FILTER });
  rollBack(world);
  await client.resumeSchedule(id);
  await world.advance(5000);
  await client.pauseSchedule(id);

  await upgrade(world);
  expect(await client.bulkSchedules({ action: "resume", filter: FILTER })).toMatchObject({ count: 1, left_paused: 0 });
  // Release 2's pause cancelled the retry, so the resume must still reopen the run.
  await world.advance(5000);
  expect(requests).toHaveLength(2);
});

test("a pause in release 2's export is a bulk one", async () => {
  const source = await worldOf(release2);
  await clientOf(release2, source).createSchedule({ url: source.consumer().url, every: "1h", paused: true });
  const cwd = folderWith();
  await commandLineOf(release2, source, cwd)("export", "old.json");
  await source.close();
  const world = await createWorld();
  expect(await commandLine(world, { cwd })("import", "old.json")).toMatchObject({ code: 0 });
  expect((await world.api("GET", "/schedules")).body.schedules).toMatchObject([{ paused_in_bulk: true }]);
});
