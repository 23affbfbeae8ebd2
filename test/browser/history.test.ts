import { describe, expect, test } from "vitest";
import { answer, SECOND } from "../support/scenario.js";
import { useBrowser } from "./site.js";

const start = useBrowser();
const YEARLY = { cron: "0 0 1 1 *" };

describe("Back, with the back/forward cache on", () => {
  test("shows the state after a pause, a cancel or a delete, with no dialog open", async () => {
    const { page, go, press, back, text, create, restores } = await start();
    const { id } = await create(YEARLY);
    await go(`/schedules/${id}`);
    await press("Pause");
    await back(() => text(".title .badge"), "paused");
    await page.getByRole("button", { name: "Cancel", exact: true }).click();
    await press("Cancel schedule");
    await back(() => text(".title .badge"), "cancelled");
    expect(await page.getByRole("dialog").count()).toBe(0);
    await page.getByRole("button", { name: "Delete", exact: true }).click();
    await press("Delete schedule");
    await back(() => text("h1"), "Not found");
    expect(await restores()).toBeGreaterThan(0);
  });

  test("to a question that has been answered, shows its schedule", async () => {
    const { go, press, back, text, create, until } = await start();
    const { id } = await create({ run_at: "1s", paused: true });
    await until(5 * SECOND);
    await go(`/schedules/${id}`);
    await press("Resume");
    await press("Resume and fire");
    await until(10 * SECOND);
    await back(() => text(".title .badge"), "completed");
  });

  test("to a saved edit, lets the old value be saved again", async () => {
    const { page, go, press, back, create, read } = await start();
    const { id } = await create({ ...YEARLY, label: "Old" });
    await go(`/schedules/${id}/edit`);
    await page.getByLabel("Label").fill("New");
    await press("Save changes");
    await back(() => page.getByLabel("Label").getAttribute("value"), "New");
    await page.getByLabel("Label").fill("Old");
    await press("Save changes");
    expect((await read(id)).label).toBe("Old");
  });

  test("to a filled form, has all that was typed, until it is discarded", async () => {
    const { page, go, press, back, read, text } = await start();
    await go("/schedules/new");
    await page.getByLabel("Workflow or URL").fill("job");
    await page.getByRole("radio", { name: "Frequency" }).check();
    await page.getByLabel("At", { exact: true }).fill("08:00");
    await press("Executions", "link");
    await back(() => page.locator("#restored").isVisible(), true);
    await press("Create schedule");
    expect((await read(1)).description).toBe("At 08:00, every day (Europe/Berlin)");

    await go("/schedules/new");
    expect(await text()).not.toContain("put back");
    await page.getByLabel("Label").fill("Unwanted");
    await press("Discard", "link");
    await press("New schedule", "link");
    expect(await page.getByLabel("Label").inputValue()).toBe("");
  });
});

test("a form outlives a dropped network, a database error, an ended session and a lost answer, over https", async () => {
  const site = await start({ isSecure: true });
  const { world, page, go, press, text, signIn, makeKey, ok } = site;
  await signIn((await makeKey()).key);
  expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
  await go("/schedules/new");
  await page.getByLabel("Workflow", { exact: true }).fill("job");
  await page.getByLabel("Cron expression").fill("@daily");
  await page.getByLabel("Label").fill("Survivor");
  async function failsWith(words: string) {
    await page.getByRole("button", { name: "Create schedule" }).click();
    await expect.poll(() => text("#fault")).toContain(words);
  }

  await page.context().setOffline(true);
  await failsWith("No answer came");
  await page.context().setOffline(false);
  const restore = world.down("postgres");
  await failsWith("database did not answer");
  restore();
  await page.context().clearCookies();
  await press("Create schedule");
  await page.getByLabel("API key").fill(world.env.TICKLESS_API_KEY);
  await press("Sign in");
  site.intercept(async (proceed) => proceed().then(() => new Response("Bad gateway", { status: 502 })));
  await failsWith("No answer came");
  site.intercept();
  await press("Create schedule");
  expect((await ok("GET", "/schedules")).schedules).toMatchObject([{ label: "Survivor", cron: "@daily" }]);
});

test("Create, pressed again long into a slow save, makes one schedule", async () => {
  const { page, go, ok, intercept } = await start();
  await page.clock.install();
  await go("/schedules/new");
  await page.getByLabel("Workflow or URL").fill("job");
  await page.getByLabel("Cron expression").fill("@daily");
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  intercept((proceed) => released.then(proceed));
  for (const _ of [1, 2]) {
    await page.getByRole("button", { name: "Create schedule" }).click();
    await page.clock.fastForward(6 * SECOND);
  }
  release();
  await page.waitForURL(/schedules\/1/);
  expect((await ok("GET", "/schedules")).total).toBe(1);
});

test("a confirmation keeps the focus, and Delete returns to the list as it was", async () => {
  const { page, go, press, createMany } = await start();
  await createMany(3, (index) => ({ ...YEARLY, label: `red ${index}` }));
  await go("/schedules?q=red&status=pending");
  await press("red 1", "link");
  await press("Pause");
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  for (const key of ["Tab", "Tab", "Tab", "Tab", "Shift+Tab", "Shift+Tab", "Shift+Tab"]) {
    await page.keyboard.press(key);
    expect(await page.locator(":focus:not(dialog *, dialog)").count()).toBe(0);
  }
  await press("Delete schedule");
  expect(new URL(page.url()).search).toBe("?q=red&status=pending");
});

describe("refreshing", () => {
  test.each(["/schedules/1", "/schedules", ""])(
    "%s shows a one-off's success once its time has passed",
    async (path) => {
      const { page, go, text, create, until, requests } = await start();
      await create({ run_at: "10s" });
      await page.clock.install({ time: 0 });
      await page.clock.pauseAt(SECOND);
      await go(path);
      const before = requests.length;
      await page.clock.runFor(10 * SECOND);
      await until(11 * SECOND);
      expect(requests).toHaveLength(before);
      await page.clock.runFor(SECOND);
      await expect.poll(() => text()).toMatch(/completed.*success|1 of 1 runs/s);
    },
  );

  test("says when it fails, and keeps the focus on its link as rows arrive", async () => {
    const { world, page, go, text, create, until } = await start({
      handler: answer(202, { "tickless-status": "running" }),
    });
    const { id } = await create({ every: "2s" });
    await until(3 * SECOND);
    await page.clock.install();
    await go(`/schedules/${id}`);
    await page.locator("tbody a").first().focus();
    const focused = await text(":focus");
    const state = () => page.clock.fastForward(10 * SECOND).then(() => text("[data-refresh]"));
    const restore = world.down("postgres");
    await expect.poll(state).toBe("Not updating");
    restore();
    await until(7 * SECOND);
    await expect.poll(state).toBe("Live");
    expect([await page.locator("tbody tr").count(), await text(":focus")]).toEqual([3, focused]);
  });
});
