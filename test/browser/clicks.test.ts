import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { SECOND } from "../support/scenario.js";
import { useBrowser } from "./site.js";

const start = useBrowser();

/**
 * Clicks a button, and clicks the same spot again as soon as `shown` has appeared, as a slow double click does. The
 * page's animations are slowed down, so that a busy machine cannot make that second click a deliberate one.
 */
async function clickTwice({ page, click }, name: string, shown: string) {
  const { x, y, width, height } = await page.getByRole("button", { name, exact: true }).first().boundingBox();
  const session = await page.context().newCDPSession(page);
  await session.send("Animation.enable");
  await session.send("Animation.setPlaybackRate", { playbackRate: 0.02 });
  await click(name);
  await page.locator(shown).waitFor();
  const spot = [x + width / 2, y + height / 2];
  const boxes = await page
    .locator("button:visible")
    .evaluateAll((all) => all.map((each) => each.getBoundingClientRect()));
  const isOnButton = boxes.some(
    (box) => spot[0] > box.left && spot[0] < box.right && spot[1] > box.top && spot[1] < box.bottom,
  );
  expect(isOnButton, "the second click lands on a button").toBe(true);
  await page.mouse.click(...spot);
  // Nothing marks the end of a click that did nothing.
  await sleep(300);
}

describe.each([true, false])("a double click acts once, with script %s", (javaScriptEnabled) => {
  test("on Pause and on Run now", async () => {
    const site = await start({}, { javaScriptEnabled });
    const { id } = await site.create({ cron: "0 0 1 1 *" });
    await site.go(`/schedules/${id}`);
    await clickTwice(site, "Pause", "text=Schedule paused.");
    expect((await site.read(id)).status).toBe("paused");
    await clickTwice(site, "Run now", "text=Run queued.");
    await site.until(5 * SECOND);
    expect(site.job.requests).toHaveLength(1);
  });
});

test("a double click on Save does not answer the question that it brings up", async () => {
  const site = await start({}, { viewport: { width: 1360, height: 700 } });
  const { id } = await site.create({ every: "10s" });
  await site.until(25 * SECOND);
  await site.go(`/schedules/${id}/edit`);
  await site.page.getByText("Retries and limits").click();
  await site.page.getByLabel("Most runs").fill("2");
  await clickTwice(site, "Save changes", "text=ends for good");
  expect((await site.read(id)).status).toBe("pending");
  await site.press("Save anyway");
  expect((await site.read(id)).status).toBe("completed");
});
