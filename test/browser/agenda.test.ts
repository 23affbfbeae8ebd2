// The viewer is in Berlin, and it is Monday 1 March 2027, 01:00 there.
import { describe, expect, test } from "vitest";
import { DAY, HOUR, isoAt, MINUTE } from "../support/scenario.js";
import { useBrowser } from "./site.js";

const start = useBrowser();
const RARE_TICKS = { TICKLESS_TICK_INTERVAL_SECS: "3600", TICKLESS_WARM_WINDOW_SECS: "7200" };
const REPORT = { label: "Report", cron: "0 9 * * *", timezone: "Europe/Berlin" };
const cell = (day) => `.day[data-key="2027-03-${day}"]`;

describe("the agenda", () => {
  test("lets a run be moved, skipped and restored, and marks it", async () => {
    const { create, read, page, go, press, click, text } = await start();
    await create({ ...REPORT, cron: "0 8 * * *", timezone: "UTC" });
    await go("/agenda?timezone=Europe/Berlin");
    await page.locator(`${cell("07")} .run`).click();
    await press("Move…", "link");
    await page.getByLabel("Or to").fill("11:00");
    await press("Move run");
    expect(await text(".runs")).toMatch(/^11:00 Report moved from 09:00/);
    expect((await read(1)).moves).toEqual([{ from: isoAt(6 * DAY + 8 * HOUR), to: isoAt(6 * DAY + 10 * HOUR) }]);
    await press("Month", "link");
    expect([await text(cell("06")), await text(cell("07"))]).toEqual([
      expect.stringMatching(/09:00 Report$/),
      expect.stringMatching(/11:00 Report\s+moved$/),
    ]);

    await page.locator(`${cell("07")} .run`).click();
    await press("Restore");
    await click("Skip");
    await press("Skip run");
    expect(await read(1)).toMatchObject({ moves: [], skips: ["2027-03-07"] });
    await press("Month", "link");
    expect(await text(cell("07"))).toMatch(/09:00 Report\s+skipped$/);
    await page.locator(`${cell("07")} .run`).click();
    await press("Restore");
    expect((await read(1)).skips).toEqual([]);
  });

  test("restores a whole skipped day of a frequent schedule", async () => {
    const { create, ok, read, go, press } = await start();
    await create({ cron: "0 * * * *" });
    await ok("POST", "/schedules/1/skip", { at: "2027-03-02" });
    await go("/agenda?day=2027-03-02&timezone=UTC");
    await press("Restore the day");
    expect((await read(1)).skips).toEqual([]);
  });

  test("shows the payroll beside schedules of every five minutes", async () => {
    const { create, createMany, job, go, text } = await start();
    await createMany(4, { label: "Poll", cron: "*/5 * * * *" });
    await create({ ...REPORT, label: "Payroll", cron: "0 23 25 * *" });
    await go("/agenda?timezone=Europe/Berlin");
    expect(await text(cell("25"))).toMatch(/23:00 Payroll\s+1,153 runs/);
    await go(`/agenda?timezone=Europe/Berlin&workflowId=${encodeURIComponent(job.url)}`);
    expect(await text(cell("25"))).toContain("Payroll");
  });

  test("opens in the viewer's zone, with the days off of the calendar that was asked for", async () => {
    const { ok, create, page, go, press, text } = await start();
    await ok("PUT", "/calendars/paris", { holidays: ["2027-03-10 Spring fair"] });
    await ok("PUT", "/calendars/tokyo", { holidays: ["2027-03-11"] });
    await create({ label: "Close", cron: "30 23 1 * *", calendar_id: "paris" });
    await go("/agenda?calendarId=paris");
    await page.waitForURL(/timezone=Europe/);
    expect([await text(cell("02")), await text(cell("10")), await text(cell("11"))]).toEqual([
      expect.stringContaining("00:30 Close"),
      expect.stringContaining("Spring fair"),
      expect.not.stringContaining("holiday"),
    ]);
    await page.getByLabel("Days off").selectOption("tokyo");
    await press("Search");
    expect(await text(cell("11"))).toContain("holiday");
    expect(await text(cell("02"))).toContain("Close");
    await page.getByLabel("Days off").selectOption({ label: "No days off" });
    await press("Search");
    expect(await page.locator(".day.off").count()).toBe(0);
  });

  test("opens for a schedule whose calendar has been deleted", async () => {
    const { ok, create, go, text } = await start();
    await ok("PUT", "/calendars/office", {});
    await create({ ...REPORT, calendar_id: "office" });
    await ok("DELETE", "/schedules/1");
    await ok("DELETE", "/calendars/office");
    await go("/agenda?scheduleId=1&timezone=UTC");
    expect(await text()).toContain("March 2027");
  });
});

describe("a schedule's page", () => {
  test("says that a snooze of 2h at 06:25 would add a run, and offers to move the 09:00 one to 11:00", async () => {
    const { create, job, until, read, page, go, press, click, text } = await start({ env: RARE_TICKS });
    await create(REPORT);
    await until(5 * HOUR + 25 * MINUTE);
    await go("/schedules/1");
    await press("Snooze…", "link");
    await page.getByLabel("Until").fill("2h");
    await click("Snooze");
    await expect
      .poll(() => text("#fault"))
      .toMatch(/No run is due by Mon 2027-03-01 08:25.*09:00:00 in Europe\/Berlin is sent as well/);
    expect((await read(1)).snoozed_until).toBeNull();
    await press("Move only the next run…", "link");
    await press("Move run");
    expect(await text(".runs li")).toMatch(/11:00:00.*moved from Mar 1, 09:00:00/s);
    await until(12 * HOUR);
    expect(job.arrivals()).toEqual([10 * 3600]);
  });

  test("saves a snooze that replaces several runs once that is agreed to, and undoes it", async () => {
    const { create, read, page, go, press, click, text } = await start();
    await create(REPORT);
    await go("/schedules/1/snooze");
    await page.getByLabel("Until").fill("3d");
    await click("Snooze");
    await expect.poll(() => text("#fault")).toContain("stands in for 3 runs");
    await press("Save anyway");
    expect((await read(1)).snoozed_until).not.toBeNull();
    await press("Undo snooze");
    expect(await read(1)).toMatchObject({ snoozed_until: null, next_run_at: isoAt(8 * HOUR) });
  });
});

test("the calendar form asks before it drops today's run", async () => {
  const { ok, create, page, go, press, click, text } = await start();
  await ok("PUT", "/calendars/office", {});
  await create({ ...REPORT, calendar_id: "office" });
  await go("/calendars/office/edit");
  await page.getByLabel("Holidays", { exact: true }).fill("2027-03-01");
  await click("Save changes");
  await expect.poll(() => text("#fault")).toContain("drops 1 planned run");
  expect((await ok("GET", "/calendars/office")).holidays).toEqual([]);
  await press("Save anyway");
  expect((await ok("GET", "/calendars/office")).holidays).toEqual(["2027-03-01"]);
});
