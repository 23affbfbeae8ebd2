import { expect, test } from "vitest";
import { answer, MINUTE, SECOND } from "../support/scenario.js";
import { BUSY_DAY_ENV, runBusyDay } from "./busy-day.js";
import { findFaults } from "./chromium.js";
import { useBrowser } from "./site.js";

const LOOKS = [
  { colorScheme: "light", width: 1360 },
  { colorScheme: "dark", width: 360 },
] as const;

const start = useBrowser();

test("every page, empty and full, passes axe and fits its window", async () => {
  const site = await start({ env: BUSY_DAY_ENV });
  const { page, go } = site;
  async function check() {
    for (const { colorScheme, width } of LOOKS) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 900 });
      expect.soft(await findFaults(page), `${page.url()}, ${colorScheme}`).toEqual([]);
    }
  }
  for (const path of ["", "/schedules", "/executions", "/sign-in", "/nowhere", "/schedules/new"])
    await go(path).then(check);
  await page.getByRole("button", { name: "Create schedule" }).click();
  await page.locator("#cron-note .error").waitFor().then(check);
  const pages = await runBusyDay(site);
  await site.signIn();
  for (const path of Object.values(pages)) {
    expect((await go(path)).status()).toBe(200);
    await check();
  }
  await go(pages.unreachable);
  expect(await site.text("tbody tr")).toMatch(/could not.*publish failed/is);
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  await check();
}, 600_000);

test("a schedule is created, run, paused, resumed, edited, cancelled and deleted, under a mount path", async () => {
  const { page, press, text, read, job, until, ok } = await start({ mount: "/cron" });
  await press("New schedule", "link");
  await expect.poll(() => page.getByLabel("Time zone").inputValue()).toBe("Europe/Berlin");
  await page.getByLabel("Workflow or URL").fill("job");
  await page.getByLabel("Label").fill("Report");
  await page.getByLabel("Time zone").fill("Asia/Shanghai");
  await page.getByLabel("Cron expression").fill("0 25 * * *");
  await expect.poll(() => text("#preview")).toContain("25");
  await page.getByRole("button", { name: "Create schedule" }).click();
  expect(await text("#cron-note .error")).toContain("25");
  await page.getByLabel("Cron expression").fill("0 9 * * MON");
  await expect.poll(() => page.locator("#preview li").count()).toBe(5);
  expect(await text("#preview li")).toMatch(/Mon, Mar 1, 02:00:00\s+Mar 1, 09:00:00 Shanghai/);
  await press("Create schedule");
  const created = await read(1);
  expect(created).toMatchObject({ label: "Report", cron: "0 9 * * MON", timezone: "Asia/Shanghai" });

  await press("Run now");
  expect(await text("tbody tr")).toContain("pending");
  await until(5 * SECOND);
  expect(job.requests).toHaveLength(1);
  await expect.poll(() => text("tbody tr")).toMatch(/success\s+published/);
  await press("Pause");
  expect((await read(1)).status).toBe("paused");
  await press("Resume");
  const resumed = await read(1);
  expect(resumed.status).toBe("pending");

  await until(10 * SECOND);
  await press("Edit", "link");
  await press("Save changes");
  expect(await read(1)).toEqual(resumed);
  await press("Edit", "link");
  await page.getByRole("radio", { name: "Interval" }).check();
  await page.getByLabel("Every", { exact: true }).fill("90m");
  await press("Save changes");
  expect(await read(1)).toMatchObject({ cron: null, every: "90m" });

  await page.getByRole("button", { name: "Cancel", exact: true }).press("Enter");
  expect(await text(":focus")).toBe("Go back");
  await page.keyboard.press("Escape");
  expect((await read(1)).status).toBe("pending");
  await page.getByRole("button", { name: "Cancel", exact: true }).click();
  await press("Cancel schedule");
  expect((await read(1)).status).toBe("cancelled");
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  await press("Delete schedule");
  expect((await ok("GET", "/schedules")).total).toBe(0);
  await press("Sign out");
  await page.goBack();
  await page.reload();
  expect(await text("h1")).toBe("Sign in");
});

test("executions are retried and cancelled, and workflows paused, resumed and retried", async () => {
  const { page, go, press, text, create, until, history, statuses, ok, addWorkflow, url } = await start({
    handler: answer(410, {}, "gone away"),
  });
  await addWorkflow("single");
  await addWorkflow("unused");
  const [first, second] = [await create({ run_at: "1s" }), await create({ run_at: "1s" })];
  const single = await create({ run_at: "1d", workflow_id: "single" });
  await until(3 * SECOND);
  await go(`/schedules/${first.id}`);
  await press((await history(first.id))[0].id, "link");
  expect(await text(".attempts")).toMatch(/Attempt 1\s+HTTP 410.*gone away/s);
  await press("Retry");
  expect(await statuses(first.id)).toEqual(["pending"]);
  await page.getByRole("button", { name: "Cancel", exact: true }).click();
  await press("Cancel execution");
  expect(await statuses(first.id)).toEqual(["cancelled"]);

  await press("Workflows", "link");
  const row = (id: string) => page.getByRole("row").filter({ has: page.getByText(id, { exact: true }) });
  const leadsTo = (id: string) =>
    row(id)
      .getByRole("link", { name: "Schedules" })
      .evaluateAll((links) => links.map(({ href }) => href));
  expect(await leadsTo("job")).toEqual([`${url}/dashboard/schedules?workflowId=job`]);
  expect(await leadsTo("single")).toEqual([`${url}/dashboard/schedules/${single.id}`]);
  expect(await leadsTo("unused")).toEqual([]);
  await row("job").getByRole("button", { name: "Pause" }).click();
  await row("job").getByLabel("Reason").fill("Deploying");
  await press("Pause workflow");
  expect((await ok("GET", "/workflows/job")).paused).toBe(true);
  expect((await ok("GET", "/events?workflow_id=job")).events[0].reason).toBe("Deploying");
  await press("Resume");
  expect((await ok("GET", "/workflows/job")).paused).toBe(false);
  await page.getByRole("button", { name: "Retry all failed" }).click();
  await press("Retry them");
  expect(await text(".toast")).toBe("Retrying 1 execution.");
  expect(await statuses(second.id)).toEqual(["pending"]);
});

