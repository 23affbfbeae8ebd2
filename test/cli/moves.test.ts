import { expect, it } from "vitest";
import { isoAt, MINUTE, START, scenario } from "../support/scenario.js";
import { createWorld } from "../support/world.js";
import { commandLine } from "./support.js";

const minute = (count) => isoAt(count * MINUTE);

it("moves, skips and snoozes a run, and takes each back", async () => {
  const { world, create } = await scenario();
  await create({ key: "k", every: "10m" });
  const cli = commandLine(world);
  const next = async (...args) => (await cli.json(...args)).next_run_at;
  expect(await next("move", "k", "--by=-3m")).toBe(minute(7));
  expect(await next("move", "k", "--at", minute(7), "--to", "00:15")).toBe(minute(15));
  await cli("skip", "k", "--at", minute(20));
  expect((await cli("occurrences", "--with-skipped", "--limit", 2)).out).toMatch(/moved from.*\n.*skipped/);
  expect(await next("unmove", "k")).toBe(minute(10));
  expect((await cli.json("unskip", "k", "--at", minute(20))).skips).toEqual([]);
  expect(await cli("snooze", "k", "35m", "--dry-run")).toMatchObject({
    out: "Nothing was changed.\n",
    err: expect.stringContaining("stands in for 3 runs"),
  });
  expect(await next("snooze", "k", "35m")).toBe(minute(35));
  expect(await next("unsnooze", "k")).toBe(minute(10));
});

it("tries an edit of a calendar without saving it", async () => {
  const { world, ok, create } = await scenario();
  await ok("PUT", "/calendars/office", {});
  await create({ cron: "0 9 * * *", calendar_id: "office" });
  const { err } = await commandLine(world)("calendars", "put", "office", "--holidays", "2027-03-01", "--dry-run");
  expect([err, (await ok("GET", "/calendars/office")).holidays]).toEqual([expect.stringContaining("drops 1"), []]);
});

it("an export carries moves, whether the usual time or the new one has passed", async () => {
  const { world: source, ok, create, until } = await scenario();
  await create({ key: "k", cron: "*/10 * * * *" });
  await create({ key: "once", run_at: minute(5) });
  const move = (key, from, to) => ok("POST", `/schedules/${key}/move`, { at: minute(from), to: minute(to) });
  for (const [from, to] of [
    [10, 15],
    [20, 3],
    [30, 33],
    [40, 43],
  ])
    await move("k", from, to);
  await move("once", 5, 17);
  await ok("POST", "/schedules/k/skip", { at: minute(43) });
  await until(12 * MINUTE);
  const { out } = await commandLine(source)("export");
  await source.close();

  const world = await createWorld({ start: minute(13) });
  const imported = await commandLine(world, { files: { "export.json": out } })("import", "export.json");
  expect(imported.out).not.toContain("not restored");
  const { requests } = world.consumer();
  await world.advanceTo(START + 51 * MINUTE);
  expect(requests.map(({ at }) => (at - START) / MINUTE)).toEqual([15, 17, 33, 50]);
});
