// A move or a skip that lands between another writer's read and its write.
import { expect, it } from "vitest";
import { HOUR, isoAt, MINUTE, SECOND, scenario } from "../support/scenario.js";
import { beforeQuery, isScheduleWrite, isSettle } from "./support.js";

it("a move holds although a drain has already worked out the advance to its usual time", async () => {
  const { world, job, ok, create, until } = await scenario();
  await create({ key: "k", every: "1m" });
  beforeQuery(world, isSettle, () => ok("POST", "/schedules/k/move", { at: isoAt(2 * MINUTE), by: "-20s" }));
  await until(3 * MINUTE + SECOND);
  expect(job.arrivals()).toEqual([60, 100, 180]);
});

it("an edit of the timing keeps a move that was made after its read", async () => {
  const { world, ok, create } = await scenario();
  await create({ key: "k", cron: "0 9 * * *" });
  beforeQuery(world, isScheduleWrite, () => ok("POST", "/schedules/k/move", { by: "3h" }));
  const edited = await ok("PATCH", "/schedules/k", { cron: "0 10 * * *" });
  expect(edited.moves).toEqual([{ from: isoAt(10 * HOUR), to: isoAt(12 * HOUR) }]);
});

it("a move is refused if its run is claimed before the move is written", async () => {
  const { world, job, create, until } = await scenario();
  await create({ key: "k", every: "1m" });
  await until(58 * SECOND);
  beforeQuery(
    world,
    ({ body }) => body.includes("change_exceptions"),
    () => world.sleep(3 * SECOND),
  );
  const { status } = await world.api("POST", "/schedules/k/move", { at: isoAt(MINUTE), by: "30s" });
  await until(100 * SECOND);
  expect([status, job.arrivals()]).toEqual([400, [60]]);
});