test("a calendar is made from a file, and a run is skipped from its schedule's page", async () => {
  const { page, go, press, text, create, read } = await start();
  await press("Agenda", "link");
  expect(await page.getByLabel("Time zone").inputValue()).toBe("Europe/Berlin");
  await go("/calendars/~new");
  await page.getByLabel("Id", { exact: true }).fill("office");
  const feed =
    "\ufeffBEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nDTSTART;VALUE=DATE:20270301\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n";
  await page
    .getByLabel("from a file")
    .setInputFiles({ name: "a.ics", mimeType: "text/calendar", buffer: Buffer.from(feed) });
  await expect.poll(() => page.locator("#ics").inputValue()).toMatch(/^BEGIN/);
  await press("Create calendar");
  const { id } = await create({ cron: "0 9 * * *", calendar_id: "office" });
  await go(`/schedules/${id}`);
  await page.getByRole("button", { name: "Skip", exact: true }).first().click();
  expect(await text("dialog[open]")).toContain("Tue, Mar 2, 10:00:00");
  await press("Skip run");
  expect((await read(id)).next_run_at).toBe("2027-03-03T09:00:00.000Z");
});

test("without script, search, filters, pages and the preview work through the address", async () => {
  const { page, go, press, text, createMany } = await start({}, { javaScriptEnabled: false });
  await createMany(60, (index) => ({ every: "1d", label: index < 30 ? "red" : "blue", paused: index === 0 }));
  await go("/schedules?workflowId=job");
  await page.getByRole("searchbox").fill("RED");
  await press("Search");
  await press("Older", "link");
  expect(new URL(page.url()).search).toBe("?q=RED&workflowId=job&page=2");
  expect(await text(".pager")).toContain("26–30 of 30");
  await press("Paused", "link");
  expect(await page.locator("tbody tr").count()).toBe(1);
  await press("New schedule", "link");
  await page.getByLabel("Cron expression").fill("@daily");
  await press("Preview");
  expect(await page.locator("#preview li").count()).toBe(5);
});

test("markup in a label, params, a result or an error shows as text", async () => {
  const markup = "</textarea></title>'><img src=x onerror=alert(1)><b>bold</b>";
  const { page, go, create, until, job, callBack, history } = await start({
    handler: answer(202, { "tickless-status": "running" }, markup),
  });
  const { id } = await create({
    every: "1m",
    label: markup,
    key: markup,
    user_id: markup,
    params: { [markup]: markup },
    max_retries: 0,
  });
  await until(MINUTE + SECOND);
  expect((await callBack(job.requests[0], { status: "failed", error: markup, result: markup })).status).toBe(200);
  const execution = `/executions/${(await history(id))[0].id}`;
  for (const path of [
    "",
    `/schedules?userId=${encodeURIComponent(markup)}`,
    `/schedules/${id}`,
    `/schedules/${id}/edit`,
    "/executions",
    execution,
  ]) {
    await go(path);
    expect(await page.locator("main").innerText(), path).toContain(markup);
    expect(await page.locator("img, b").count(), path).toBe(0);
  }
  expect(await page.getByRole("region", { name: "Payload" }).innerText()).toContain(markup);
});

test("a page refreshes quickly while something is open, and only while the tab is visible and someone is there", async () => {
  const { page, go, text, create, until, job, callBack } = await start({
    handler: answer(202, { "tickless-status": "running" }),
  });
  const { id } = await create({ run_at: "1s" });
  await until(3 * SECOND);
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(10 * MINUTE);
  // Counted where they start, so that "none" needs no waiting.
  await page.addInitScript(() => {
    const original = fetch;
    Object.assign(globalThis, { fetches: 0 });
    globalThis.fetch = (...args) => ++globalThis.fetches && original(...args);
  });
  await go(`/schedules/${id}`);
  async function refreshesIn(ms: number) {
    const asOf = () => page.locator(".freshness time").getAttribute("datetime");
    const [before, stamp] = [await page.evaluate<number>("fetches"), await asOf()];
    await until(3 * SECOND + ++steps * SECOND);
    await page.clock.fastForward(ms);
    const count = (await page.evaluate<number>("fetches")) - before;
    if (count > 0) await expect.poll(asOf).not.toBe(stamp);
    return count;
  }
  let steps = 0;
  const setHidden = (value: boolean) =>
    page.evaluate((hidden) => {
      Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);

  await page.getByRole("button", { name: "Run now" }).focus();
  expect([await refreshesIn(4999), await refreshesIn(1), await refreshesIn(5000)]).toEqual([0, 1, 1]);
  expect(await text(":focus")).toBe("Run now");
  await setHidden(true);
  expect([await refreshesIn(5000), await refreshesIn(MINUTE)]).toEqual([0, 0]);
  await setHidden(false);
  expect([await refreshesIn(5 * MINUTE - SECOND), await refreshesIn(5000), await refreshesIn(MINUTE)]).toEqual([
    1, 0, 0,
  ]);
  await callBack(job.requests[0], { status: "success" });
  await page.keyboard.press("Shift");
  expect(await refreshesIn(5000)).toBe(1);
  expect(await text("tbody tr")).toContain("success");
  expect([await refreshesIn(29 * SECOND), await refreshesIn(SECOND)]).toEqual([0, 1]);
});
