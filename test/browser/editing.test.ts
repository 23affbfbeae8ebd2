import { describe, expect, test } from "vitest";
import { isoAt, MINUTE, SECOND } from "../support/scenario.js";
import { findFaults } from "./chromium.js";
import { useBrowser } from "./site.js";

const start = useBrowser();

async function addLine({ page }, label: string, line: string) {
  const area = page.getByLabel(label, { exact: true });
  await area.fill(`${await area.inputValue()}\n${line}`);
}

describe("saving undoes nobody else's edit", () => {
  test("two tabs each add a holiday and a header, and a header that both set is a conflict", async () => {
    const first = await start({ workflow: { headers: { "X-Old": "0" } } });
    const { ok, create, until, job } = first;
    const tabs = [first, await first.newTab()];
    async function editInBoth(path: string, label: string, lines: string[]) {
      for (const tab of tabs) await tab.go(path);
      for (const [index, tab] of tabs.entries()) await addLine(tab, label, lines[index]);
      await first.press("Save changes");
    }
    await ok("PUT", "/calendars/office", { holidays: ["2030-01-01"] });
    await editInBoth("/calendars/office/edit", "Holidays", ["2030-05-01", "2030-12-25"]);
    await tabs[1].press("Save changes");
    expect((await ok("GET", "/calendars/office")).holidays).toEqual(["2030-01-01", "2030-05-01", "2030-12-25"]);

    await editInBoth("/workflows/job/edit", "Headers", ["X-A: 1", "X-B: 2"]);
    await tabs[1].press("Save changes");
    await editInBoth("/workflows/job/edit", "Headers", ["X-Both: first\nX-C: 3", "X-Both: second"]);
    await tabs[1].click("Save changes");
    expect(await tabs[1].text("#headers-note .error")).toContain("Someone else has set x-both");
    await tabs[1].press("Save changes");
    await create({ run_at: "1s" });
    await until(2 * SECOND);
    expect(job.requests[0].headers).toMatchObject({
      "x-old": "0",
      "x-a": "1",
      "x-b": "2",
      "x-c": "3",
      "x-both": "second",
    });
  });

  test("a pause's new reason keeps the end that someone else gave it", async () => {
    const { page, go, press, create, ok, read } = await start();
    const { id } = await create({ every: "1h", paused: true });
    await go(`/schedules/${id}/pause-until`);
    await page.getByLabel("Reason").fill("Mine");
    await ok("POST", `/schedules/${id}/pause`, { until: "2h" });
    await press("Pause");
    expect(await read(id)).toMatchObject({ paused_until: isoAt(120 * MINUTE), pause_reason: "Mine" });
  });

  test("an edit that comes between a save's read and its write is merged too", async () => {
    const site = await start();
    const { world, ok, go, press } = site;
    await ok("PUT", "/calendars/office", {});
    await go("/calendars/office/edit");
    await addLine(site, "Holidays", "2030-05-01");
    let hasRaced = false;
    world.intercept("postgres", async (call, proceed) => {
      if (!hasRaced && call.body.includes("insert into tickless.calendars")) {
        hasRaced = true;
        await ok("PUT", "/calendars/office", { holidays: ["2030-01-01"] });
      }
      return proceed();
    });
    await press("Save changes");
    expect((await ok("GET", "/calendars/office")).holidays).toEqual(["2030-01-01", "2030-05-01"]);
  });

  test("a restored draft brings back only what was changed, and shows a conflict with it", async () => {
    const { page, go, click, press, text, create, ok, read } = await start();
    const { id } = await create({ cron: "0 9 * * *", label: "Old" });
    await go(`/schedules/${id}/edit`);
    await page.getByLabel("Cron expression").fill("0 9 * * *x");
    await page.getByLabel("Cron expression").fill("0 9 * * *");
    await page.getByLabel("Label").fill("Mine");
    await go("/schedules");
    await ok("PATCH", `/schedules/${id}`, { cron: "0 17 * * *", label: "Theirs" });
    await go(`/schedules/${id}/edit`);
    await page.locator("#restored").waitFor();
    expect(await page.getByLabel("Cron expression").inputValue()).toBe("0 17 * * *");
    await click("Save changes");
    expect(await text("#label-note .error")).toContain('Someone else has changed this to "Theirs"');
    expect((await read(id)).label).toBe("Theirs");
    await press("Save changes");
    expect(await read(id)).toMatchObject({ cron: "0 17 * * *", label: "Mine" });

    await go(`/schedules/${id}/edit`);
    await page.getByRole("radio", { name: "Interval" }).check();
    await page.getByLabel("Every", { exact: true }).fill("90m");
    await go("/schedules");
    await ok("PATCH", `/schedules/${id}`, { cron: "0 18 * * *" });
    await go(`/schedules/${id}/edit`);
    await page.locator("#restored").waitFor();
    await click("Save changes");
    await expect.poll(() => text("#fault")).toContain('changed the timing to "0 18 * * *"');
  });
});

