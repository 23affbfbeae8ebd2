// A preview with schedule_id answers what saving would give, and lists can be narrowed to a calendar's live schedules.
import { expect, it } from "vitest";
import { DAY, HOUR, isoAt, scenario } from "../support/scenario.js";

it("a preview of a fortnightly rule that is saved again agrees with the save", async () => {
  const { ok, create, until } = await scenario();
  const fields = { rrule: "FREQ=WEEKLY;INTERVAL=2;BYDAY=WE;BYHOUR=9;BYMINUTE=0", timezone: "UTC" };
  const { id } = await create(fields);
  await ok("POST", `/schedules/${id}/pause`);
  await until(3 * DAY);
  await ok("POST", `/schedules/${id}/resume`);
  const edit = { ...fields, rrule: fields.rrule.replace("9", "10") };

  const asNew = await ok("POST", "/schedules/preview", { ...edit, count: 1 });
  const asEdit = await ok("POST", "/schedules/preview", { ...edit, count: 2, schedule_id: id });
  expect(asNew.next).toEqual([isoAt(9 * DAY + 10 * HOUR)]);
  expect(asEdit.next).toEqual([isoAt(16 * DAY + 10 * HOUR), isoAt(30 * DAY + 10 * HOUR)]);
  expect((await ok("PATCH", `/schedules/${id}`, edit)).next_run_at).toBe(asEdit.next[0]);
});

it("a preview of a schedule keeps its skips and counts its max_runs, also before `after`", async () => {
  const { ok, create } = await scenario();
  const { id: schedule_id } = await create({ cron: "0 9 * * *", max_runs: 3 });
  await ok("POST", `/schedules/${schedule_id}/skip`);
  const { next } = await ok("POST", "/schedules/preview", { schedule_id, after: isoAt(2 * DAY) });
  expect(next).toEqual([isoAt(2 * DAY + 9 * HOUR), isoAt(3 * DAY + 9 * HOUR)]);
});

it("a preview does not show another tenant's schedule", async () => {
  const { world, ok, create } = await scenario();
  const { id: schedule_id } = await create({ cron: "0 9 * * *", tenant_id: "a" });
  const { key } = await ok("POST", "/keys", { name: "b", tenant_id: "b", permissions: ["schedules:read"] });
  expect((await world.api("POST", "/schedules/preview", { schedule_id }, { key })).status).toBe(404);
});

it("lists take calendar_id and status=live", async () => {
  const { ok, create } = await scenario();
  await ok("PUT", "/calendars/office", {});
  for (const key of ["active", "paused", "cancelled"]) await create({ key, cron: "0 9 * * *", calendar_id: "office" });
  await create({ key: "other", cron: "0 9 * * *" });
  await ok("POST", "/schedules/paused/pause");
  await ok("DELETE", "/schedules/cancelled");
  const keys = async (query) => (await ok("GET", `/schedules?${query}`)).schedules.map(({ key }) => key);
  expect(await keys("status=live")).toEqual(["other", "paused", "active"]);
  expect(await keys("calendar_id=office")).toEqual(["cancelled", "paused", "active"]);
  expect(await keys("calendar_id=office&status=live")).toEqual(["paused", "active"]);
});
