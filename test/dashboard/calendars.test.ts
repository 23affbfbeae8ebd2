import { describe, expect, test } from "vitest";
import { HOUR, isoAt, MINUTE, moveToUnknownZone, SECOND } from "../support/scenario.js";
import { dashboard, errorBeside, formOf } from "./support.js";

const FEED = [
  "BEGIN:VCALENDAR",
  "VERSION:2.0",
  "BEGIN:VEVENT",
  "UID:1",
  "DTSTART;VALUE=DATE:20270329",
  "SUMMARY:Easter Monday",
  "END:VEVENT",
  "END:VCALENDAR",
].join("\r\n");

/** The words in each day of a month. */
function daysIn(html: string) {
  const cells = [...html.matchAll(/<li class="day[^>]*data-key="\d+-\d+-(\d+)"[^>]*>(.*?)<\/li>/gs)];
  return Object.fromEntries(cells.map(([, day, cell]) => [Number(day), cell.replace(/(\s|<[^>]*>)+/g, " ").trim()]));
}

describe("calendars", () => {
  test("a feed's events are chosen by words, and holidays keep their names through an edit", async () => {
    const { root, ok } = await dashboard();
    const other = "BEGIN:VEVENT\nDTSTART:20270911\nSUMMARY:9/11, 2001-09-11 <b>\nEND:VEVENT\nEND:VCALENDAR";
    const ics = FEED.replace("END:VCALENDAR", other);
    await root.fill("/calendars/~new", { calendar: "office", ics, exclude: "easter" });
    expect((await root.get("/calendars")).html).toContain("2001-09-11 &lt;b&gt;");
    const { holidays } = formOf((await root.get("/calendars/office/edit")).html);
    await root.fill("/calendars/office/edit", { holidays: `${holidays}\r\n2027-12-25 Christmas, at last` });
    expect((await ok("GET", "/calendars/office")).holiday_names).toEqual({
      "2027-09-11": "9/11, 2001-09-11 <b>",
      "2027-12-25": "Christmas, at last",
    });
  });

  test("one is made from a list and a feed, used by a rule, edited, and deleted once unused", async () => {
    const { root, ok, read } = await dashboard();
    await root.fill("/calendars/~new", { calendar: "office", holidays: "2027-03-12\r\n\r\n", ics: FEED });
    expect((await ok("GET", "/calendars/office")).holidays).toEqual(["2027-03-12", "2027-03-29"]);
    const timing = {
      rrule: "DTSTART:20270312T090000\nRRULE:FREQ=WEEKLY;INTERVAL=2",
      calendar_id: "office",
      on_day_off: "previous",
    };
    await root.fill("/schedules/new", {
      ...timing,
      workflow_id: "job",
      kind: "rrule",
      allowed_hours: "10:00-18:00",
      tags: "a, b\nc",
    });
    const created = await read(1);
    expect(created).toMatchObject({ ...timing, tags: ["a", "b", "c"], next_run_at: "2027-03-11T10:00:00.000Z" });
    expect((await root.get("/schedules/1")).text).toMatch(/Tags a , b , c.*the working day before.*10:00-18:00/);
    expect((await root.fill("/schedules/1/edit", {})).location).toContain("unchanged");

    const form = formOf((await root.get("/calendars/office/edit")).html);
    await ok("PUT", "/calendars/office", { working_days: "MON-SAT" });
    await root.post("/calendars/office/edit", { ...form, holidays: "2027-12-24" });
    expect((await ok("GET", "/calendars/office")).working_days).toContain("SAT");
    expect((await read(1)).next_run_at).toBe("2027-03-12T10:00:00.000Z");
    expect((await root.post("/calendars/office/delete")).status).toBe(409);
    await root.fill("/schedules/1/edit", { calendar_id: "" });
    await root.post("/calendars/office/delete");
    expect((await root.get("/calendars")).text).toContain("No calendars yet");
  });

  test("errors stand beside their fields", async () => {
    const { root, ok } = await dashboard();
    await ok("PUT", "/calendars/office", {});
    for (const typed of [
      { calendar: "office" },
      { holidays: "Christmas" },
      { working_days: "Someday" },
      { ics: "<html>" },
    ]) {
      const { html } = await root.fill("/calendars/~new", { calendar: "new", ...typed });
      expect(errorBeside(html, Object.keys(typed)[0])).not.toBe("");
      expect(formOf(html)).toMatchObject(typed);
    }
    const wrong = { rrule: "FREQ=SOMETIMES", calendar_id: "nowhere", allowed_hours: "late" };
    const { html } = await root.fill("/schedules/new", { ...wrong, kind: "rrule", workflow_id: "job" });
    for (const control of Object.keys(wrong)) expect(errorBeside(html, control), control).not.toBe("");
  });

  test("a save's warnings show on the next page, and a link cannot forge one", async () => {
    const { root } = await dashboard();
    const { location } = await root.fill("/calendars/~new", { calendar: "old", holidays: "2020-12-25" });
    const path = location.replace("/dashboard", "");
    expect((await root.get(path)).text).toContain("The last holiday, 2020-12-25, is past");
    expect((await root.get(path.replace("holiday", "forgery"))).text).not.toContain("forgery");
    const saved = await root.fill("/schedules/new", { workflow_id: "job", cron: "0 9 * * *", calendar_id: "old" });
    expect((await root.get(saved.location.replace("/dashboard", ""))).text).toMatch(/2020-12-25.*saved all the same/);
  });
});

describe("the month view", () => {
  test("shows what will fire in the chosen zone, with days off marked, and only what a key may see", async () => {
    const { root, ok, create, signIn, makeKey } = await dashboard();
    await ok("PUT", "/calendars/office", { holidays: ["2027-03-26"] });
    await create({
      cron: "0 23 * * FRI",
      label: "Payroll",
      calendar_id: "office",
      on_day_off: "previous",
      tenant_id: "a",
    });
    await create({ run_at: "2027-03-31 23:59:59", label: "Other" });
    expect(daysIn((await root.get("/agenda")).html)).toMatchObject({
      4: "Thu 4",
      5: "Fri 5 23:00 Payroll",
      6: "Sat 6 day off",
      25: "Thu 25 23:00 Payroll",
      26: "Fri 26 holiday",
      31: "Wed 31 23:59:59 Other",
    });
    expect(daysIn((await root.get("/agenda?timezone=Asia/Tokyo&month=2027-04")).html)[1]).toBe("Thu 1 08:59:59 Other");
    const tenant = await signIn((await makeKey({ tenant_id: "a" })).key);
    expect((await tenant.get("/agenda")).text).not.toContain("Other");
    for (const query of [
      "month=2027-13",
      "month=2099-01",
      "timezone=Mars",
      "day=2027-02-30",
      "calendarId=no",
      "scheduleId=9",
    ]) {
      expect((await root.get(`/agenda?${query}`)).text, query).toContain("cannot be used");
    }
  });

  test("reaches the month's end beside a schedule of every minute, within the free plan's subrequests", async () => {
    const { root, create } = await dashboard({ env: { TICKLESS_PLAN: "free" } });
    await create({ cron: "* * * * *", label: "Busy" });
    expect(daysIn((await root.get("/agenda")).html)[31]).toBe("Wed 31 00:00 Busy 1,440 runs");
    const { html, text } = await root.get("/agenda?day=2027-03-31");
    expect(text).toMatch(/00:00.*01:39.*Later/);
    expect((await root.get(/\/agenda\?[^"]*cursor[^"]*/.exec(html)[0].replaceAll("&amp;", "&"))).text).toContain(
      "01:40",
    );
  });
});

describe("putting runs off", () => {
  test("a skip, a snooze and a pause with an end hold, and none counts as trouble", async () => {
    const { root, create, until, job, statuses } = await dashboard();
    const { id } = await create({ cron: "*/20 * * * *" });
    const path = `/schedules/${id}`;
    await root.post(`${path}/skip?at=${isoAt(20 * MINUTE)}`);
    expect((await root.get(path)).text).toMatch(
      /Coming up Month view Mon, Mar 1, 00:20:00 in 20m skipped .*? Restore Mon, Mar 1, 00:40:00/,
    );
    const firesNext = async () =>
      /Fires next All schedules Schedule 1 job Mar 1, (\S+)/.exec((await root.get("")).text)[1];
    expect(await firesNext()).toBe("00:40:00");
    expect((await root.get(`${path}/edit`)).text).not.toContain("00:20:00");
    await until(21 * MINUTE);
    expect(errorBeside((await root.fill(`${path}/snooze`, { until: "whenever" })).html, "until")).toContain("whenever");
    await root.fill(`${path}/snooze`, { until: "24m" });
    expect(await firesNext()).toBe("00:45:00");
    await until(46 * MINUTE);
    await root.fill(`${path}/pause-until`, { until: "2027-03-01 01:10", reason: "Stocktaking" });
    expect((await root.get(path)).text).toMatch(/Paused until Mon, Mar 1, 01:10:00 , in 24m Stocktaking/);
    expect(await firesNext()).toBe("01:20:00");
    await until(HOUR + 21 * MINUTE);
    expect(job.arrivals()).toEqual([45 * 60, 80 * 60]);
    expect(await statuses(id)).toContain("skipped");
    expect((await root.get("")).text).toMatch(/All is well.*rate 100%/);
  });
});

test("the pages of a schedule and a workflow say who changed what, when and why", async () => {
  const { root, ok, create, until, makeKey } = await dashboard();
  const { id } = await create({ every: "1h" });
  const { key } = await makeKey({ name: "<b>ops</b>" });
  await until(5 * SECOND);
  await ok("PATCH", `/schedules/${id}`, { label: "New" }, { key });
  await root.fill(`/schedules/${id}/pause-until`, { reason: "Too noisy" });
  await root.post("/workflows/job/pause", { reason: "Deploying" });
  const { text, html } = await root.get(`/schedules/${id}`);
  expect(text).toMatch(
    /Paused by the root key, through the dashboard Too noisy Mar 1, 00:00:05.*Changed label by <b>ops<\/b> , through the API/,
  );
  expect(html).not.toContain("<b>");
  expect((await root.get("/workflows/job")).text).toMatch(
    /Changes Paused by the root key, through the dashboard Deploying/,
  );
});

test("a schedule whose timing cannot be read can still be shown, mended and resumed", async () => {
  const { world, root, create, read } = await dashboard();
  const { id } = await create({ cron: "0 9 * * *", paused: true });
  await world.sql(`update tickless.schedules set calendar = '{"kind": "later"}'`);
  for (const path of ["", "/schedules", "/agenda", `/schedules/${id}`])
    expect((await root.get(path)).status, path).toBe(200);
  await root.fill(`/schedules/${id}/edit`, { cron: "0 10 * * *" });
  await root.post(`/schedules/${id}/resume`);
  expect((await read(id)).next_run_at).toBe(isoAt(10 * HOUR));
});

test.each([{ cron: "0 9 * * *" }, { run_at: "3h" }])("%j in an unknown zone is shown, and mended", async (timing) => {
  const { world, root, create, read } = await dashboard();
  const { id } = await create({ ...timing, timezone: "Europe/Berlin" });
  await world.sql(moveToUnknownZone(id));
  for (const path of ["", "/schedules", "/agenda", `/schedules/${id}`, `/schedules/${id}/edit`]) {
    const { status, text } = await root.get(path);
    expect([path, status, text.includes("NaN")]).toEqual([path, 200, false]);
  }
  await root.fill(`/schedules/${id}/edit`, { timezone: "Europe/Paris" });
  expect((await read(id)).description).toContain("(Europe/Paris)");
});
