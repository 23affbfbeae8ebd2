// An edit of a calendar says which runs it drops, and a delete says what is in its way. It is Monday 1 March, midnight.
import { expect, it } from "vitest";
import { DAY, HOUR, isoAt, scenario } from "../support/scenario.js";

const date = (days) => isoAt(days * DAY).slice(0, 10);

async function office(holidays, ...schedules) {
  const made = await scenario();
  const put = (days, query = "") => made.ok("PUT", `/calendars/office${query}`, { holidays: days.map(date) });
  await put(holidays);
  for (const fields of schedules) await made.create({ calendar_id: "office", ...fields });
  return { ...made, put };
}

it("making today a holiday says that today's run is dropped, and a dry run says so beforehand", async () => {
  const { put, ok, read } = await office([], { cron: "0 17 1 * *", on_day_off: "previous" });
  const tried = await put([0], "?dry_run=true");
  expect(tried).toMatchObject({ holidays: [date(0)], dropped_runs: 1 });
  expect(tried.warnings[0]).toMatchObject({ code: "runs_dropped", detail: expect.stringContaining("schedule 1.") });
  expect((await ok("GET", "/calendars/office")).holidays).toEqual([]);
  expect((await read(1)).next_run_at).toBe(isoAt(17 * HOUR));

  expect(await put([0])).toMatchObject({ dropped_runs: 1, warnings: tried.warnings });
  expect((await read(1)).last_execution.status).toBe("missed");
});

it.each([
  ["a daily run", { cron: "0 9 * * *" }, [], [2, 40, 44], 2],
  ["hourly runs", { cron: "0 9-17 * * *" }, [], [2], 9],
  ["a run that goes to the day before", { cron: "0 9 3 * *", on_day_off: "previous" }, [], [2], 0],
  ["a run that goes to the next month", { cron: "0 9 31 * *", on_day_off: "next" }, [], [30], 0],
  ["a run on a holiday that takes another's place", { cron: "0 9 * * *" }, [1], [2], 1],
  ["a holiday that is withdrawn", { cron: "0 9 * * *" }, [1], [], 0],
  ["a one-off", { run_at: `${date(2)} 09:00` }, [], [2], 1],
  ["a one-off that waits for the next day", { run_at: `${date(2)} 09:00`, on_day_off: "next" }, [], [2], 0],
  ["a paused schedule", { cron: "0 9 * * *", paused: true }, [], [2], 0],
])("for %s, in two schedules", async (_, fields, before, after, dropped) => {
  const { put } = await office(before, fields, fields);
  expect((await put(after)).dropped_runs).toBe(2 * dropped);
});

it("a run that is skipped anyway is not counted", async () => {
  const { put, ok } = await office([], { cron: "0 9 * * *" });
  await ok("POST", "/schedules/1/skip", { at: date(2) });
  expect((await put([2])).dropped_runs).toBe(0);
});

it("a dry run of a new calendar stores nothing", async () => {
  const { world, ok } = await scenario();
  expect(await ok("PUT", "/calendars/new?dry_run=true", {})).toMatchObject({ id: "new", dropped_runs: 0 });
  expect((await world.api("GET", "/calendars/new")).status).toBe(404);
});

it.each([
  ["/calendars/office", "calendar_id=office"],
  ["/workflows/job", "workflow_id=job"],
])("deleting %s while it is in use says how many schedules use it, and which", async (path, filter) => {
  const daily = { cron: "0 9 * * *", calendar_id: "office" };
  const { world, ok, createMany } = await office([], { ...daily, label: "Payroll" }, daily, daily);
  await ok("DELETE", "/schedules/2");
  const refusal = async () => (await world.api("DELETE", path)).body.detail;
  expect(await refusal()).toMatch(/^2 live schedules use .*: 1 \("Payroll"\), 3\. Cancel them/);
  await createMany(10, daily);
  expect(await refusal()).toContain(`11, and 2 more. List all with GET /schedules?${filter}&status=live.`);
});