describe("a form says what will really happen", () => {
  test("a new URL changes the workflow's address or makes a new workflow, as the person chooses", async () => {
    const { page, go, click, press, text, create, ok, read, job } = await start({
      workflow: { headers: { "X-Token": "t" }, body: "params", timeout_secs: 7 },
    });
    const { id } = await create({ every: "1h" });
    await create({ every: "1h" });
    async function changeUrl(url: string, choice: RegExp) {
      const before = [await read(id), await ok("GET", "/workflows")];
      await go(`/schedules/${id}/edit`);
      await page.getByLabel("Workflow or URL").fill(url);
      await click("Save changes");
      expect(await text(".choices")).toMatch(/All of its 2 schedules move.*new signing secret/s);
      expect([await read(id), await ok("GET", "/workflows")]).toEqual(before);
      await page.getByRole("radio", { name: choice }).check();
      expect(await findFaults(page)).toEqual([]);
      await press("Save changes");
      return ok("GET", `/workflows/${(await read(id)).workflow_id}`);
    }
    const kept = { id: "job", headers: { "X-Token": null }, body: "params", timeout_secs: 7 };
    const [second, third] = ["https://example.com/second", "https://example.com/third"];
    expect(await changeUrl(second, /^Change the address/)).toMatchObject({ ...kept, url: second });
    expect((await ok("GET", "/workflows/job/secret")).secret).toBe(job.secret);
    expect(await changeUrl(third, /^Make a new workflow/)).toMatchObject({ url: third, body: "envelope" });
    expect(await ok("GET", "/workflows/job")).toMatchObject({ ...kept, url: second });
  });

  test("a time keeps its hour when only its date or its zone is changed", async () => {
    const { page, go, press, create, read } = await start();
    for (const run_at of ["8h", "2027-03-01T09:00:00+01:00"]) {
      const { id } = await create({ run_at, timezone: "Europe/Berlin" });
      await go(`/schedules/${id}/edit`);
      const input = page.getByLabel("Run at");
      await input.fill((await input.inputValue()).replace("03-01", "07-01"));
      await press("Save changes");
      expect((await read(id)).next_run_at).toBe("2027-07-01T07:00:00.000Z");
    }
    const { id } = await create({ run_at: "8h", timezone: "Europe/Berlin" });
    await go(`/schedules/${id}/edit`);
    await page.getByLabel("Time zone").fill("Europe/London");
    await press("Save changes");
    expect((await read(id)).next_run_at).toBe("2027-03-01T09:00:00.000Z");
  });

  test("a snoozed one-off previews the time at which it will run", async () => {
    const { page, go, press, create, ok, read } = await start();
    const { id } = await create({ run_at: "1h" });
    await ok("POST", `/schedules/${id}/snooze`, { until: "5h" });
    const previewed = () => page.locator("#preview time").evaluateAll((times) => times.map(({ dateTime }) => dateTime));
    await go(`/schedules/${id}/edit`);
    expect(await previewed()).toEqual([isoAt(300 * MINUTE)]);
    await page.getByLabel("Run at").fill("2027-03-01 02:00");
    await expect.poll(previewed).toEqual([isoAt(120 * MINUTE)]);
    await press("Save changes");
    expect((await read(id)).next_run_at).toBe(isoAt(120 * MINUTE));
  });

  test("an interval that is edited to start now asks first", async () => {
    const { page, go, click, text, create, until, job } = await start();
    const { id } = await create({ every: "1h" });
    await go(`/schedules/${id}/edit`);
    await page.getByLabel("Start", { exact: true }).fill("now");
    await click("Save changes");
    await expect.poll(() => text("#fault")).toContain("sends a run at once");
    await until(5 * SECOND);
    expect(job.requests).toEqual([]);
  });
});

test("errors name the form's own fields, and none lands on a hidden one", async () => {
  const { page, go, click, press, text, read } = await start();
  await go("/schedules/new");
  await page.getByLabel("Workflow or URL").fill("run_at");
  await page.getByLabel("Cron expression").fill("@daily");
  await page.getByLabel("Calendar").fill("nowhere");
  await expect.poll(() => text("#preview")).toMatch(/^Calendar: there is no calendar "nowhere". Choose one/);
  await page.getByLabel("Calendar").fill("");
  await click("Create schedule");
  expect(await text("#workflow_id-note .error")).toBe(
    'There is no workflow "run_at". Choose one from the list, or type a URL.',
  );

  await page.getByLabel("Workflow or URL").fill("job");
  await page.getByLabel("End", { exact: true }).fill("x".repeat(5000));
  await page.getByRole("radio", { name: "Once" }).check();
  await page.getByLabel("Run at").fill("1h");
  await press("Create schedule");
  expect(await read(1)).toMatchObject({ run_at: "1h", end_at: null });

  await go("/workflows/job/edit");
  for (const row of [2, 4]) await page.getByLabel(`Limit ${row}`).fill("5");
  await click("Save changes");
  expect(await text("#limit_4-note .error")).toBe("Limit 4 limits the same thing as “Limit 2”. Keep the lower.");
});
